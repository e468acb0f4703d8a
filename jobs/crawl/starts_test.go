package crawl_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"trawl.example/trawl/jobs/crawl"
	"trawl.example/trawl/jobs/crawl/crawltest"
	"trawl.example/trawl/model"
)

func TestRangesAndParamsInStartURLs(t *testing.T) {
	for start, want := range map[string]string{
		"/p?n=[1-3]":               "/p?n=1 /p?n=2 /p?n=3",
		"/p[008-010]":              "/p008 /p009 /p010",
		"/p?n=[0-25:10]":           "/p?n=0 /p?n=10 /p?n=20",
		"/[1-2]/[7-8]":             "/1/7 /1/8 /2/7 /2/8",
		"/p?n=[1-%(last)s]":        "/p?n=1 /p?n=2",
		"/p?q=%(query)s&x=a%20b":   "/p?q=a%26b%20%5B1-2%5D&x=a%20b",
		"/%(name)s?a[]=%(last)03d": "/test?a[]=002",
	} {
		t.Run(start, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.page("/", "<h1>x</h1>")
			crawltest.New(t).Run(s.spider(start, `params: {last: 2, query: "a&b [1-2]"}`))
			wantSame(t, "requests", s.requests(), strings.Fields(want))
		})
	}
}

func TestPostsDifferByTheirBodies(t *testing.T) {
	rig, s := crawltest.New(t), newSite(t)
	s.HandleFunc("POST /search", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "<h1>%s</h1>", strings.Trim(string(body), `{"n:=}`))
	})
	starts := strings.ReplaceAll(`start: [{url: U, form: {n: 1}}, {url: U, form: {n: 1}}, {url: U, json_body: {n: 2}}, `, "U", `"`+s.url+`/search"`)
	wantItems(t, rig, rig.Run(strings.Replace(s.spider("/gone"), "start: [", starts, 1)), numbered(2)...)
}

func TestSitemapIndexesLeadToTheMatchingPages(t *testing.T) {
	rig, s := crawltest.New(t), newSite(t)
	s.HandleFunc("/item/{n}", func(w http.ResponseWriter, r *http.Request) { fmt.Fprintf(w, "<h1>%s</h1>", r.PathValue("n")) })
	s.page("/index.xml", fmt.Sprintf(`<sitemapindex><sitemap><loc>%s/a.xml</loc></sitemap><sitemap><loc>%[1]s/b.xml</loc></sitemap></sitemapindex>`, s.url))
	s.page("/a.xml", fmt.Sprintf(`<urlset><url><loc> %s/item/1 </loc></url><url><loc>%[1]s/about</loc></url></urlset>`, s.url))
	s.page("/b.xml", fmt.Sprintf(`<urlset><url><loc>%s/item/2</loc></url><url><loc>%[1]s/item/1</loc></url></urlset>`, s.url))
	run := rig.Run(strings.Replace(s.spider("/index.xml", "crawl: {max_depth: 0}"), `["`+s.url+`/index.xml"]`, `[{sitemap: "`+s.url+`/index.xml", match: /item/}]`, 1))
	wantEnd(t, run, model.Succeeded, model.ReasonFinished)
	wantItems(t, rig, run, numbered(2)...)
	if len(s.requests()) != 5 {
		t.Errorf("asked for %v", s.requests())
	}
}

func TestCheckGivesEveryFaultWithItsLine(t *testing.T) {
	_, err := crawl.Check([]byte(`name: faulty
start:
  - example.test/no-scheme
  - "http://a.test/[9-1]"
  - "http://a.test/[1-9999]/[1-9999]"
  - {url: "http://a.test/%(sight)s", page: listng}
crawl: {per_hots: 2}
pages:
  - name: listing
    items:
      - fields:
          - {name: a, css: "h1["}
          - {name: b, expr: "1 +"}
pipeline: {items: [{use: uniq}]}
feeds: [{uri: out.jsonl, batch: {items: 5}}]
schedules: [{cron: "61 * * * *"}]
`))
	problems, _ := errors.AsType[model.Problems](err)
	var got []string
	for _, problem := range problems {
		got = append(got, fmt.Sprint(problem.Line, ":", problem.Path))
	}
	wantSame(t, "problems", got, strings.Fields(`3:start[0] 4:start[1] 5:start[2] 6:start[3] 6:start[3].page 7:crawl.per_hots
		12:pages[0].items[0].fields[0].css 13:pages[0].items[0].fields[1].expr 14:pipeline.items[0].use 15:feeds[0].uri 16:schedules[0].cron`))
}

func TestAValueThatCannotBeReadIsNotAlsoCalledMissing(t *testing.T) {
	_, err := crawl.Check([]byte("name: a\nstart: http://a.test/\npages: [{name: p, items: [{fields: [{name: a, css: h1}]}]}]\nschedules: [{every: soon}]"))
	if problems, _ := errors.AsType[model.Problems](err); len(problems) != 1 || problems[0].Path != "schedules[0].every" {
		t.Errorf("got %v", err)
	}
}
