package endtoend

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"trawl.example/trawl/exporter/storage/storagetest"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store/storetest"
)

// cluster is an empty PostgreSQL database and a bucket. Its machines share nothing else.
type cluster struct {
	tb       testing.TB
	postgres *storetest.PostgresServer
	database string
	bucket   storagetest.Server
}

func newCluster(tb testing.TB) *cluster {
	binary(tb)
	c := &cluster{tb: tb, postgres: storetest.StartPostgres(tb), bucket: storagetest.S3(tb)}
	c.database = c.postgres.Database(tb)
	return c
}

func (c *cluster) env() []string {
	return []string{"TRAWL_DATABASE=" + c.database, "TRAWL_STORAGE=" + c.bucket.URI("own")}
}

// dashboard starts a server that leaves all runs to the workers.
func (c *cluster) dashboard() *server { return newMachine(c.tb, c.env()...).serve("--max-runs", "0") }

func (c *cluster) workers(count, runsEach int) (workers []*process) {
	for range count {
		workers = append(workers, newMachine(c.tb, c.env()...).start("worker", "--max-runs", fmt.Sprint(runsEach)))
	}
	return workers
}

// has reports whether the process is at work on the run.
func (p *process) has(run model.Run) bool {
	return run.Status == model.Running && strings.Contains(run.Worker, fmt.Sprintf("-%d-", p.cmd.Process.Pid))
}

const hostCount = 50

// hosts is one site on many loopback addresses. The front page of each links to its other pages.
type hosts struct {
	urls    []string
	pages   int
	latency time.Duration
	// filler makes a page as large as a real one.
	filler string
	served atomic.Int64
}

func openHosts(tb testing.TB, h *hosts) *hosts {
	site := &http.Server{Handler: h, ReadHeaderTimeout: patience}
	tb.Cleanup(func() { site.Close() })
	for i := range hostCount {
		listener, err := net.Listen("tcp", fmt.Sprintf("127.0.1.%d:0", i+1))
		if err != nil {
			tb.Skipf("this system has no further loopback addresses: %v", err)
		}
		h.urls = append(h.urls, "http://"+listener.Addr().String()+"/")
		go func() { _ = site.Serve(listener) }() // it ends with Close
	}
	return h
}

func (h *hosts) total() int64 { return int64(hostCount * h.pages) }

func (h *hosts) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/html")
	switch r.URL.Path {
	case "/robots.txt":
		http.NotFound(w, r)
	case "/":
		for n := range h.pages {
			fmt.Fprintf(w, `<a href="/catalogue/products/%d">more</a>`, n)
		}
	default:
		time.Sleep(h.latency)
		fmt.Fprintf(w, "<h1>%s%s</h1><b>%d.99</b>%s", r.Host, r.URL.Path, h.served.Add(1), h.filler)
	}
}

const producerSpider = `name: producer
start: [%s]
pages: [{name: front, follow: [{css: a, store: true}]}]
frontier: {name: hosts, slots: 16}
`

const consumerSpider = `name: consumer
crawl: {concurrency: %d, per_host: %[1]d}
pages:
  - name: product
    items: [{fields: [{name: id, css: h1}, {name: price, css: b, type: number}, {name: url, expr: page.url}]}]
frontier: {name: hosts, consume: all, max_links: %d, start_next: true}
feeds: [{uri: "%s", batch: {items: %d}}]
`

// produce puts every page of the hosts in the frontier.
func (h *hosts) produce(s *server) {
	s.tb.Helper()
	run := s.await(s.launch("producer", fmt.Sprintf(producerSpider, strings.Join(h.urls, ", "))), ended)
	if wantStatus(s.tb, run, model.Succeeded, model.ReasonFinished); run.Stored != h.total() {
		s.tb.Fatalf("the producer stored %d links of %d", run.Stored, h.total())
	}
}

// consumers are chains of runs that read the frontier side by side.
type consumers struct{ chains, concurrency, linksEach, batch int }

func (c *cluster) consume(s *server, plan consumers) {
	for range plan.chains {
		s.launch("consumer", fmt.Sprintf(consumerSpider, plan.concurrency, plan.linksEach, c.bucket.URI("out/%(run)s-%(batch_id)d.jsonl"), plan.batch))
	}
}

func (s *server) active() []model.Run {
	return decode[[]model.Run](s.tb, s.call("GET /runs?status=active", ""))
}
