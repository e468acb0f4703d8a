package meeting

import (
	"strings"
	"time"
)

const (
	wallLayout = "2006-01-02T15:04:05"
	// zonedLayout writes UTC as +00:00, as City Scrapers does.
	zonedLayout = wallLayout + "-07:00"
	day         = 24 * time.Hour
)

// ParseTime reads ISO 8601 text: a date, or a date and time with or without an offset.
// The result shows the wall clock of the zone.
func ParseTime(value any, zone *time.Location) (time.Time, bool) {
	t, zoned, ok := parseTime(value)
	if !ok {
		return t, false
	}
	// Asking the zone about a skipped hour would move its digits.
	if local := localise(t, zone); !zoned || local.Equal(t) {
		return local, true
	}
	return t.In(zone), true
}

func parseTime(value any) (t time.Time, zoned, ok bool) {
	text, _ := value.(string)
	text = strings.ToUpper(strings.Replace(strings.TrimSpace(text), " ", "T", 1))
	for _, layout := range []string{wallLayout, time.RFC3339, "2006-01-02T15:04", "2006-01-02T15:04Z07:00", wallLayout + "Z0700", time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, strings.Contains(layout, "Z"), true
		}
	}
	return t, false, false
}

// digits gives a time's wall clock as UTC, where adding hours ignores daylight saving.
func digits(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.Add(time.Duration(offset) * time.Second).UTC()
}

// localise reads a time's wall clock in the zone. An hour that is skipped or repeated keeps
// its digits and takes the standard offset, which time.Date does not promise.
func localise(t time.Time, zone *time.Location) time.Time {
	wall := digits(t)
	offsetAt := func(t time.Time) int {
		_, offset := t.In(zone).Zone()
		return offset
	}
	with := func(offset int) time.Time {
		return wall.Add(-time.Duration(offset) * time.Second).In(time.FixedZone("", offset))
	}
	before, after := offsetAt(wall.Add(-day)), offsetAt(wall.Add(day))
	standard, summer := min(before, after), max(before, after)
	if offsetAt(with(standard)) != standard && offsetAt(with(summer)) == summer {
		return with(summer)
	}
	return with(standard)
}

// IsTime reports whether ParseTime can read the value.
func IsTime(value any) bool {
	_, _, ok := parseTime(value)
	return ok
}
