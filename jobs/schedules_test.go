package jobs_test

import (
	"slices"
	"testing"
	"time"

	"trawl.example/trawl/model"
)

func (r *rig) next() time.Time { return ok(r.Upcoming(r.t.Context(), 1))(r.t)[0].At }

// reachNext moves the clock to the next firing, and waits until it has been dealt with.
func (r *rig) reachNext() time.Time {
	due := r.next()
	r.clock.set(due)
	eventually(r.t, "the firing", func() bool { return r.next().After(due) })
	return due
}

func TestTwoServersFireEachTimeOnceThroughBothChangesOfTheClocks(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, r *rig) {
		r.clock.set(time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC))
		r.start()
		r = r.start()
		r.save(newSite(t).spider("shop", `schedules: [{cron: "30 2 25,29 3,10 *", timezone: Europe/Berlin, overlap: queue, params: {shelf: b}}]`))
		var fired []string
		for range 4 {
			fired = append(fired, r.reachNext().UTC().Format("Jan 2 15:04"))
		}
		runs := r.runs("shop")
		if want := []string{"Mar 25 01:30", "Mar 29 01:00", "Oct 25 00:30", "Oct 29 01:30"}; !slices.Equal(fired, want) || len(runs) != len(want) {
			t.Fatalf("%d runs, at %v", len(runs), fired)
		}
		if last := r.ends(runs[0].ID, model.Succeeded); last.Origin != model.FromSchedule || last.Params.Get("shelf") != "b" {
			t.Errorf("%+v", last)
		}
	})
}

func TestCatchingUpAfterDowntime(t *testing.T) {
	t.Parallel()
	r, site := newRig(t).open(), newSite(t)
	r.save(site.spider("eager", "schedules: [{every: 1h}]"))
	r.save(site.spider("lax", "schedules: [{every: 1h, catch_up: false}]"))
	r.save(site.spider("off", "schedules: [{every: 1h, enabled: false}]"))
	want := r.clock.Now().Add(6 * time.Hour)
	r.clock.pass(5*time.Hour + 10*time.Second)
	r = r.start()
	eventually(t, "the timers", func() bool { return r.next().Equal(want) })
	if runs := r.runs(""); len(runs) != 1 || runs[0].Spider != "eager" {
		t.Errorf("%+v", runs)
	}
}

func TestOverlap(t *testing.T) {
	t.Parallel()
	for policy, want := range map[string][]model.Status{
		"skip": {model.Succeeded}, "queue": {model.Succeeded, model.Succeeded}, "replace": {model.Cancelled, model.Succeeded},
	} {
		t.Run(policy, func(t *testing.T) {
			t.Parallel()
			r, site := newRig(t).start(), shutSite(t)
			r.save(site.spider("shop", "schedules: [{every: 1h, overlap: "+policy+"}]"))
			r.reachNext()
			r.until(1, atTheGate)
			switch r.reachNext(); policy {
			case "queue":
				r.until(2, says("Waiting for run 1"))
			case "replace":
				r.until(2, atTheGate)
			}
			site.shut.Store(false)
			var previous time.Time
			for i, status := range want {
				run := r.ends(int64(i+1), status)
				if run.StartedAt.Before(previous) {
					t.Errorf("run %d started before the one before it had ended", run.ID)
				}
				previous = *run.EndedAt
			}
			if runs := r.runs("shop"); len(runs) != len(want) {
				t.Errorf("%d runs", len(runs))
			}
		})
	}
}
