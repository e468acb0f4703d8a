package web_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/testkit"
	"trawl.example/trawl/web/webtest"
)

const (
	benchRuns    = 100_000
	benchSpiders = 200
	benchItems   = 1_000_000
	benchChanges = 200_000
	benchSlots   = 100_000
	benchRows    = 10_000
)

// BenchmarkPages loads the main pages beside a crawl at full speed, with 100,000 runs of 200 spiders and a
// run of a million items in 2,000 batches. Pages should take under 100 ms, and searches under a second.
func BenchmarkPages(b *testing.B) {
	server := webtest.Start(b)
	admin := server.Client(model.RoleAdmin)
	runLarge(b, server, benchItems, 0, "")
	copyRuns(b, server)
	live := fmt.Sprint("/runs/", crawlWithoutEnd(b, server))
	timePages(b, admin, [][2]string{
		{"overview", "/"}, {"spiders", "/spiders"}, {"spider", "/spiders/shop-0"}, {"history", "/spiders/shop-0/history"},
		{"delete", "/spiders/shop-0/delete"}, {"meetings", "/meetings"},
		{"runs", "/runs"}, {"old-runs", "/runs?before=500"}, {"active-runs", "/runs?status=active"},
		{"rare-runs", "/runs?spider=shop-0&status=paused"}, {"common-runs", "/runs?spider=large&status=succeeded"},
		{"live-run", live}, {"large-run", "/runs/1"}, {"last-items", "/runs/1?from=999950"}, {"item", "/runs/1/items/654321"},
		{"validation", "/runs/1?tab=validation"}, {"requests", "/runs/1?tab=requests"}, {"log", "/runs/1?tab=log"},
		{"batches", "/runs/1/batches"}, {"batch", "/batches/1500"}, {"schema", "/runs/1/schema"},
		{"storage", "/settings/storage"}, {"workers", "/settings/workers"},
		{"search-common", "/runs/1?q=lantern"}, {"search-last", "/runs/1?q=no.+999999"}, {"filter-none", "/runs/1?field=price&is=above&value=500"},
	})
}

// BenchmarkLongLists loads the lists of changes, frontiers and accounts, with 200,000 changes, a slot of
// a million links, a frontier of 100,000 slots, and 10,000 each of frontiers, sessions, users, tokens and secrets.
func BenchmarkLongLists(b *testing.B) {
	server := webtest.Start(b)
	admin := server.Client(model.RoleAdmin)
	changeEveryItem(b, server)
	fillFrontiers(b, server)
	copyAccounts(b, server, benchRows)
	timePages(b, admin, [][2]string{
		{"changes", "/runs/2?tab=changes"}, {"last-changes", "/runs/2?tab=changes&after=changed-ff" + strings.Repeat("0", 30)},
		{"no-changes", "/runs/2?tab=changes&kind=removed"},
		{"frontiers", "/frontiers"}, {"frontier", "/frontiers/deep"}, {"wide-frontier", "/frontiers/wide"},
		{"slot", "/frontiers/deep/slots/0"}, {"last-links", "/frontiers/deep/slots/0?after=0.999000"}, {"no-links", "/frontiers/deep/slots/0?state=failed"},
		{"account", "/settings"}, {"users", "/settings/users"}, {"tokens", "/settings/tokens"}, {"secrets", "/settings/secrets"},
	})
}

// timePages takes pairs of a name and a path.
func timePages(b *testing.B, admin *webtest.Client, pages [][2]string) {
	for _, page := range pages {
		b.Run(page[0], func(b *testing.B) {
			var slowest time.Duration
			var reply webtest.Reply
			for b.Loop() {
				began := time.Now()
				if reply = admin.Get(page[1]); reply.Status != http.StatusOK {
					b.Fatalf("status %d: %s", reply.Status, reply.Text("main"))
				}
				slowest = max(slowest, time.Since(began))
			}
			b.ReportMetric(float64(slowest.Microseconds())/1000, "slowest-ms")
			b.ReportMetric(float64(len(reply.Body))/1000, "kB")
		})
	}
}

// BenchmarkViewers gives a crawl's speed while its page is watched. Each turn is one second.
func BenchmarkViewers(b *testing.B) {
	server := webtest.Start(b)
	admin, id := server.Client(model.RoleAdmin), crawlWithoutEnd(b, server)
	pages := func() int64 {
		run, err := server.Service.Store.RunWithoutBatches(b.Context(), id)
		testkit.Must(b, err)
		return run.Pages
	}
	for _, viewers := range []int{0, 10, 0, 10} {
		b.Run(fmt.Sprint(viewers), func(b *testing.B) {
			ctx, leave := context.WithCancel(b.Context())
			var streams sync.WaitGroup
			for range viewers {
				stream := openStream(ctx, b, admin, fmt.Sprint(server.URL, "/runs/", id))
				streams.Go(func() { _, _ = io.Copy(io.Discard, stream) })
			}
			before := pages()
			for b.Loop() {
				time.Sleep(time.Second)
			}
			b.ReportMetric(float64(pages()-before)/b.Elapsed().Seconds(), "pages/s")
			leave()
			streams.Wait()
		})
	}
}

func openStream(ctx context.Context, tb testing.TB, client *webtest.Client, url string) io.Reader {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	testkit.Must(tb, err)
	request.Header.Set("Accept", "text/event-stream")
	response, err := client.HTTP.Do(request)
	testkit.Must(tb, err)
	tb.Cleanup(func() { response.Body.Close() })
	return response.Body
}
