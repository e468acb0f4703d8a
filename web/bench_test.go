package web_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"trawl.example/trawl/jobs"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/testkit"
	"trawl.example/trawl/web/webtest"
)

const (
	benchRuns    = 100_000
	benchSpiders = 200
	benchItems   = 1_000_000
)

// BenchmarkPages loads the main pages beside a crawl at full speed, with 100,000 runs of 200 spiders and a
// run of a million items in 2,000 batches. Pages should take under 100 ms, and searches under a second.
func BenchmarkPages(b *testing.B) {
	server := webtest.Start(b)
	admin := server.Client(model.RoleAdmin)
	runAMillionItems(b, server)
	copyRuns(b, server)
	live := fmt.Sprint("/runs/", crawlWithoutEnd(b, server))
	for _, page := range [][2]string{
		{"overview", "/"}, {"spiders", "/spiders"}, {"spider", "/spiders/shop-0"}, {"history", "/spiders/shop-0/history"},
		{"delete", "/spiders/shop-0/delete"}, {"meetings", "/meetings"},
		{"runs", "/runs"}, {"old-runs", "/runs?before=500"}, {"active-runs", "/runs?status=active"},
		{"rare-runs", "/runs?spider=shop-0&status=paused"}, {"common-runs", "/runs?spider=large&status=succeeded"},
		{"live-run", live}, {"large-run", "/runs/1"}, {"last-items", "/runs/1?from=999950"}, {"item", "/runs/1/items/654321"},
		{"validation", "/runs/1?tab=validation"}, {"requests", "/runs/1?tab=requests"}, {"log", "/runs/1?tab=log"},
		{"batches", "/runs/1/batches"}, {"batch", "/batches/1500"}, {"schema", "/runs/1/schema"},
		{"storage", "/settings/storage"}, {"workers", "/settings/workers"},
		{"search-common", "/runs/1?q=lantern"}, {"search-last", "/runs/1?q=no.+999999"}, {"filter-none", "/runs/1?field=price&is=above&value=500"},
	} {
		b.Run(page[0], func(b *testing.B) {
			var slowest time.Duration
			for b.Loop() {
				began := time.Now()
				if reply := admin.Get(page[1]); reply.Status != http.StatusOK {
					b.Fatalf("status %d: %s", reply.Status, reply.Text("main"))
				}
				slowest = max(slowest, time.Since(began))
			}
			b.ReportMetric(float64(slowest.Microseconds())/1000, "slowest-ms")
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

func runAMillionItems(b *testing.B, server *webtest.Server) {
	const perAnswer = 1000
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.ParseInt(r.URL.Query().Get("p"), 10, 64)
		rows := make([]string, perAnswer)
		for i := range rows {
			n := (page-1)*perAnswer + int64(i)
			rows[i] = fmt.Sprintf(`{"title":%q,"price":%d.5,"url":"https://shop.example/product/%d","tags":["home","outdoor"],"stock":%d}`, title(n), n%90, n, n%40)
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"rows":[%s]}`, strings.Join(rows, ","))
	}))
	defer api.Close()
	server.Save(fmt.Sprintf(`{name: large, start: ["%s/?p=[1-%d]"], crawl: {robots: false},
  pages: [{name: api, items: [{each: {json: rows}}]}], feeds: [{format: jsonl, batch: {items: 500}}]}`, api.URL, benchItems/perAnswer))
	if run := server.Run("large"); run.Items != benchItems {
		b.Fatalf("the large run has %d items: %s", run.Items, run.Message)
	}
}

// copyRuns repeats the row of one real run. Half of the copies belong to one spider.
func copyRuns(b *testing.B, server *webtest.Server) {
	shop := newShop(b, 3)
	for i := range benchSpiders {
		server.Save(shop.spider(fmt.Sprint("shop-", i), withDiff))
	}
	first, db := server.Run("shop-0"), server.Service.Store.Writer()
	var columns string
	testkit.Must(b, db.QueryRow(`SELECT group_concat(name) FROM pragma_table_info('runs') WHERE name NOT IN ('id', 'spider')`).Scan(&columns))
	_, err := db.Exec(`WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < ?)
		INSERT INTO runs (spider, `+columns+`) SELECT 'shop-' || ((n % 2) * (n / 2 % ?)), `+columns+` FROM copies, runs WHERE id = ?`,
		benchRuns, benchSpiders, first.ID)
	testkit.Must(b, err)
	_, err = db.Exec(`INSERT INTO feed_stats (run_id, feed, accepted, rejected, errors, first_error, settled)
		SELECT id, 'items', items, 0, 0, '', '{}' FROM runs WHERE id > ?`, first.ID)
	testkit.Must(b, err)
	loss, err := server.Service.SpiderLoss(b.Context(), "shop-0")
	if testkit.Must(b, err); loss.Runs < benchRuns/2 {
		b.Fatalf("the busiest spider has only %d runs", loss.Runs)
	}
}

func crawlWithoutEnd(b *testing.B, server *webtest.Server) int64 {
	server.Save(newShop(b, 1<<40).spider("endless", `feeds: [{format: jsonl, batch: {items: 10000}}]`))
	run, err := server.Service.StartRun(b.Context(), jobs.Launch{Spider: "endless"})
	testkit.Must(b, err)
	return run.ID
}
