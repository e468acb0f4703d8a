package convert

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"
)

var (
	errNoDate        = errors.New("holds no whole date")
	errNoYear        = errors.New("has no year")
	errSeveralDates  = errors.New("holds more than one date; pick one with regex")
	errAmbiguousDate = errors.New("is ambiguous: the day or the month may come first; set format, or a locale such as en-US or en-GB")
	errWrongWeekday  = errors.New("names a weekday that does not fit its date")
)

// Date reads the day in text, by a strftime format or, without one, leniently.
// Only the year, month and day of the result have meaning.
func (l Locale) Date(text, format string) (time.Time, error) { return l.read(text, format, false) }

// DateTime is Date with the time of day, which is midnight if the text has none.
// A range gives its start. The result is in the text's own zone, or else the locale's.
func (l Locale) DateTime(text, format string) (time.Time, error) { return l.read(text, format, true) }

func (l Locale) read(text, format string, withClock bool) (time.Time, error) {
	if len(text) > maxText {
		return time.Time{}, errTooLong
	}
	if format != "" {
		return l.formatted(strings.TrimSpace(text), format)
	}
	if moment, err := time.Parse(time.RFC3339, text); err == nil {
		return moment, nil
	}
	text = strings.TrimSpace(strings.Map(plainRune, norm.NFC.String(text)))
	if moment, ok := l.epoch(text); ok {
		return moment, nil
	}
	p := newPhrase(expandCompact(text))
	day, err := p.day(l.order)
	if err != nil || !withClock {
		return day, err
	}
	return p.withClock(day, l.location())
}

var epochPattern = lazyPattern(`^(?:([1-3]?\d{9})(?:\.(\d{1,9}))?|([1-3]\d{9})(\d{3}|\d{6}|\d{9})|/Date\((\d{1,10})(\d{3})(?:[+-]\d{4})?\)/)$`)

// epoch reads seconds since 1970, or their thousandths and finer, as the count of digits tells.
func (l Locale) epoch(text string) (time.Time, bool) {
	parts := epochPattern().FindStringSubmatch(text)
	if parts == nil {
		return time.Time{}, false
	}
	seconds, _ := strconv.ParseInt(parts[1]+parts[3]+parts[5], 10, 64)
	return time.Unix(seconds, int64(nanoseconds(parts[2]+parts[4]+parts[6]))).In(l.location()), true
}

func nanoseconds(fraction string) int { return atoi((fraction + "000000000")[:9]) }

var compactPattern = lazyPattern(`(?:^|\b)((?:19|20)\d\d)(\d\d)(\d\d)(?:T?(\d\d)(\d\d)(\d\d)?)?(Z|\b)`)

// expandCompact writes iCalendar's 20240509T083000 with its separators. Among other
// text, eight bare digits are more likely a reference number, and stay as they are.
func expandCompact(text string) string {
	parts := compactPattern().FindStringSubmatch(text)
	if parts == nil || parts[0] != text && !strings.Contains(parts[0], "T") {
		return text
	}
	expanded := strings.Join(parts[1:4], "-")
	if parts[4] != "" {
		expanded += "T" + strings.TrimSuffix(strings.Join(parts[4:7], ":"), ":") + parts[7]
	}
	return strings.Replace(text, parts[0], expanded, 1)
}
