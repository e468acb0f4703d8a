package crawl_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"trawl.example/trawl/jobs/crawl"
	"trawl.example/trawl/jobs/crawl/crawltest"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
	"trawl.example/trawl/model/store/storetest"
)

const frontierProducer = `
name: producer
start: [%s/list]
crawl: {robots: false}
pages:
  - name: listing
    follow:
      - {each: {css: a}, css: a, store: true, data: [{name: label, css: a}]}
frontier: {name: shop, slots: 4, slot_by: url}
`

const frontierConsumer = `
name: consumer
crawl: {robots: false, retries: 0, concurrency: 4, per_host: 4, %s}
pages:
  - name: product
    items:
      - fields: [{name: title, css: h1}, {name: label, expr: page.data.label}]
frontier: {name: shop, consume: all, start_next: true, %s}
`

// frontierRig has a frontier that a producer has filled with the links to so many products.
type frontierRig struct {
	*crawltest.Rig
	t *testing.T
	// followUps holds the IDs of the runs that asked for one.
	followUps sync.Map
}

func fillFrontier(t *testing.T, s *store.Store, products int, serve func(path string) (status int)) *frontierRig {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		if r.URL.Path != "/list" {
			w.WriteHeader(serve(r.URL.Path))
			fmt.Fprintf(w, "<h1>%s</h1>", r.URL.Path)
			return
		}
		for i := range products {
			fmt.Fprintf(w, `<a href="/p/%d">label %[1]d</a>`, i)
		}
	}))
	t.Cleanup(site.Close)
	rig := &frontierRig{t: t}
	rig.Rig = crawltest.New(t, func(config *crawl.Config) {
		config.Store = s
		config.Ended = func(_ context.Context, _ *store.Store, run *model.Run, followUp bool) error {
			if followUp {
				rig.followUps.Store(run.ID, true)
			}
			return nil
		}
	})
	if run := rig.Run(fmt.Sprintf(frontierProducer, site.URL)); run.Status != model.Succeeded || run.Pages != 1 || run.Stored != int64(products) {
		t.Fatalf("the producer %s, and stored %d links from %d pages: %s", run.Status, run.Stored, run.Pages, run.Message)
	}
	return rig
}

// chain gives the run and its follow-ups, once they have all ended.
func (r *frontierRig) chain(first *model.Run) []*model.Run {
	runs := []*model.Run{first}
	for len(runs) < 100 {
		if _, more := r.followUps.Load(runs[len(runs)-1].ID); !more {
			return runs
		}
		runs = append(runs, r.Run(first.Definition, func(run *model.Run) { run.Kind = model.KindFollowUp }))
	}
	r.t.Error("the follow-ups do not end")
	return runs
}

// want checks the frontier's counts, and that the runs gave one item for each link that is done.
func (r *frontierRig) want(runs []*model.Run, counts model.LinkCounts) {
	r.t.Helper()
	var items []string
	for _, run := range runs {
		items = append(items, r.Items(run)...)
	}
	slices.Sort(items)
	if total, distinct := len(items), len(slices.Compact(items)); total != distinct || total != int(counts.Done) {
		r.t.Errorf("%d items, %d of them distinct; want %d", total, distinct, counts.Done)
	}
	if frontiers, err := r.Store.Frontiers(r.t.Context()); err != nil || frontiers[0].LinkCounts != counts {
		r.t.Errorf("the frontier is %+v, %v; want %+v", frontiers, err, counts)
	}
}

func TestConsumersDrainAFrontierAndSetAsideABrokenLink(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		var broken atomic.Int32
		rig := fillFrontier(t, s, 50, func(path string) int {
			if path == "/p/7" {
				broken.Add(1)
				return http.StatusInternalServerError
			}
			return http.StatusOK
		})
		runs := rig.chain(rig.Run(fmt.Sprintf(frontierConsumer, "", "max_links: 20")))
		for _, run := range runs {
			if run.Errors > 0 {
				runs = append(runs, rig.Run(run.Definition, func(retry *model.Run) { retry.Kind, retry.ParentID = model.KindRetry, &run.ID }))
			}
		}
		rig.want(runs, model.LinkCounts{Done: 49, Failed: 1})
		if first := runs[0]; first.Pages+first.Errors != 20 || first.Reason != model.ReasonFinished || first.Complete || broken.Load() != model.MaxLinkAttempts {
			t.Errorf("the first run: %+v, reason %s; the broken link was tried %d times", first.Counters, first.Reason, broken.Load())
		}
		if item := rig.Items(runs[0])[0]; !strings.Contains(item, `"label":"label `) {
			t.Errorf("the item %s lacks its link's data", item)
		}
	})
}

func TestALimitOrAnInterruptionLosesNoFrontierLink(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		ctx, interrupt := context.WithCancel(t.Context())
		var served atomic.Int32
		rig := fillFrontier(t, s, 60, func(string) int {
			if served.Add(1) == 15 {
				interrupt()
			}
			return http.StatusOK
		})
		id := rig.Queue(fmt.Sprintf(frontierConsumer, "max_items: 25", "start_next_on: [max_items]")).ID
		if run := rig.Work(ctx, id); run.Reason != model.ReasonInterrupted {
			t.Fatalf("the run stopped with the reason %s", run.Reason)
		}
		rig.want(rig.chain(rig.Work(t.Context(), id)), model.LinkCounts{Done: 60})
	})
}

func TestConsumersWorkSideBySide(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		// No page is answered until more are asked for than one run may have in flight.
		var asked atomic.Int32
		both := make(chan struct{})
		rig := fillFrontier(t, s, 80, func(string) int {
			if asked.Add(1) == 5 {
				close(both)
			}
			<-both
			return http.StatusOK
		})
		source := fmt.Sprintf(frontierConsumer, "", "")
		other, done := crawltest.New(t, func(config *crawl.Config) { config.Store, config.Own = s, rig.Own }), make(chan *model.Run, 1)
		go func() {
			defer close(done)
			done <- other.Run(source)
		}()
		runs := []*model.Run{rig.Run(source), <-done}
		rig.want(runs, model.LinkCounts{Done: 80})
		if runs[0].Items == 0 || runs[1].Items == 0 {
			t.Errorf("the runs got %d and %d items", runs[0].Items, runs[1].Items)
		}
	})
}

func TestATestRunReadsTheFrontierWithoutChangingIt(t *testing.T) {
	rig := fillFrontier(t, storetest.Open(t), 30, func(string) int { return http.StatusOK })
	if run := rig.Run(fmt.Sprintf(frontierConsumer, "", ""), func(run *model.Run) { run.Kind = model.KindTest }); run.Items != 10 {
		t.Errorf("%d items: %s", run.Items, run.Message)
	}
	rig.want(nil, model.LinkCounts{Queued: 30})
}

func TestLinksHeldByAnAbandonedRunAreNotPassedOverInSilence(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	rig := fillFrontier(t, storetest.Open(t), 1, func(string) int {
		interrupt()
		return http.StatusOK
	})
	source := fmt.Sprintf(frontierConsumer, "", "")
	rig.Work(ctx, rig.Queue(source, func(run *model.Run) { run.Origin = model.FromCommandLine }).ID)
	if run := rig.Run(source); run.Status != model.Failed || !strings.Contains(run.Message, "--resume") {
		t.Errorf("the next run %s: %s", run.Status, run.Message)
	}
}

func TestAStoredPostIsSentByTheRunItself(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "<html><h1>%s</h1><a href=/next>", r.Method)
	}))
	defer site.Close()
	rig := crawltest.New(t)
	run := rig.Run(`
name: poster
start: [` + site.URL + `]
pages:
  - name: page
    follow: [{css: a, store: true, form: {q: x}}]
    items: [{fields: [{name: method, css: h1}]}]
frontier: {name: shop}`)
	if items := fmt.Sprint(rig.Items(run)); items != `[{"method":"GET"} {"method":"POST"}]` || run.Stored != 0 {
		t.Errorf("items %s, and %d links stored", items, run.Stored)
	}
}
