package editor_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/PuerkitoBio/goquery"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
	"trawl.example/trawl/model/testkit"
	"trawl.example/trawl/web/demo"
	"trawl.example/trawl/web/webtest"
)

// mostClicks is what a newcomer is promised, from a URL to a scheduled, validated CSV.
const mostClicks = 12

func (u *user) downloadFirstFile() []map[string]string {
	u.t.Helper()
	link := `document.querySelector('#files a[aria-label^="Download "]')`
	u.Wait(link)
	u.clicks++
	_, file := u.Download(webtest.Eval[string](u.Browser, link+".ariaLabel"))
	return rowsOf(u.t, file)
}

// finish schedules the spider in the editor, runs it, and gives its CSV.
func (u *user) finish(server *webtest.Server) []map[string]string {
	u.t.Helper()
	u.click("Schedules")
	u.click("Every day")
	u.WaitText(".timing", "At 06:00, every day")
	u.expect(`document.querySelectorAll(".timing time").length`, 5)
	u.press("Save and run")
	u.WaitText("main .badge", "Succeeded")
	rows := u.downloadFirstFile()

	runs, err := server.Service.Store.Runs(u.t.Context(), store.RunQuery{Limit: 1, Full: true})
	if err != nil || !runs[0].Report.Passed || !strings.Contains(runs[0].Definition, "{use: validate, required: [") {
		u.t.Fatalf("the run was not validated (%v): %+v", err, runs)
	}
	firings, err := server.Service.Upcoming(u.t.Context(), 10)
	if err != nil || !slices.ContainsFunc(firings, func(f model.Firing) bool { return f.Spider == runs[0].Spider }) {
		u.t.Fatalf("the spider is not scheduled (%v): %v", err, firings)
	}
	if u.t.Logf("%d clicks", u.clicks); u.clicks > mostClicks {
		u.t.Errorf("it took %d clicks", u.clicks)
	}
	return rows
}

func TestFromAURLToAScheduledCSVOnTheShop(t *testing.T) {
	t.Parallel()
	server, shop := webtest.Start(t), demo.New()
	u := signIn(t, server)
	u.build(serve(t, shop) + "/shop/")
	u.WaitText("#items-head", "12 items and 1 link")
	u.expect(lit("row"), 12)
	u.Check("builder")

	u.click("Get details from it")
	u.pick(".tags li:last-child")
	u.expect(lit("focus"), 2)
	u.expect(framed+`.querySelector("img").decode().then(() => "loaded")`, "loaded")
	rows := u.finish(server)

	if len(rows) != len(shop.Products()) {
		t.Fatalf("%d rows, want %d", len(rows), len(shop.Products()))
	}
	for _, product := range shop.Products() {
		code := fmt.Sprintf("FH-%04d", product.ID)
		row := rows[max(0, slices.IndexFunc(rows, func(row map[string]string) bool { return row["stock_code"] == code }))]
		price, _ := strconv.ParseFloat(row["price"], 64)
		if row["title"] != product.Title || int(price*100+0.5) != product.Cents || !strings.Contains(row["tags"], product.Finish) ||
			!strings.HasPrefix(row["rating"], fmt.Sprintf("%.1f", product.Rating)) {
			t.Fatalf("%+v came out as %v", product, row)
		}
	}
}

// savedPage serves a page as UTF-8, without anything that would be loaded from its site.
func savedPage(t *testing.T, name string) string {
	file, err := os.Open(filepath.Join(testkit.Shared(t, "pages"), name+".html"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	page, err := goquery.NewDocumentFromReader(file)
	if err != nil {
		t.Fatal(err)
	}
	page.Find("link, base, script, noscript, style, img, iframe, svg, meta").Remove()
	page.Find("[style]").RemoveAttr("style")
	text, err := page.Html()
	if err != nil {
		t.Fatal(err)
	}
	return serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/meetings" {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = io.WriteString(w, text)
	})) + "/meetings"
}

// The expected rows are model-labelled.
func TestFromAURLToAScheduledCSVOnSavedPages(t *testing.T) {
	t.Parallel()
	testkit.Shared(t, "pages")
	server := webtest.Start(t)
	u := signIn(t, server)
	for _, page := range []struct {
		name, pick string
		rows       int
		// One row must have all these values.
		holds []string
	}{
		{"il_elections_agenda", "[id$=gvAgenda] th a", 12, []string{"Date", "2019-07-01", "10:30 a.m.", "Springfield"}},
		{"chi_board_elections", "h1", 7, []string{"2023-11-28", "Regular Board Meeting - November 28, 2023"}},
		{"cook_hospitals", `td[data-title="Documents"] a`, 51, []string{"2019-01-25T09:00:00Z", "Agenda"}},
	} {
		u.clicks = 0
		u.build(savedPage(t, page.name))
		u.pick(page.pick)
		rows := u.finish(server)
		found := slices.ContainsFunc(rows, func(row map[string]string) bool {
			return !slices.ContainsFunc(page.holds, func(want string) bool { return !hasValue(row, want) })
		})
		if len(rows) != page.rows || !found {
			t.Errorf("%s gave %d rows, want %d with one that holds %q: %v", page.name, len(rows), page.rows, page.holds, rows[0])
		}
	}
}

func hasValue(row map[string]string, want string) bool {
	for _, value := range row {
		if value == want {
			return true
		}
	}
	return false
}

func TestABatchCanBeDownloadedWhileTheRunGoesOn(t *testing.T) {
	t.Parallel()
	server, shop, gate := webtest.Start(t), demo.New(), make(chan struct{})
	site := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("page") == "4" {
			<-gate
		}
		shop.ServeHTTP(w, r)
	}))
	open := sync.OnceFunc(func() { close(gate) })
	t.Cleanup(open)

	u := signIn(t, server)
	u.build(site + "/shop/")
	u.click("Feeds")
	u.fill("feeds[0].batch.items", "25")
	u.press("Save and run")
	rows := u.downloadFirstFile()
	u.WaitText("main .badge", "Running")
	if len(rows) != 25 {
		t.Fatalf("the batch has %d rows", len(rows))
	}
	for i, row := range rows {
		if product := shop.Products()[i]; row["title"] != product.Title || row["category"] != product.Category {
			t.Errorf("%+v came out as %v", product, row)
		}
	}
	open()
	u.WaitText("main .badge", "Succeeded")
	u.WaitText("#files", "5 files")
}
