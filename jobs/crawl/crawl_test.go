package crawl_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"trawl.example/trawl/jobs/crawl/crawltest"
	"trawl.example/trawl/model"
)

func TestEachPageIsFetchedOnce(t *testing.T) {
	rig, s := crawltest.New(t), newSite(t).tree(200, nil)
	run := rig.Run(s.spider("/n/1"))
	wantEnd(t, run, model.Succeeded, model.ReasonFinished)
	wantItems(t, rig, run, numbered(200)...)
	if !run.Complete || run.Pages != 200 || run.Pending != 0 || len(s.requests()) != 200 || len(run.Batches) != 1 || run.Batches[0].Items != 200 {
		t.Errorf("%d requests for %+v", len(s.requests()), run)
	}
}

func TestStatusSaysWhatBecameOfThePages(t *testing.T) {
	for name, c := range map[string]struct {
		page, status     int
		crawl            string
		want             model.Status
		reason, explains string
	}{
		"a page fails":              {3, 500, "", model.Partial, "finished", "500 Internal Server Error"},
		"a page is forbidden":       {3, 403, "", model.Partial, "finished", "403 Forbidden"},
		"a page with links is gone": {3, 410, "", model.Succeeded, "finished", "/n/3 answered 410"},
		"the site is down":          {1, 502, "", model.Failed, "unreachable", "502 Bad Gateway"},
		"the start page is gone":    {1, 404, "", model.Failed, "empty", "/n/1 answered 404"},
		"nothing matches":           {1, 200, "", model.Failed, "empty", "allow_empty"},
		"nothing may be found":      {1, 404, "allow_empty: true", model.Succeeded, "finished", "/n/1 answered 404"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t).tree(5, func(w http.ResponseWriter, _ *http.Request, n int) bool {
				if n == c.page {
					w.WriteHeader(c.status)
				}
				return n == c.page
			})
			run := crawltest.New(t).Run(s.spider("/n/1", "crawl: {retries: 0, "+c.crawl+"}"))
			wantEnd(t, run, c.want, c.reason)
			if run.Complete || !strings.Contains(run.Message+run.Incomplete, c.explains) {
				t.Errorf("complete %v: %s %s", run.Complete, run.Message, run.Incomplete)
			}
		})
	}
}

func TestLimitsAreExact(t *testing.T) {
	for limit, c := range map[string]struct {
		reason string
		items  int64
	}{
		"max_pages: 7":  {"max_pages", 7},
		"max_pages: 31": {"finished", 31},
		"max_items: 9":  {"max_items", 9},
		"max_items: 31": {"finished", 31},
		"max_depth: 0":  {"max_depth", 1},
		"max_depth: 2":  {"max_depth", 7},
		"max_depth: 4":  {"finished", 31},
	} {
		t.Run(limit, func(t *testing.T) {
			t.Parallel()
			s := newSite(t).tree(31, nil)
			run := crawltest.New(t).Run(s.spider("/n/1", "crawl: {per_host: 8, "+limit+"}"))
			wantEnd(t, run, model.Succeeded, c.reason)
			overshot := c.reason != "max_items" && int64(len(s.requests())) != c.items
			if run.Items != c.items || overshot || run.Complete != (c.reason == "finished") {
				t.Errorf("%d items from %d requests, complete %v", run.Items, len(s.requests()), run.Complete)
			}
		})
	}
}

func TestMaxDurationEndsAStalledCrawl(t *testing.T) {
	s := newSite(t).tree(3, func(_ http.ResponseWriter, r *http.Request, _ int) bool {
		<-r.Context().Done()
		return true
	})
	run := crawltest.New(t).Run(s.spider("/n/1", "crawl: {max_duration: 300ms, timeout: 10m}"))
	wantEnd(t, run, model.Failed, model.ReasonUnreachable)
}

func TestATestRunReadsTenPages(t *testing.T) {
	s := newSite(t).tree(50, nil)
	run := crawltest.New(t).Run(s.spider("/n/1"), func(run *model.Run) { run.Kind = model.KindTest })
	if run.Pages != 10 || run.Complete {
		t.Errorf("%d pages, complete %v", run.Pages, run.Complete)
	}
}

func TestLowerPriorityGoesFirst(t *testing.T) {
	s := newSite(t)
	s.page("/", `<h1>x</h1>`)
	s.page("/start", `<a class="late" href="/c"></a><a href="/b1"></a><a class="soon" href="/a"></a><a href="/b2"></a>`)
	crawltest.New(t).Run(strings.Replace(s.spider("/start", "crawl: {per_host: 1}"), "{css: a}",
		"{css: a.late, priority: 5}, {css: a.soon, priority: -1}, {css: a}", 1))
	if want := []string{"/start", "/a", "/b1", "/b2", "/c"}; !slices.Equal(s.requests(), want) {
		t.Errorf("asked for %v, want %v", s.requests(), want)
	}
}

func TestLinksThatRedirectToOnePageGiveItsItemsOnce(t *testing.T) {
	rig, s := crawltest.New(t), newSite(t)
	s.page("/start", `<a href="/old1"></a><a href="/old2"></a><a href="/old3"></a><a href="/two?b=1&a=2"></a><a href="/two?a=2&b=1"></a>`)
	s.Handle("/old1", http.RedirectHandler("/one", http.StatusFound))
	s.Handle("/old2", http.RedirectHandler("/one", http.StatusMovedPermanently))
	s.Handle("/old3", http.RedirectHandler("/two?b=1&a=2", http.StatusFound))
	s.page("/one", `<h1>1</h1><a href="/one"></a>`)
	s.page("/two", `<h1>2</h1>`)
	run := rig.Run(s.spider("/start"))
	wantEnd(t, run, model.Succeeded, model.ReasonFinished)
	wantItems(t, rig, run, numbered(2)...)
}

func TestOtherSitesAndBarredPagesAreLeftAlone(t *testing.T) {
	rig, s := crawltest.New(t), newSite(t)
	s.page("/robots.txt", "User-agent: *\nDisallow: /private")
	s.page("/start", fmt.Sprintf(`<h1>1</h1><a href="/private"></a><a href="%s/other"></a><a href="mailto:a@b.test"></a>`,
		strings.Replace(s.url, "127.0.0.1", "localhost", 1)))
	run := rig.Run(s.spider("/start"))
	wantEnd(t, run, model.Succeeded, model.ReasonFinished)
	if len(s.requests()) != 1 || run.Barred != 1 || run.Offsite != 1 || run.Complete {
		t.Errorf("asked for %v: %+v", s.requests(), run)
	}
}

func TestARetryRunFetchesOnlyWhatWasLost(t *testing.T) {
	var mended atomic.Bool
	rig := crawltest.New(t)
	s := newSite(t).tree(7, func(w http.ResponseWriter, _ *http.Request, n int) bool {
		broken := n == 3 && !mended.Load()
		if broken {
			w.WriteHeader(http.StatusInternalServerError)
		}
		return broken
	})
	first := rig.Run(s.spider("/n/1"))
	if first.Errors != 1 || first.Retries != 2 {
		t.Fatalf("%+v", first.Counters)
	}
	mended.Store(true)
	before := len(s.requests())
	retry := rig.Run(s.spider("/n/1"), func(run *model.Run) { run.Kind, run.ParentID = model.KindRetry, &first.ID })
	wantEnd(t, retry, model.Succeeded, model.ReasonFinished)
	wantSame(t, "requests", s.requests()[before:], []string{"/n/3", "/n/6", "/n/7"})
	if retry.Complete {
		t.Error("a retry is complete")
	}
}

func TestAHostNeverHasMoreThanItsShareInFlight(t *testing.T) {
	var inFlight, crowded atomic.Int64
	s := newSite(t).tree(200, func(http.ResponseWriter, *http.Request, int) bool {
		defer inFlight.Add(-1)
		if inFlight.Add(1) > 4 {
			crowded.Add(1)
		}
		time.Sleep(time.Millisecond)
		return false
	})
	rig := crawltest.New(t)
	wantItems(t, rig, rig.Run(s.spider("/n/1", "crawl: {per_host: 4}")), numbered(200)...)
	if crowded.Load() > 0 {
		t.Errorf("%d requests came while four were in flight", crowded.Load())
	}
}

func TestAPagesTimeLeavesOutItsWaitForTheHost(t *testing.T) {
	rig := crawltest.New(t)
	began := time.Now()
	run := rig.Run(newSite(t).tree(7, nil).spider("/n/1", "crawl: {per_host: 4, delay: 100ms}"))
	elapsed, took := time.Since(began), time.Duration(0)
	for visit, err := range rig.Store.Visits(t.Context(), run.ID, 0) {
		if err != nil || visit.Took <= 0 {
			t.Fatal(visit, err)
		}
		took += visit.Took
	}
	// Several wait at once, so with their waits they would add up to more than the run.
	if took >= elapsed {
		t.Errorf("the pages took %s of %s", took, elapsed)
	}
}

func TestASlowHostHoldsUpNoOther(t *testing.T) {
	fastDone := make(chan struct{})
	slow := newSite(t).tree(1000, func(_ http.ResponseWriter, r *http.Request, _ int) bool {
		select {
		case <-fastDone:
		case <-r.Context().Done():
		}
		return true
	})
	var served atomic.Int64
	fast := newSite(t).tree(40, func(http.ResponseWriter, *http.Request, int) bool {
		if served.Add(1) == 40 {
			close(fastDone)
		}
		return false
	})
	run := crawltest.New(t).Run(strings.Replace(fast.spider("/n/1", "crawl: {concurrency: 3}"), "start: [", `start: ["`+slow.url+`/n/[1-20]", `, 1))
	wantEnd(t, run, model.Succeeded, model.ReasonFinished)
	if run.Items != 40 || run.Retries != 0 {
		t.Errorf("%+v", run.Counters)
	}
}
