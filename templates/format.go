package templates

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"trawl.example/trawl/model"
)

// Tone is the colour of a badge, notice or chart mark.
type Tone string

// The tones, which are also CSS classes.
const (
	Good  Tone = "good"
	Warn  Tone = "warn"
	Bad   Tone = "bad"
	Info  Tone = "info"
	Plain Tone = "plain"
)

var statusLooks = map[model.Status]struct {
	tone Tone
	icon string
}{
	model.Queued:    {Plain, "clock"},
	model.Running:   {Info, "running"},
	model.Paused:    {Plain, "pause"},
	model.Succeeded: {Good, "check"},
	model.Partial:   {Warn, "alert"},
	model.Failed:    {Bad, "x"},
	model.Cancelled: {Plain, "stop"},
}

var toneIcons = map[Tone]string{Good: "check", Warn: "alert", Bad: "alert", Info: "info", Plain: "info"}

// StatusTone is the colour of a run's status.
func StatusTone(status model.Status) Tone { return statusLooks[status].tone }

// Number writes a count with its thousands apart.
func Number[N int | int64](n N) string { return humanize.Comma(int64(n)) }

// Count writes a number with its noun: 1 item, 2 items, 3 batches.
func Count[N int | int64](n N, noun string) string { return model.Count(n, noun) }

// Bytes writes a size such as 1.2 MB.
func Bytes[N ~int | ~int64](n N) string { return humanize.Bytes(uint64(max(n, 0))) }

// Percent writes a share. Only all is 100%, and only none is 0%.
func Percent(share float64) string {
	percent := share * 100
	switch {
	case percent > 0 && percent < 1:
		return "<1%"
	case percent > 99 && percent < 100:
		return fmt.Sprintf("%.1f%%", math.Floor(percent*10)/10)
	}
	return fmt.Sprintf("%.0f%%", percent)
}

// Span writes a length of time in at most two units.
func Span(d time.Duration) string {
	switch seconds := int(d.Seconds()); {
	case d < time.Second:
		return fmt.Sprintf("%d ms", max(0, d.Milliseconds()))
	case d < time.Minute:
		return fmt.Sprintf("%d s", seconds)
	case d < time.Hour:
		return fmt.Sprintf("%d min %d s", seconds/60, seconds%60)
	default:
		return fmt.Sprintf("%d h %d min", seconds/3600, seconds/60%60)
	}
}

var startsWithWord = regexp.MustCompile(`^[a-z][a-z'-]*[:,.;]?(\s|$)`)

// Capital starts a message or a name with a capital letter, unless it starts with a URL, a path or a key.
func Capital[Text ~string](text Text) string {
	if !startsWithWord.MatchString(string(text)) {
		return string(text)
	}
	return strings.ToUpper(string(text[:1])) + string(text[1:])
}
