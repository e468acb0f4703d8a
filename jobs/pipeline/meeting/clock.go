package meeting

import (
	"strings"
	"time"

	"trawl.example/trawl/model"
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
	if local := model.InZone(t, zone); !zoned || local.Equal(t) {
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

// IsTime reports whether ParseTime can read the value.
func IsTime(value any) bool {
	_, _, ok := parseTime(value)
	return ok
}
