// Package jobstest gives tests a whole service: a real database, queue and engine.
package jobstest

import (
	"context"
	"net/netip"
	"testing"
	"time"

	"trawl.example/trawl/jobs"
	"trawl.example/trawl/jobs/fetch"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/testkit"
)

// patience is generous, because test machines can be very busy.
const patience = 60 * time.Second

// Open gives a service in a new folder that may reach loopback, and closes with the test.
func Open(tb testing.TB, change ...func(*jobs.Settings)) *jobs.Service {
	tb.Helper()
	settings := jobs.Settings{Folder: tb.TempDir(), Version: "test", Guard: fetch.Guard{Allow: []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}}}
	for _, apply := range change {
		apply(&settings)
	}
	s, err := jobs.Open(tb.Context(), settings)
	testkit.Must(tb, err)
	tb.Cleanup(func() {
		if err := s.Close(); err != nil {
			tb.Error(err)
		}
	})
	return s
}

// Start is Open for a service that takes runs and fires schedules.
func Start(tb testing.TB, change ...func(*jobs.Settings)) *jobs.Service {
	tb.Helper()
	s := Open(tb, change...)
	if err := s.Start(context.WithoutCancel(tb.Context())); err != nil {
		tb.Fatal(err)
	}
	return s
}

// Wait gives a run once the condition holds or, without one, once it has ended.
func Wait(tb testing.TB, s *jobs.Service, runID int64, until ...func(*model.Run) bool) *model.Run {
	tb.Helper()
	until = append(until, func(run *model.Run) bool { return run.Status.Ended() })
	for deadline := time.Now().Add(patience); ; time.Sleep(10 * time.Millisecond) {
		run, err := s.Store.Run(tb.Context(), runID)
		switch {
		case err != nil:
			tb.Fatal(err)
		case until[0](run):
			return run
		case time.Now().After(deadline):
			tb.Fatalf("run %d is still %s, with %d items: %s", runID, run.Status, run.Items, run.Message)
		}
	}
}
