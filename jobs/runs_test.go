package jobs_test

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"trawl.example/trawl/jobs"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store/storetest"
)

func TestPauseResumeAndCancelFromAnotherProcess(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, r *rig) {
		r.start()
		r, site, ctx := r.open(), shutSite(t), t.Context()
		r.save(site.spider("shop", batchesOfTwo))
		resumed, cancelled, pausedThenCancelled := r.launch("shop"), r.launch("shop"), r.launch("shop")
		for _, id := range []int64{resumed, pausedThenCancelled} {
			r.until(id, atTheGate)
			is(t, failure(r.Pause(ctx, id)), nil)
			r.until(id, func(run *model.Run) bool { return run.Status == model.Paused })
		}
		r.until(cancelled, atTheGate)
		for _, id := range []int64{cancelled, pausedThenCancelled} {
			is(t, failure(r.Cancel(ctx, id)), nil)
			r.ends(id, model.Cancelled)
			r.delivered(id, gatePage-1)
		}
		site.shut.Store(false)
		is(t, failure(r.Resume(ctx, resumed)), nil)
		r.ends(resumed, model.Succeeded)
		r.delivered(resumed, sitePages)
		is(t, failure(r.Cancel(ctx, resumed)), model.ErrConflict)
		is(t, failure(r.Resume(ctx, cancelled)), model.ErrConflict)
	})
}

func TestAQueuedRunSaysWhatItWaitsFor(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, r *rig) {
		r, site, ctx := r.start(func(s *jobs.Settings) { s.MaxRuns = 1 }), shutSite(t), t.Context()
		r.save(site.spider("shop", batchesOfTwo))
		first := r.until(r.launch("shop"), atTheGate).ID
		second, third := r.launch("shop"), r.launch("shop")
		r.until(second, says("allows 1 at once"))
		if workers := ok(r.Workers(ctx))(t); len(workers) != 1 || !workers[0].Alive || len(workers[0].Runs) != 1 || workers[0].Runs[0].ID != first {
			t.Errorf("workers: %+v", workers)
		}
		if run := ok(r.Cancel(ctx, third))(t); run.Status != model.Cancelled || run.EndedAt == nil {
			t.Errorf("a cancelled run in the queue: %+v", run)
		}
		site.shut.Store(false)
		r.ends(second, model.Succeeded)

		page := httptest.NewRecorder()
		r.Metrics().ServeHTTP(page, httptest.NewRequest("GET", "/metrics", nil))
		for _, want := range []string{`trawl_runs{status="succeeded"} 2`, "trawl_workers 1", `trawl_last_success_timestamp_seconds{spider="shop"} 1.`} {
			if !strings.Contains(page.Body.String(), want) {
				t.Errorf("the metrics lack %s:\n%s", want, page.Body)
			}
		}
		is(t, r.Health(ctx), nil)
		if is(t, r.Close(), nil); r.Health(ctx) == nil {
			t.Error("a closed service is healthy")
		}
	})
}

func TestARunOutlivesItsWorker(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, r *rig) {
		first, site, ctx := r.start(), shutSite(t), t.Context()
		first.save(site.spider("shop", batchesOfTwo))
		stopped, killed := first.launch("shop"), first.launch("shop")
		first.until(stopped, atTheGate)
		first.until(killed, atTheGate)
		is(t, first.Close(), nil)

		// This leaves what a killed worker does: a running run and job, and a lock file that nobody holds.
		idle := r.open()
		idle.until(stopped, func(run *model.Run) bool { return run.Reason == model.ReasonInterrupted })
		is(t, failure(idle.Store.Claim(ctx, killed, "dead")), nil)
		is(t, os.WriteFile(filepath.Join(r.folder, "locks", "worker-dead"), nil, 0o600), nil)
		is(t, failure(idle.Store.Writer().Exec("UPDATE runs SET lease_until = '2999-01-01 00:00:00' WHERE status = 'running'")), nil)
		is(t, failure(idle.Store.Writer().Exec("UPDATE river_job SET state = 'running', finalized_at = NULL, attempted_at = '2020-01-01 00:00:00'")), nil)

		site.shut.Store(false)
		second := r.start()
		for _, id := range []int64{stopped, killed} {
			second.ends(id, model.Succeeded)
			second.delivered(id, sitePages)
		}
	})
}

func TestARunWaitsOutAFullDatabase(t *testing.T) {
	t.Parallel()
	r, site := newRig(t).start(), shutSite(t)
	r.save(site.spider("shop", `pipeline: {items: [{use: script, process: pad}]}
script: |
  def pad(items, state):
      state["pad"] = "x" * 200000 * (int(items[0].n) // 4)
      return items
`+batchesOfTwo))
	id := r.until(r.launch("shop"), atTheGate).ID
	limit := func(pages int) {
		is(t, failure(r.Store.Writer().Exec(fmt.Sprint("PRAGMA max_page_count = ", pages))), nil)
	}
	limit(1)
	site.shut.Store(false)
	r.until(id, func(run *model.Run) bool { return run.Status == model.Queued && run.Reason == model.ReasonDiskFull })
	limit(1 << 30)
	r.ends(id, model.Succeeded)
	r.delivered(id, sitePages)
}

func TestRetryAndRunAgainKeepTheParams(t *testing.T) {
	t.Parallel()
	r, site, ctx := newRig(t).start(), newSite(t), t.Context()
	site.broken.Store(true)
	r.save(site.spider("shop", ""))
	is(t, failure(r.StartRun(ctx, jobs.Launch{Spider: "shop", Params: model.Object{{Name: "shelv", Value: "b"}}})), model.ErrBadInput)
	first := r.ends(ok(r.StartRun(ctx, jobs.Launch{Spider: "shop", Params: model.Object{{Name: "shelf", Value: "b"}}}))(t).ID, model.Partial)
	site.broken.Store(false)

	retry := r.ends(ok(r.RetryFailed(ctx, first.ID))(t).ID, model.Succeeded)
	again := r.ends(ok(r.RunAgain(ctx, first.ID))(t).ID, model.Succeeded)
	if retry.Items != 1 || retry.Complete || retry.Params.Get("shelf") != "b" || again.Items != sitePages || again.Params.Get("shelf") != "b" {
		t.Errorf("retry %+v\nagain %+v", retry, again)
	}
	is(t, failure(r.RetryFailed(ctx, again.ID)), model.ErrConflict)

	test := r.ends(ok(r.StartRun(ctx, jobs.Launch{Source: site.spider("draft", batchesOfTwo)}))(t).ID, model.Succeeded)
	r.delivered(test.ID, 0)
}

func TestFollowUpsDrainAFrontierWithTheirParams(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, r *rig) {
		r, site := r.start(), newSite(t)
		source := strings.Replace(string(site.spider("shop", "frontier: {name: f, consume: all, max_links: 1, start_next: true}")), "css: a}", "css: a, store: true}", 1)
		r.save([]byte(source))
		r.save(site.spider("then", "schedules: [{after: shop}]"))
		is(t, failure(r.StartRun(t.Context(), jobs.Launch{Spider: "shop", Params: model.Object{{Name: "shelf", Value: "b"}}})), nil)
		eventually(t, "the follower", func() bool { return len(r.runs("then")) > 0 })
		runs := r.runs("shop")
		if last := runs[0]; len(runs) != sitePages || last.Kind != model.KindFollowUp || last.Params.Get("shelf") != "b" || *r.runs("then")[0].ParentID != last.ID {
			t.Errorf("%d runs, the last being %+v", len(runs), last)
		}
	})
}

// here runs a spider in the foreground, and gives the channel of its outcome.
func (r *rig) here(ctx context.Context, order jobs.Foreground) <-chan error {
	order.Options.Folder = r.folder + "/exports"
	order.Watch = func(*model.Run) func(*model.Run) { return func(*model.Run) {} }
	done, process := make(chan error, 1), r.open()
	go func() { done <- process.RunHere(ctx, order) }()
	return done
}

func TestAServerSteersACommandLineRunButNeverAdoptsIt(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, r *rig) {
		r, site, ctx := r.start(), shutSite(t), t.Context()
		source := site.spider("shop", batchesOfTwo)
		resume := jobs.Foreground{Source: source, Resume: true}
		begin := func(ctx context.Context, id int64) <-chan error {
			done := r.here(ctx, jobs.Foreground{Source: source})
			eventually(t, "the run", func() bool { return len(r.runs("shop")) == int(id) })
			r.until(id, atTheGate)
			return done
		}
		done := begin(ctx, 1)
		is(t, <-r.here(ctx, resume), model.ErrNotFound)
		is(t, failure(r.Cancel(ctx, 1)), nil)
		is(t, <-done, nil)
		r.ends(1, model.Cancelled)

		interrupted, interrupt := context.WithCancel(ctx)
		done = begin(interrupted, 2)
		interrupt()
		is(t, <-done, nil)
		site.shut.Store(false)
		is(t, failure(r.Store.Claim(ctx, 2, "dead")), nil)
		is(t, storetest.ExpireLease(ctx, r.Store, 2), nil)
		r.until(2, says("--resume"))
		is(t, failure(r.Resume(ctx, 2)), model.ErrConflict)
		r.save(source)
		r.ends(r.launch("shop"), model.Succeeded)
		r.until(2, func(run *model.Run) bool { return run.Status == model.Queued })

		is(t, <-r.here(ctx, resume), nil)
		r.ends(2, model.Succeeded)
		r.delivered(2, sitePages)
	})
}
