package model

import (
	"net/http"
	"strconv"
	"time"
)

// LongestPause caps what a host can ask for with Retry-After or Crawl-delay.
const LongestPause = 10 * time.Minute

// RetryAfter is the pause that a response's headers ask for, or zero.
func RetryAfter(header http.Header, now time.Time) time.Duration {
	text := header.Get("Retry-After")
	until, err := http.ParseTime(text)
	if err != nil {
		return ParsePause(text)
	}
	// The host's clock may differ from ours.
	if date, err := http.ParseTime(header.Get("Date")); err == nil {
		now = date
	}
	return min(max(until.Sub(now), 0), LongestPause)
}

// ParsePause reads the seconds that a host asks for. Anything but a positive number is zero.
func ParsePause(text string) time.Duration {
	if seconds, _ := strconv.ParseFloat(text, 64); seconds > 0 {
		return time.Duration(min(seconds, LongestPause.Seconds()) * float64(time.Second))
	}
	return 0
}
