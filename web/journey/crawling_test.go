package journey_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"trawl.example/trawl/jobs/jobstest"
	"trawl.example/trawl/model"
)

func TestACachedCrawlGetsOnly304sAndThenRunsOffline(t *testing.T) {
	r := newRig(t)
	var whole atomic.Int64
	site := serve(t, "127.0.0.1", func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("ETag", `"1"`); r.Header.Get("If-None-Match") == `"1"` {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		whole.Add(1)
		fmt.Fprintf(w, "<html><h1>new</h1><li>%s</li>", r.URL.Path[1:])
	})
	source := listSpider(site.URL+"/[1-5]", "crawl: {cache: true, concurrency: 1}")
	first, second := r.run("cached", source, model.Succeeded), r.run("cached", "", model.Succeeded)
	if whole.Load() != 5 || len(site.requests()) != 10 || first.Items != 5 || second.Items != 5 {
		t.Errorf("%d of %d answers were whole, with the items %s", whole.Load(), len(site.requests()), r.items(second))
	}
	r.call("PUT /spiders/cached", strings.Replace(source, "fields: [", `fields: [{name: h, xpath: "//h1"}, `, 1))
	editor := r.Client(model.RoleEditor)
	contains(t, editor.Get("/spiders/cached").Body, "offline")
	editor.Follow(editor.Post("/spiders/cached/run", "mode", "offline"))
	contains(t, r.items(r.ends(3, model.Succeeded)), `{"h":"new","n":5}`)
	if len(site.requests()) != 10 {
		t.Error("the offline run used the network")
	}
}

func TestTwoRunsShareAHostsLimit(t *testing.T) {
	r := newRig(t)
	var now, over atomic.Int64
	open := make(chan struct{})
	site := serve(t, "127.0.0.1", func(w http.ResponseWriter, _ *http.Request) {
		if now.Add(1) > 2 {
			over.Add(1)
		}
		<-open
		time.Sleep(5 * time.Millisecond)
		now.Add(-1)
		fmt.Fprint(w, "<html><li>1</li>")
	})
	r.call("PUT /spiders/a", listSpider(site.URL+"/[1-40]"))
	r.call("PUT /spiders/b", listSpider(site.URL+"/[1-40]"))
	runs := []int64{r.start("a", "{}"), r.start("b", "{}")}
	for _, id := range runs {
		jobstest.Wait(t, r.Service, id, func(run *model.Run) bool { return run.Status == model.Running })
	}
	close(open)
	if a, b := r.ends(runs[0], model.Succeeded), r.ends(runs[1], model.Succeeded); a.Items+b.Items != 80 || over.Load() > 0 {
		t.Errorf("%d items, and %d requests over the limit", a.Items+b.Items, over.Load())
	}
}

func TestOneRateLimitingHostAmongFiftyHoldsUpNoOther(t *testing.T) {
	r := newRig(t)
	var served atomic.Int64
	var starts []string
	for host := range 50 {
		starts = append(starts, serve(t, "127.0.0.1", func(w http.ResponseWriter, _ *http.Request) {
			// The first host relents only once all the others are done.
			if host == 0 && served.Load() < 49*10 {
				w.Header().Set("Retry-After", "1")
				w.WriteHeader(http.StatusTooManyRequests)
				return
			}
			served.Add(1)
			fmt.Fprint(w, "<html><li>1</li>")
		}).URL+"/[1-10]")
	}
	source := strings.Replace(listSpider("ALL", "crawl: {concurrency: 8, retries: 20}"), "ALL", strings.Join(starts, `", "`), 1)
	if run := r.run("many", source, model.Succeeded); run.Items != 500 || run.Retries == 0 {
		t.Errorf("%d items after %d retries", run.Items, run.Retries)
	}
}

func TestNumbersKeepTheirDigitsThroughExpressionsAndScripts(t *testing.T) {
	r := newRig(t)
	site := serve(t, "127.0.0.1", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"price": 19.90, "long": 0.12345678901234567890123, "id": 12345678901234567890123, "inner": "[1.500]"}`)
	})
	run := r.run("digits", site.fill(`
start: [SITE]
script: |
  def parse(page):
      emit({"e": page.json()["long"], "f": json.decode(page.json("inner"))[0], "g": parse_number("$0.98765432109876543210987")})
  def move(items, state):
      return [{name + "2": value for name, value in item.items()} for item in items]
pages:
  - name: p
    parse: parse
    items:
      - fields:
          - {name: price, json: price, hidden: true}
          - {name: a, expr: item.price}
          - {name: b, json: long, expr: "[value]"}
          - {name: c, expr: 'page.json("id")'}
          - {name: d, expr: item.price * 2}
pipeline: {items: [{use: script, process: move}]}
`), model.Succeeded)
	contains(t, r.items(run), `{"a2":19.90,"b2":[0.12345678901234567890123],"c2":12345678901234567890123,"d2":39.8}`, `{"e2":0.12345678901234567890123,"f2":1.500,"g2":0.98765432109876543210987}`)
}
