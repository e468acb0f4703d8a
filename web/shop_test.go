package web_test

import (
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// markup is scraped text that must never become part of a page.
const markup = `<img src=x onerror=console.error(1)><script>console.error(2)</script>`

const perPage = 10

// shop is a site to crawl: a chain of listing pages, which a test can change or hold up.
type shop struct {
	URL   string
	pages atomic.Int64
	// sale changes the first product's price, and broken is a page that answers 500.
	sale   atomic.Bool
	broken atomic.Int64
	// open is the last page that answers at once. Later ones wait until it is raised.
	open atomic.Int64
}

func newShop(tb testing.TB, pages int64) *shop {
	s := &shop{}
	s.pages.Store(pages)
	s.open.Store(pages)
	mux := http.NewServeMux()
	mux.HandleFunc("/page/{n}", s.listing)
	server := httptest.NewServer(mux)
	tb.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL
	return s
}

func title(n int64) string {
	if n == 2 {
		return markup
	}
	kinds, colours := []string{"Enamel mug", "Canvas tote", "Wool blanket", "Brass lantern", "Oak board", "Linen apron", "Rope basket"}, []string{"navy", "moss", "rust"}
	return fmt.Sprintf("%s, %s, no. %d", kinds[n%7], colours[n%3], n)
}

func (s *shop) listing(w http.ResponseWriter, r *http.Request) {
	page, _ := strconv.ParseInt(r.PathValue("n"), 10, 64)
	for page > s.open.Load() && r.Context().Err() == nil {
		time.Sleep(10 * time.Millisecond)
	}
	if page == s.broken.Load() {
		http.Error(w, "broken", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html")
	for n := (page-1)*perPage + 1; n <= page*perPage; n++ {
		price := fmt.Sprintf("$%d.50", 5+n*7%60)
		if n == 1 && s.sale.Load() {
			price = "$1.25"
		} else if n%17 == 0 {
			price = "ask us"
		}
		fmt.Fprintf(w, `<article><h3><a href="/product/%d">%s</a></h3><p>%s</p></article>`, n, html.EscapeString(title(n)), price)
	}
	if page < s.pages.Load() {
		fmt.Fprintf(w, `<a class="next" href="/page/%d">Next</a>`, page+1)
	}
}

// spider gives a definition for the shop, with further top-level keys.
func (s *shop) spider(name string, more ...string) string {
	return fmt.Sprintf(`name: %s
description: Products and prices of a small shop
start: [%s/page/1]
crawl: {retries: 0, timeout: 5m, cache: true}
pages:
  - name: listing
    follow: [{css: a.next}]
    items:
      - type: product
        each: {css: article}
        fields:
          - {name: title, css: h3}
          - {name: price, css: p, type: number}
          - {name: url, css: a, type: url}
          - {name: badge, css: .badge}
%s
`, name, s.URL, strings.Join(more, "\n"))
}

const (
	inBatches = `feeds: [{name: products, format: jsonl, batch: {items: 20}}]`
	withDiff  = `pipeline: {items: [{use: unique, key: [url]}, {use: validate, required: [title]}, {use: diff, key: [url]}]}`
)
