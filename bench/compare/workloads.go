package main

import (
	"fmt"
	"strings"
	"time"
)

// workload is a site, and the same crawl of it for each program.
type workload struct {
	name string
	// site holds the site's flags. With layouts, the saved pages frame its content.
	site    string
	layouts bool
	// spider names the Trawl definition, and extra is appended to it.
	spider, extra string
	// peer is the crawl's name for Colly and Scrapy, or empty where they are not run.
	peer  string
	hosts int
	// limit is the least time that the site's latency allows.
	limit time.Duration
	// dashboard starts the run in a server, with viewers.
	dashboard bool
	// optional workloads run only when named.
	optional bool
}

const (
	cheapAsCSV = `feeds: [{uri: out.csv.gz, filter: {where: "item.price < 500"}}]`

	validateAndDiff = `pipeline:
  items:
    - use: validate
      schema:
        type: object
        required: [sku, title, price, stock, description, tags]
        properties:
          sku: {type: string, pattern: '^SKU-\d+$'}
          title: {type: string, minLength: 1}
          price: {type: number, minimum: 0}
          stock: {type: integer}
          description: {type: string}
          tags: {type: array, items: {type: string}}
    - {use: diff, key: [sku]}`
)

var workloads = []workload{
	{name: "layouts", site: "-items 3000", layouts: true, spider: "shop", peer: "shop"},
	{name: "small", site: "-items 20000 -page-kb 2", spider: "shop", peer: "shop"},
	{name: "api", site: "-items 200000", spider: "api", peer: "api"},
	{name: "slow", site: "-items 200 -hosts 50 -latency 100ms -page-kb 10", spider: "shop", peer: "shop", hosts: 50, limit: 10600 * time.Millisecond},
	{name: "long", site: "-items 200000 -page-kb 1", spider: "shop", peer: "shop"},
	{name: "longer", site: "-items 2000000 -page-kb 1", spider: "shop", optional: true},
	{name: "start", site: "-items 1", spider: "api", peer: "api"},
	{name: "faults", site: "-items 3000 -flaky 20", layouts: true, spider: "shop"},
	{name: "generated", site: "-items 3000 -seed 7", spider: "shop", peer: "shop"},
	{name: "tags", site: "-items 3000", spider: "tags", peer: "tags"},
	{name: "xpath", site: "-items 3000", layouts: true, spider: "xpath", peer: "xpath"},
	{name: "script", site: "-items 3000", layouts: true, spider: "script", peer: "shop"},
	{name: "links", site: "-items 3000", spider: "links", peer: "links"},
	{name: "csv", site: "-items 3000", layouts: true, spider: "shop", extra: cheapAsCSV, peer: "csv"},
	{name: "diff", site: "-items 3000", layouts: true, spider: "shop", extra: validateAndDiff, peer: "shop"},
	{name: "dashboard", site: "-items 3000", layouts: true, spider: "shop", peer: "shop", dashboard: true},
}

func (w workload) perHost() int {
	if w.hosts > 1 {
		return 2
	}
	return 16
}

func (w workload) output() string {
	if w.peer == "csv" {
		return "out.csv.gz"
	}
	return "out.jsonl"
}

func (w workload) startURLs(site string) []string {
	if w.spider == "api" {
		return []string{site + "/api/items?page=1"}
	}
	var urls []string
	for host := range max(w.hosts, 1) {
		urls = append(urls, strings.Replace(site, "127.0.0.1", fmt.Sprint("127.0.0.", host+1), 1)+"/shop/page/1.html")
	}
	return urls
}

// definition points the spider's text at the site.
func (w workload) definition(text, site string) string {
	text = strings.Replace(text, "http://127.0.0.1:8000", site, 1)
	if w.hosts > 1 {
		text = strings.Replace(text, "%(site)s/shop/page/1.html", strings.Join(w.startURLs(site), `", "`), 1)
		text = strings.Replace(text, "per_host: 16", fmt.Sprintf("per_host: %d, concurrency: %d", w.perHost(), w.perHost()*w.hosts), 1)
	}
	return text + w.extra + "\n"
}
