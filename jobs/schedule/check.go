// Package schedule works out when a spider's schedules fire.
package schedule

import (
	"cmp"
	"fmt"
	"time"

	"trawl.example/trawl/model"
)

// What a schedule does when its spider is still running.
const (
	Skip    = "skip"
	Queue   = "queue"
	Replace = "replace"
)

const (
	shortestEvery = time.Second
	mostSchedules = 100
)

// Check reports every fault in a definition's schedules.
func Check(def *model.Definition) model.Problems {
	var problems model.Problems
	if len(def.Schedules) > mostSchedules {
		problems.Add("schedules", "a spider may have %d schedules, and this one has %d", mostSchedules, len(def.Schedules))
		return problems
	}
	for i, s := range def.Schedules {
		path := fmt.Sprintf("schedules[%d]", i)
		problems.OneOf(path+".overlap", s.Overlap, Skip, Queue, Replace)
		_, err := model.ResolveParams(def.Params, s.Params)
		problems.Check(path+".params", err)
		if s.After != "" && s.After == def.Name {
			problems.Add(path+".after", "a spider that starts after itself would never stop; use every instead")
		}
		s.Timezone = cmp.Or(s.Timezone, def.Location().String())
		for _, problem := range checkTiming(s) {
			problems.Add(path+problem.Path, "%s", problem.Message)
		}
	}
	return problems
}

// checkTiming gives problems whose paths continue the schedule's own.
func checkTiming(s model.Schedule) (problems model.Problems) {
	switch given := count(s.Cron != "", s.Every != 0, s.After != ""); {
	case given == 0:
		problems.Add("", "a schedule needs cron, every or after")
	case given > 1:
		problems.Add("", "a schedule takes only one of cron, every and after; write a schedule for each")
	}
	if s.Every != 0 && s.Every.Std() < shortestEvery {
		problems.Add(".every", "the shortest interval is %s", shortestEvery)
	}
	if s.After != "" && s.Jitter != 0 {
		problems.Add(".jitter", "jitter needs cron or every")
	}
	_, err := model.LoadZone(s.Timezone)
	problems.Check(".timezone", err)
	if s.Cron != "" {
		_, err = parseCron(s.Cron)
		problems.Check(".cron", err)
	}
	if len(problems) == 0 && s.Jitter > 0 {
		if gap := shortestGap(s); s.Jitter >= gap {
			problems.Add(".jitter", "jitter must be shorter than the %s between two firings", gap)
		}
	}
	return problems
}

func count(conditions ...bool) (n int) {
	for _, holds := range conditions {
		if holds {
			n++
		}
	}
	return n
}

// shortestGap looks at a fixed stretch of wall-clock time, so that a check never depends on the day it is made.
func shortestGap(s model.Schedule) model.Duration {
	s.Timezone = "UTC"
	times := upcoming(s, epoch, 64)
	gap := times[1].Sub(times[0])
	for i := 2; i < len(times); i++ {
		gap = min(gap, times[i].Sub(times[i-1]))
	}
	return model.Duration(gap)
}

// Preview gives a schedule's next n times, before jitter, in its zone. One that follows a spider has none.
func Preview(s model.Schedule, spiderZone string, from time.Time, n int) ([]time.Time, error) {
	s.Timezone = cmp.Or(s.Timezone, spiderZone)
	if problems := checkTiming(s); len(problems) > 0 {
		return nil, model.Refuse(model.ErrBadInput, "%s", problems[0].Message)
	}
	return upcoming(s, from, n), nil
}

func upcoming(s model.Schedule, from time.Time, n int) []time.Time {
	var times []time.Time
	for at := from; len(times) < n; times = append(times, at) {
		if at = Next(s, from, at); at.IsZero() {
			break
		}
	}
	return times
}
