package crawl_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"trawl.example/trawl/jobs/crawl/crawltest"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

func exportedLines(t *testing.T, rig *crawltest.Rig) (lines []string) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(rig.Exports, "*.jsonl"))
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, strings.Fields(string(text))...)
	}
	return lines
}

// stoppable serves a tree, and calls the function last given to stopAfter at that many more requests.
func stoppable(t *testing.T, size int) (s *site, stopAfter func(requests int, stop func())) {
	var left atomic.Int64
	var action atomic.Pointer[func()]
	s = newSite(t).tree(size, func(http.ResponseWriter, *http.Request, int) bool {
		if left.Add(-1) == 0 {
			(*action.Load())()
		}
		return false
	})
	return s, func(requests int, stop func()) {
		action.Store(&stop)
		left.Store(int64(requests))
	}
}

const batchedFeed = `crawl: {per_host: 4}
pipeline: {items: [{use: unique, key: [n]}]}
feeds: [{uri: "%(batch_id)d.jsonl", batch: {items: 25}}]`

func TestStopsAtRandomLoseAndDoubleNothing(t *testing.T) {
	rig, r := crawltest.New(t), rand.New(rand.NewPCG(1, 2))
	s, stopAfter := stoppable(t, 300)
	run, turns := rig.Queue(s.spider("/n/1", batchedFeed)), 0
	for ; !run.Status.Ended(); turns++ {
		ctx, stop := context.WithCancel(t.Context())
		stopAfter(5+r.IntN(60), stop)
		run = rig.Work(ctx, run.ID)
		stop()
	}
	wantEnd(t, run, model.Succeeded, model.ReasonFinished)
	wantSame(t, "lines", exportedLines(t, rig), numbered(300))
	if turns < 4 || run.Pages != 300 || !run.Complete {
		t.Errorf("%d turns gave %+v", turns, run)
	}
}

func TestAWorkerThatLostItsRunWritesNothing(t *testing.T) {
	rig := crawltest.New(t)
	s, stopAfter := stoppable(t, 300)
	run := rig.Queue(s.spider("/n/1", batchedFeed))
	stale, taken := rig.Claim(run.ID), make(chan store.Lease, 1)
	stopAfter(150, func() { taken <- rig.Claim(run.ID) })
	if _, err := rig.Engine.Run(t.Context(), stale); !errors.Is(err, model.ErrLeaseLost) {
		t.Fatalf("the old worker ended with %v", err)
	}
	run, err := rig.Engine.Run(t.Context(), <-taken)
	if err != nil {
		t.Fatal(err)
	}
	wantEnd(t, run, model.Succeeded, model.ReasonFinished)
	wantSame(t, "lines", exportedLines(t, rig), numbered(300))
}

func TestThreeCrashesWithoutProgressFailTheRun(t *testing.T) {
	rig, s := crawltest.New(t), newSite(t).tree(3, nil)
	run := rig.Queue(s.spider("/n/1"))
	for range 3 {
		rig.Claim(run.ID)
	}
	wantEnd(t, rig.Work(t.Context(), run.ID), model.Failed, model.ReasonCrashed)
}

func TestCookiesSurviveAResume(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	rig := crawltest.New(t)
	s := newSite(t).tree(20, func(w http.ResponseWriter, r *http.Request, n int) bool {
		if n == 1 {
			http.SetCookie(w, &http.Cookie{Name: "session", Value: "s", Path: "/"})
		} else if _, err := r.Cookie("session"); err != nil {
			w.WriteHeader(http.StatusForbidden)
		} else if n == 4 {
			stop()
		}
		return false
	})
	run := rig.Work(ctx, rig.Queue(s.spider("/n/1")).ID)
	wantEnd(t, run, model.Queued, model.ReasonInterrupted)
	wantEnd(t, rig.Work(t.Context(), run.ID), model.Succeeded, model.ReasonFinished)
}
