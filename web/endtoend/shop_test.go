package endtoend

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"trawl.example/trawl/exporter/storage/storagetest"
)

const (
	products    = 200
	perList     = 20
	shopLatency = 15 * time.Millisecond
)

// shop is a site whose every edition drops ten products, adds ten, and changes some prices.
type shop struct {
	url      string
	edition  atomic.Int64
	requests atomic.Int64
	// read counts the editions whose last product has been asked for.
	read atomic.Int64
	// While stalled, the second half of the products gets no answer. waiting counts those requests.
	stalled atomic.Bool
	waiting atomic.Int64
}

func openShop(tb testing.TB) *shop {
	s, pages := &shop{}, http.NewServeMux()
	pages.HandleFunc("/list/{n}", s.list)
	pages.HandleFunc("/product/{n}", s.product)
	pages.HandleFunc("/moved/{n}", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "/product/"+r.PathValue("n"), http.StatusMovedPermanently)
	})
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		time.Sleep(shopLatency)
		w.Header().Set("Content-Type", "text/html")
		pages.ServeHTTP(w, r)
	}))
	tb.Cleanup(func() {
		s.stalled.Store(false)
		site.Close()
	})
	s.url = site.URL
	return s
}

func firstProduct(edition int64) int64 { return 10 * edition }

func sells(edition, id int64) bool {
	return edition >= 0 && id >= firstProduct(edition) && id < firstProduct(edition)+products
}

func price(edition, id int64) int64 {
	if id%7 == 0 {
		return 100*id + edition
	}
	return 100 * id
}

func numberIn(r *http.Request) int64 {
	n, _ := strconv.ParseInt(r.PathValue("n"), 10, 64)
	return n
}

// list links to some products twice, once through a redirect.
func (s *shop) list(w http.ResponseWriter, r *http.Request) {
	page := numberIn(r)
	for i := range int64(perList) {
		id := firstProduct(s.edition.Load()) + page*perList + i
		if fmt.Fprintf(w, `<a class="product" href="/product/%d">buy</a>`, id); i%10 == 0 {
			fmt.Fprintf(w, `<a class="product" href="/moved/%d">buy</a>`, id)
		}
	}
	if (page+1)*perList < products {
		fmt.Fprintf(w, `<a class="next" href="/list/%d">next</a>`, page+1)
	}
}

// product shows its neighbour too, so only the unique stage keeps products from coming twice.
func (s *shop) product(w http.ResponseWriter, r *http.Request) {
	edition, shown := s.edition.Load(), numberIn(r)
	if shown >= firstProduct(edition)+products/2 {
		s.stall(r)
	}
	if !sells(edition, shown+1) {
		s.read.Store(edition + 1)
	}
	for _, id := range []int64{shown, shown + 1} {
		if sells(edition, id) {
			fmt.Fprintf(w, `<div><h1>p%d</h1><b>%d</b></div>`, id, price(edition, id))
		}
	}
}

func (s *shop) readToEnd() bool { return s.read.Load() > s.edition.Load() }

func (s *shop) stall(r *http.Request) {
	if !s.stalled.Load() {
		return
	}
	s.waiting.Add(1)
	defer s.waiting.Add(-1)
	for s.stalled.Load() && r.Context().Err() == nil {
		time.Sleep(5 * time.Millisecond)
	}
}

// expected gives each item of a complete run, as its price and its change, by its id.
func (s *shop) expected() map[string]string {
	now := s.edition.Load()
	want := map[string]string{"total": fmt.Sprint(products, " unchanged")}
	if now == 0 {
		want["total"] = fmt.Sprint(products, " new")
	}
	for id := range firstProduct(now) + products {
		switch name := fmt.Sprint("p", id); {
		case !sells(now, id) && sells(now-1, id):
			want[name] = fmt.Sprint(price(now-1, id), " removed")
		case !sells(now, id):
		case !sells(now-1, id):
			want[name] = fmt.Sprint(price(now, id), " new")
		case price(now, id) != price(now-1, id):
			want[name] = fmt.Sprint(price(now, id), " changed")
		default:
			want[name] = fmt.Sprint(price(now, id), " unchanged")
		}
	}
	return want
}

// The spider has every format, trigger, plugin and kind of stage that keeps state.
const shopSpider = `name: shop
start: [SITE/list/0]
crawl: {per_host: 4, timeout: 5m}
pages:
  - name: list
    follow: [{css: a.product, page: product}, {css: a.next}]
  - name: product
    items: [{each: {css: div}, fields: [{name: id, css: h1}, {name: price, css: b, type: integer}]}]
script: |
  def begin(state):
      state["count"] = 0
  def number(items, state):
      for item in items:
          state["count"] += 1
          item["n"] = state["count"]
      return items
  def total(state):
      return [{"id": "total", "price": state["count"]}]
  def untouched(text, options):
      return text
pipeline:
  items:
    - {use: unique, key: [id]}
    - {use: script, initialise: begin, process: number, finalise: total}
    - {use: diff, key: [id], ignore: [n]}
    - {use: validate, required: [id, price]}
feeds:
  - {name: counted, uri: "out/%(run)s/%(feed)s-%(batch_id)d.jsonl", batch: {items: 17}}
  - {name: sized, uri: "out/%(run)s/%(feed)s-%(batch_id)d.csv.gz", batch: {size: 900}, FIELDS}
  - {name: timed, uri: "out/%(run)s/%(feed)s-%(batch_time)s.xml.bz2", batch: {duration: 80ms}, FIELDS}
  - {name: valid, uri: "out/%(run)s/%(feed)s-%(batch_id)d.xlsx", batch: {items: 90}, deliver: valid, FIELDS}
  - {name: latest, uri: latest.csv, overwrite: true, FIELDS}
  - {name: kept, format: jsonl, batch: {items: 70}, postprocess: [{use: script, process: untouched}, {use: lzma, preset: 0}]}
`

const bucketFeeds = `  - {name: asked, uri: "ASKED", batch: {when: "batch.items >= 23"}}
  - {name: columns, uri: "COLUMNS", batch: {items: 60}, FIELDS}
`

// inBucket gives the extension of each feed that goes to S3.
var inBucket = map[string]string{"asked": ".json.zst", "columns": ".parquet"}

// spider has feeds to the bucket too, if there is one.
func (s *shop) spider(bucket *storagetest.Server) string {
	source, words := shopSpider, []string{"SITE", s.url, "FIELDS", "fields: [id, price, n, _change]"}
	if bucket != nil {
		source += bucketFeeds
		for feed, extension := range inBucket {
			words = append(words, strings.ToUpper(feed), bucket.URI("out/%(run)s/%(feed)s-%(batch_id)d"+extension))
		}
	}
	return strings.NewReplacer(words...).Replace(source)
}
