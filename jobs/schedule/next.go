package schedule

import (
	"errors"
	"fmt"
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"

	"trawl.example/trawl/model"
)

const (
	day      = 24 * time.Hour
	allHours = 1<<24 - 1
)

// epoch is any fixed time, for questions whose answer must not depend on today.
var epoch = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

func parseCron(text string) (*cron.SpecSchedule, error) {
	text = strings.TrimSpace(text)
	if strings.Contains(text, "TZ=") {
		return nil, errors.New("put the time zone in the schedule's timezone key")
	}
	// As in classic cron, a day matches if its date or its weekday does, when both are given.
	fields := cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow
	parsed, err := cron.MustNewParser(fields | cron.Descriptor | cron.DowOrDom | cron.Extended).WithMaxSearchYears(9).Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%w; write minute, hour, day, month and weekday, like \"0 6 * * MON-FRI\"", err)
	}
	spec, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return nil, errors.New("for an interval, use the key every in place of cron")
	}
	if spec.Next(epoch).IsZero() {
		return nil, fmt.Errorf("%q names a date that never comes", text)
	}
	return spec, nil
}

// Next gives a checked schedule's first time later than after, or the zero time if it has none.
// An interval counts from anchor.
func Next(s model.Schedule, anchor, after time.Time) time.Time {
	zone, err := model.LoadZone(s.Timezone)
	if err != nil {
		return time.Time{}
	}
	if s.Every > 0 {
		return nextInterval(s.Every.Std(), anchor.In(zone), after.In(zone))
	}
	spec, err := parseCron(s.Cron)
	if err != nil {
		return time.Time{}
	}
	if spec.Hour&allHours == allHours {
		// A schedule for every hour keeps its pace through a change of the clocks.
		return spec.Next(after.In(zone))
	}
	return nextOnTheWall(after.In(zone), spec.Next)
}

// nextInterval keeps an interval of whole days at its time of day. Any other is elapsed time.
func nextInterval(every time.Duration, anchor, after time.Time) time.Time {
	step := func(from, after time.Time) time.Time { return from.Add((max(after.Sub(from), 0)/every + 1) * every) }
	if every%day != 0 {
		return step(anchor, after)
	}
	return nextOnTheWall(after, func(reading time.Time) time.Time { return step(model.WallClock(anchor), reading) })
}

// nextOnTheWall steps through wall-clock readings, each of which happens exactly once.
func nextOnTheWall(after time.Time, next func(reading time.Time) time.Time) time.Time {
	for reading := next(model.WallClock(after)); !reading.IsZero(); reading = next(reading) {
		if at := instant(reading, after.Location()); at.After(after) {
			return at
		}
	}
	return time.Time{}
}

// instant gives the first moment at which the zone's clock shows the reading, or has jumped past it.
func instant(reading time.Time, zone *time.Location) time.Time {
	var at time.Time
	// The offset before any change of the clocks is tried first, and then the one after.
	for _, near := range []time.Time{reading.Add(-day), reading.Add(day)} {
		if at = reading.Add(near.Sub(model.WallClock(near.In(zone)))).In(zone); model.WallClock(at).Equal(reading) {
			return at
		}
	}
	_, jump := at.ZoneBounds()
	return jump
}
