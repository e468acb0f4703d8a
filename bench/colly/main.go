// Colly crawls the benchmark shop with the Colly library, written as a careful user of it would.
//
//	colly shop|api|tags|xpath|links|csv OUT PER_HOST START_URL...
package main

import (
	"bufio"
	"log"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"sync"

	"github.com/gocolly/colly/v2"
)

type product struct {
	SKU         string   `json:"sku"`
	Title       string   `json:"title"`
	Price       float64  `json:"price"`
	Stock       int      `json:"stock"`
	Description string   `json:"description"`
	Tags        []string `json:"tags"`
}

func main() {
	kind, starts := os.Args[1], os.Args[4:]
	perHost, err := strconv.Atoi(os.Args[3])
	check(err)
	file, err := os.Create(os.Args[2])
	check(err)
	out := bufio.NewWriterSize(file, 1<<16)
	write, finish := jsonLines(out)
	if kind == "csv" {
		write, finish = cheapAsCSV(out)
	}
	var mu sync.Mutex
	emit := func(p product) {
		mu.Lock()
		defer mu.Unlock()
		check(write(p))
	}

	collector := colly.NewCollector(colly.Async())
	collector.WithTransport(&http.Transport{MaxIdleConnsPerHost: perHost})
	for _, start := range starts {
		parsed, err := url.Parse(start)
		check(err)
		collector.AllowedDomains = append(collector.AllowedDomains, parsed.Hostname())
		check(collector.Limit(&colly.LimitRule{DomainGlob: parsed.Host, Parallelism: perHost}))
	}
	crawls[kind](collector, emit)
	for _, start := range starts {
		check(collector.Visit(start))
	}
	collector.Wait()
	check(finish())
	check(out.Flush())
	check(file.Close())
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
