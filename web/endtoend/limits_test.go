package endtoend

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"trawl.example/trawl/model"
)

// repeat serves a text as often as the query's n says, with each number in place of its #.
func repeat(before, text, after string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		each := strings.NewReplacer("SITE", "http://"+r.Host, "PART", r.FormValue("part")).Replace(text)
		count, _ := strconv.Atoi(r.FormValue("n"))
		fmt.Fprint(w, before)
		for i := range count {
			fmt.Fprint(w, strings.ReplaceAll(each, "#", strconv.Itoa(i)))
		}
		fmt.Fprint(w, after)
	}
}

func drip(w http.ResponseWriter, r *http.Request) {
	for r.Context().Err() == nil {
		fmt.Fprint(w, "x")
		_ = http.NewResponseController(w).Flush()
		time.Sleep(100 * time.Millisecond)
	}
}

// bomb unpacks to as much as its reader will take.
func bomb(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Encoding", "gzip")
	packed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
	for spaces, err := strings.Repeat(" ", 1<<20), error(nil); err == nil; {
		_, err = io.WriteString(packed, spaces)
	}
}

// openTraps serves the pages that crawlers come to grief on.
func openTraps(tb testing.TB) string {
	site := http.NewServeMux()
	for path, handler := range map[string]http.HandlerFunc{
		"/robots.txt": repeat("User-agent: *\nDisallow: /barred/", "", ""),
		"/rows":       repeat("<html>", "<div><h1>Row #</h1><p>with some more text in it</p></div>\n", ""),
		"/deep":       repeat("<html>", "<div>", ""),
		"/links":      repeat("<html><h1>Links</h1>", `<a href="/rows?n=1&id=#">x</a>`, ""),
		"/index":      repeat("<sitemapindex>", "<sitemap><loc>SITE/sitemap?n=50000&amp;part=#</loc></sitemap>", "</sitemapindex>"),
		"/sitemap":    repeat("<urlset><url><loc>/rows?n=1</loc></url>", "<url><loc>SITE/barred/PART/#</loc></url>", "</urlset>"),
		"/event":      repeat("BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:1\nDTSTART:20260101T100000\nRRULE:FREQ=DAILY\n", "", "END:VEVENT\nEND:VCALENDAR\n"),
		"/loop":       http.RedirectHandler("/loop", http.StatusFound).ServeHTTP,
		"/drip":       drip,
		"/bomb":       bomb,
		"/month/{n}": func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintf(w, `<html><h1>Month</h1><a href="%d">next</a>`, numberIn(r)+1)
		},
	} {
		site.Handle(path, handler)
	}
	server := httptest.NewServer(site)
	tb.Cleanup(server.Close)
	return server.URL
}

const (
	readsRows = "\npages: [{name: page, follow: [{css: a}], items: [{each: h1, fields: [{name: title, css: h1}]}]}]"
	runsParse = "\npages: [{name: page, parse: parse}]\nscript: |\n  def parse(page):\n    "
)

// ordeal is a spider without its name, and what its run must say.
type ordeal struct{ name, spider, says string }

func (o ordeal) source(site string) string {
	return "name: " + o.name + "\n" + strings.ReplaceAll(o.spider, "SITE", site)
}

var accidents = []ordeal{
	{"looping-script", `start: "SITE/rows?n=[1-50]"` + runsParse + "while True: pass", "look for a loop that never ends"},
	{"growing-list", `start: "SITE/rows?n=[1-50]"` + runsParse + "rows = [page.url]\n    while True: rows += rows", "MiB of memory"},
	{"redirect-loop", "start: SITE/loop" + readsRows, "more than 20 redirects"},
	{"dripping-server", "start: SITE/drip\ncrawl: {timeout: 3s, retries: 0, robots: false}" + readsRows, "within the timeout of 3s"},
	{"gzip-bomb", "start: SITE/bomb" + readsRows, "over 64MiB; raise crawl.max_body"},
	{"deep-page", "start: SITE/deep?n=100000" + readsRows, "nests more than 512"},
	{"huge-item", "start: SITE/rows" + runsParse + `emit({"text": "x" * 68000000})`, "the limit is 64MiB"},
	{"endless-links", "start: SITE/month/1\ncrawl: {max_pages: 1010}" + readsRows, "1,010 pages, up to the limit max_pages"},
	{"endless-event", "start: SITE/event" + runsParse + `emit({"last": ical(page.text)[-1].start})`, "Got 1 item"},
}

func TestAccidentsEndClearlyWhileAnotherRunCarriesOn(t *testing.T) {
	t.Parallel()
	m, traps, neighbour := newMachine(t), openTraps(t), openShop(t)
	trawl := m.serve("--max-runs", "3")
	neighbour.stalled.Store(true)
	beside := trawl.launch("neighbour", "name: neighbour\ncrawl: {timeout: 10m}\n"+
		fmt.Sprintf("start: '%s/product/[0-%d]'", neighbour.url, products-1)+"\npages: [{name: page, items: [{fields: [{name: url, expr: page.url}]}]}]")
	eventually(t, "the neighbour is half way", func() bool { return neighbour.waiting.Load() > 0 })

	for _, accident := range accidents {
		trawl.launch(accident.name, accident.source(traps))
	}
	for _, accident := range accidents {
		if run := trawl.await(trawl.runs(accident.name)[0].ID, ended); !strings.Contains(run.Message, accident.says) {
			t.Errorf("%s is %s, and says %q; want %q", accident.name, run.Status, run.Message, accident.says)
		}
	}
	if log := trawl.call(fmt.Sprintf("GET /runs/%d/log", trawl.runs("endless-links")[0].ID), ""); strings.Count(string(log), "crawl.max_depth") != 1 {
		t.Errorf("want one warning of links that never end, and the log holds %s", log)
	}

	neighbour.stalled.Store(false)
	run := trawl.await(beside, ended)
	if wantStatus(t, run, model.Succeeded, model.ReasonFinished); run.Items != products {
		t.Errorf("the run beside them has %d items, want %d", run.Items, products)
	}
}

func TestDefinitionsPastALimitAreRefused(t *testing.T) {
	t.Parallel()
	aliases := "params:\n  a0: &a0 [x, x, x, x, x, x, x, x, x, x]"
	for i := range 20 {
		aliases += fmt.Sprintf("\n  a%d: &a%[1]d [%s]", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 10))
	}
	m := newMachine(t)
	for _, o := range []ordeal{
		{"size", "description: " + strings.Repeat("x", 9<<20), "8MiB"},
		{"aliases", aliases, "counting each use of an alias"},
		{"nesting", "params: " + strings.Repeat("[", 100_000), "64"},
		{"range", `start: "https://shop.example/[1-9999]/[1-9999]"` + readsRows, "more than 10000000 URLs"},
	} {
		check := m.start("check", m.write("spider.yaml", o.source("")))
		check.wantExit(2)
		check.wantSaid(o.says)
	}
}

// BenchmarkOrdeals measures the accidents, and jobs that are large but within the limits.
func BenchmarkOrdeals(b *testing.B) {
	var starts strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&starts, "\n- {url: 'SITE/rows?n=1&id=%d', data: {id: %[1]d}}", i)
	}
	const stopsSoon = "\ncrawl: {max_pages: 10}" + readsRows
	traps := openTraps(b)
	for _, o := range append([]ordeal{
		{"page-of-60MB", "start: SITE/rows?n=1000000" + readsRows, "1,000,000 items"},
		{"64-pages-of-10MB", "start: SITE/rows?n=170000&id=[1-64]\ncrawl: {per_host: 64}\npages: [{name: page, items: [{fields: [{name: title, css: h1}]}]}]", "64 items"},
		{"64-gzip-bombs", "start: SITE/bomb?id=[1-64]\ncrawl: {per_host: 64}" + readsRows, "raise crawl.max_body"},
		{"million-links", "start: SITE/links?n=1000000" + stopsSoon, "10 pages"},
		{"20-sitemaps", "start: [{sitemap: 'SITE/index?n=20'}]\ncrawl: {allow_empty: true}" + readsRows, "succeeded"},
		{"40-sitemaps", "start: [{sitemap: 'SITE/index?n=40'}]\ncrawl: {allow_empty: true}" + readsRows, "succeeded"},
		{"50000-starts", "start:" + starts.String() + stopsSoon, "10 pages"},
	}, accidents...) {
		b.Run(o.name, func(b *testing.B) {
			for b.Loop() {
				m := newMachine(b)
				forgetOwnPeak(b)
				p := m.start("run", m.write("spider.yaml", o.source(traps)))
				p.wait()
				p.wantSaid(o.says)
				reportUsage(b, p)
			}
		})
	}
}

// forgetOwnPeak is needed because Linux starts a child's peak memory at its parent's.
func forgetOwnPeak(b *testing.B) {
	if runtime.GOOS == "linux" {
		debug.FreeOSMemory()
		if err := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0); err != nil {
			b.Fatal(err)
		}
	}
}

func reportUsage(b *testing.B, p *process) {
	state := p.cmd.ProcessState
	b.ReportMetric((state.UserTime() + state.SystemTime()).Seconds(), "CPU-s")
	// Only Linux counts in KiB.
	if runtime.GOOS == "linux" {
		b.ReportMetric(float64(state.SysUsage().(*syscall.Rusage).Maxrss)*1024/1e6, "peak-MB")
	}
}
