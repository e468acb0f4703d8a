package schedule

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"trawl.example/trawl/model"
)

// grace is how late a firing may be, on a server that was up, before it counts as missed.
const grace = time.Minute

// Timers gives a timer for each enabled schedule of a checked definition. A schedule whose
// timing is among the old timers keeps its next time, so that saving a spider shifts nothing.
func Timers(def *model.Definition, old []model.Timer, now time.Time) []model.Timer {
	old = slices.Clone(old)
	var timers []model.Timer
	for _, s := range def.Schedules {
		if s.Enabled != nil && !*s.Enabled {
			continue
		}
		s.Timezone = cmp.Or(s.Timezone, def.Timezone)
		timer := model.Timer{Schedule: s, Follows: s.After, Since: now}
		if i := slices.IndexFunc(old, func(t model.Timer) bool { return sameTiming(t.Schedule, s) }); i >= 0 {
			timer.Since, timer.DueAt, timer.FireAt = old[i].Since, old[i].DueAt, old[i].FireAt
			old = slices.Delete(old, i, i+1)
		} else {
			set(&timer, Next(s, now, now))
		}
		timers = append(timers, timer)
	}
	return timers
}

func sameTiming(a, b model.Schedule) bool {
	return a.Cron == b.Cron && a.Every == b.Every && a.Timezone == b.Timezone && a.Jitter == b.Jitter
}

func set(timer *model.Timer, due time.Time) {
	timer.DueAt, timer.FireAt = nil, nil
	if !due.IsZero() {
		jitter := rand.N(timer.Schedule.Jitter.Std() + 1)
		timer.DueAt, timer.FireAt = new(due.UTC()), new(due.Add(jitter).UTC())
	}
}

// Advance moves a timer that is due to its next time, and reports whether to start a run now.
// The scheduler has been up since the given time; one run stands for all the firings that it missed.
func Advance(timer *model.Timer, upSince, now time.Time) (fire bool) {
	s, due := timer.Schedule, *timer.DueAt
	missedUntil := slices.MaxFunc([]time.Time{upSince, now.Add(-grace)}, time.Time.Compare)
	switch {
	case !timer.FireAt.Before(missedUntil):
		// A late tick must not swallow a firing that its jitter has yet to reach.
		set(timer, Next(s, timer.Since, slices.MaxFunc([]time.Time{due, now.Add(-s.Jitter.Std())}, time.Time.Compare)))
		return true
	case s.CatchUp == nil || *s.CatchUp:
		set(timer, Next(s, timer.Since, now))
		return true
	}
	set(timer, Next(s, timer.Since, missedUntil))
	return false
}
