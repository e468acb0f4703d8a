package pipeline_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"trawl.example/trawl/jobs/crawl"
	"trawl.example/trawl/jobs/crawl/crawltest"
	"trawl.example/trawl/jobs/pipeline"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
	"trawl.example/trawl/model/store/storetest"
	"trawl.example/trawl/web/demo"
)

const town = `
name: town
timezone: America/Chicago
start: [SITE/shop/, {url: SITE/council/, page: council}]
crawl: {retries: 0, robots: false}
pages:
  - name: listing
    follow: [{css: "article.card h2 a", page: product}, {css: "li.next a"}]
  - name: product
    items:
      - type: product
        fields: [{name: title, css: h1}, {name: url, expr: page.url}, {name: price, css: .price, type: number}]
  - name: council
    items:
      - type: meeting
        each: {css: tr.meeting}
        fields:
          - {name: title, css: .title}
          - {name: start, css: .when, type: datetime}
          - {name: source, css: .title a, type: url}
          - {name: status_text, css: .status}
pipeline:
  items:
    - {use: validate, types: [product], required: [title, price]}
    - {use: diff, types: [product], key: [url], emit: changes}
    - {use: meeting, types: [meeting]}
    - {use: diff, types: [meeting], emit: changes}
    - {use: validate, types: [meeting], schema: meeting}
    - {use: ocd, types: [meeting], agency: Fernhill}
feeds: [{uri: "%(run)s.jsonl", deliver: valid}]
`

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestTheDemoSiteChangesBetweenRuns(t *testing.T) {
	storetest.Each(t, func(t *testing.T, st *store.Store) {
		now, site := time.Date(2026, 3, 1, 18, 0, 0, 0, time.UTC), demo.New()
		defer site.Close()
		site.SetClock(func() time.Time { return now })
		rig, source := crawltest.New(t, func(c *crawl.Config) { c.Store = st }), strings.ReplaceAll(town, "SITE", serve(t, site))
		check := func(what, expected string) (*model.Run, []model.Change) {
			t.Helper()
			run := rig.Run(source, func(run *model.Run) { run.Options.Now = &now })
			_, undelivered := os.Stat(filepath.Join(rig.Exports, fmt.Sprint(run.ID, ".jsonl")))
			counts := run.Report.Changes
			want(t, what+": "+run.Message, fmt.Sprintf("%s, passed %v, complete %v, delivered %v, %d changed, %d removed",
				run.Status, run.Report.Passed, run.Complete, undelivered == nil, counts.Changed, counts.Removed), expected)
			changes, err := pipeline.Changes(t.Context(), st, run, pipeline.ChangeQuery{})
			if err != nil {
				t.Fatal(err)
			}
			return run, changes
		}
		first, _ := check("first", "succeeded, passed true, complete true, delivered true, 0 changed, 0 removed")
		want(t, "items", int(first.Items), len(site.Products())+len(site.Meetings()))

		site.SetPrice(site.Products()[3].ID, 12345)
		_, changes := check("a price changes", "succeeded, passed true, complete true, delivered true, 1 changed, 0 removed")
		wantPart(t, changes[0].Fields, " 123.45}]")

		site.RemoveMeeting(1)
		site.RemoveMeeting(12)
		run, _ := check("a past and a coming meeting vanish", "succeeded, passed true, complete true, delivered true, 0 changed, 1 removed")
		want(t, "items", run.Items, 1)
		wantPart(t, rig.Items(run), `"name":"Transport Forum","description":"","classification":"Not classified","status":"cancelled"`)

		site.RenameClass("price", "cost")
		site.RemoveMeeting(11)
		run, _ = check("a class is renamed", fmt.Sprintf("failed, passed false, complete false, delivered false, %d changed, 0 removed", len(site.Products())))
		want(t, "reason", run.Reason, model.ReasonValidation)
		wantPart(t, run.Drift, "product.price is filled in 0%")
		wantPart(t, run.Report.Selectors, ".price")

		site.RenameClass("cost", "price")
		site.SetDown(true)
		run, _ = check("the site is down", "failed, passed false, complete false, delivered false, 0 changed, 0 removed")
		want(t, "items", run.Items, 0)

		site.SetDown(false)
		run, _ = check("the site is back", "succeeded, passed true, complete true, delivered true, 0 changed, 1 removed")
		want(t, "drift", run.Drift, "")
		events, err := pipeline.Meetings(t.Context(), st, []string{"town"}, now)
		want(t, "upcoming events", fmt.Sprint(len(events), err), "7 <nil>")

		history, err := st.History(t.Context(), "town", 10)
		want(t, "history", fmt.Sprint(len(history), err), "6 <nil>")
		want(t, "dropping snapshots", st.DropSnapshots(t.Context()), nil)
		spaces, err := st.SnapshotSpaces(t.Context(), first.ID)
		want(t, "snapshots of the first run", fmt.Sprint(spaces, err), "[] <nil>")
		check("nothing changes", "succeeded, passed true, complete true, delivered false, 0 changed, 0 removed")
	})
}

const counting = `
name: numbers
start: ["SITE/[1-LAST]"]
crawl: {robots: false, per_host: 4}
pages: [{name: page, items: [{each: {json: rows}}]}]
script: |
  def begin(state): state["sum"] = 0
  def add(items, state):
      for item in items: state["sum"] += item.n
      return items
  def total(state): return [{"n": "total", "sum": state["sum"]}]
pipeline:
  items:
    - {use: unique, key: [n]}
    - {use: script, initialise: begin, process: add, finalise: total}
    - {use: validate, required: [n]}
    - {use: diff, key: [n], emit: changes}
`

func TestStatefulStagesThroughStopsAndResumes(t *testing.T) {
	storetest.Each(t, func(t *testing.T, st *store.Store) {
		var requests atomic.Int64
		var stop atomic.Pointer[context.CancelFunc]
		address := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if requests.Add(1)%37 == 0 {
				(*stop.Load())()
			}
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"rows": [{"n": %s}, {"n": 1}]}`, r.URL.Path[1:])
		}))
		rig := crawltest.New(t, func(c *crawl.Config) { c.Store = st })
		crawlTo := func(last string) *model.Run {
			run, turns := rig.Queue(strings.NewReplacer("SITE", address, "LAST", last).Replace(counting)), 0
			for ; !run.Status.Ended(); turns++ {
				ctx, cancel := context.WithCancel(t.Context())
				stop.Store(&cancel)
				run = rig.Work(ctx, run.ID)
				cancel()
			}
			want(t, "stopped often and still complete: "+run.Message, turns > 2 && run.Complete, true)
			return run
		}
		first := crawlTo("200")
		want(t, "first", fmt.Sprint(first.Items, first.Report.Items, first.Report.Stages[0].In, first.Report.Stages[0].Dropped), "201 201 400 200")
		second := crawlTo("150")
		want(t, "changes", *second.Report.Changes, model.ChangeCounts{Compared: true, With: fmt.Sprint("run ", first.ID), Changed: 1, Unchanged: 150, Removed: 50})
		wantPart(t, rig.Items(second)[0], `"sum":11325,`)
		wantPart(t, rig.Items(second)[0], `"_previous":{"sum":20100}`)
	})
}
