package jobs_test

import (
	"errors"
	"strings"
	"testing"

	"trawl.example/trawl/jobs"
	"trawl.example/trawl/model"
)

func TestSavingRenamingAndDuplicating(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, r *rig) {
		r, site, ctx := r.start(), newSite(t), t.Context()
		edit := func(from, to string, base int64, more string) error {
			return failure(r.SaveSpider(ctx, jobs.Edit{Source: site.spider(to, more), Name: from, Base: base}))
		}
		is(t, edit("", "shop", 0, "feeds: [{uri: 'a.csv.gz'}]"), nil)
		if feeds := ok(r.Store.Spider(ctx, "shop"))(t).Feeds; len(feeds) != 1 || feeds[0].Format != "csv" || feeds[0].Postprocess[0].Use != "gzip" {
			t.Errorf("%+v", feeds)
		}
		r.ends(r.launch("shop"), model.Succeeded)
		is(t, edit("", "shop", 0, ""), model.ErrConflict)
		is(t, edit("shop", "store", 7, ""), model.ErrConflict)
		is(t, edit("shop", "store", 1, "# a note"), nil)
		if _, err := r.Store.Spider(ctx, "shop"); err == nil || len(r.runs("store")) != 1 {
			t.Errorf("after the rename: %v, %+v", err, r.runs(""))
		}

		for _, want := range []string{"store-copy", "store-copy-2"} {
			if twin := ok(r.DuplicateSpider(ctx, "store", "ann"))(t); twin.Name != want || !strings.Contains(twin.Source, "# a note") {
				t.Errorf("%+v", twin)
			}
		}
		is(t, edit("store", "store-copy", 2, ""), model.ErrConflict)
		is(t, edit("store", "store", 2, "schedules: [{every: 1h}]"), nil)
		is(t, failure(r.DuplicateSpider(ctx, "store", "ann")), nil)
		if firings := ok(r.Upcoming(ctx, 5))(t); len(firings) != 1 || firings[0].Spider != "store" {
			t.Errorf("%+v", firings)
		}
	})
}

func TestSpidersMayNotFollowOneAnotherInACircle(t *testing.T) {
	t.Parallel()
	r, site := newRig(t).open(), newSite(t)
	r.save(site.spider("b", "schedules: [{after: a}]"))
	r.save(site.spider("c", "schedules: [{after: b}]"))
	_, err := r.SaveSpider(t.Context(), jobs.Edit{Source: site.spider("a", "schedules: [{every: 1h}, {after: c}]")})
	problems, _ := errors.AsType[model.Problems](err)
	if len(problems) != 1 || problems[0].Path != "schedules[1].after" || problems[0].Line != 8 || !strings.HasSuffix(problems[0].Message, "a, then b, then c, then a") {
		t.Errorf("%v", err)
	}
	is(t, failure(r.Store.Spider(t.Context(), "a")), model.ErrNotFound)
}

func TestDeletingASpiderTakesWhatItSaid(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, r *rig) {
		r, site, ctx := r.start(), newSite(t), t.Context()
		r.save(site.spider("shop", "pipeline: {items: [{use: diff, key: [n]}]}"))
		baseline := r.ends(r.launch("shop"), model.Succeeded).ID
		site.shut.Store(true)
		going := r.until(r.launch("shop"), func(run *model.Run) bool { return atTheGate(run) && len(run.Batches) == 1 }).ID
		is(t, r.DeleteRun(ctx, going), model.ErrConflict)
		is(t, r.DeleteRun(ctx, baseline), model.ErrConflict)
		want := model.Loss{Runs: 2, Active: 1, Items: sitePages + gatePage - 1, Batches: 2, Undelivered: 1, Versions: 1}
		if loss := ok(r.SpiderLoss(ctx, "shop"))(t); loss != want {
			t.Errorf("%+v", loss)
		}
		is(t, r.DeleteSpider(ctx, "shop"), nil)
		var keys int
		is(t, r.Store.Writer().QueryRow("SELECT COUNT(*) FROM key_blocks").Scan(&keys), nil)
		if bytes := ok(r.Own.Usage(ctx, ""))(t); len(r.runs("")) > 0 || bytes > 0 || keys > 0 {
			t.Errorf("%d runs, %d bytes and %d keys are left", len(r.runs("")), bytes, keys)
		}
	})
}

func TestExamplesAreSavedOnce(t *testing.T) {
	t.Parallel()
	examples := func(s *jobs.Settings) { s.Examples = []string{string(newSite(t).spider("example", ""))} }
	r := newRig(t).start(examples)
	is(t, r.DeleteSpider(t.Context(), "example"), nil)
	is(t, failure(r.start(examples).Store.Spider(t.Context(), "example")), model.ErrNotFound)
}
