package endtoend

import (
	"database/sql"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"trawl.example/trawl/model/testkit"
)

// BenchmarkClusterScaling compares four workers with one, on hosts that take 100 ms to answer.
// It counts committed pages over ten seconds, in which each worker goes through several runs.
func BenchmarkClusterScaling(b *testing.B) {
	var one, four float64
	for b.Loop() {
		one, four = pagesPerSecond(b, 1), pagesPerSecond(b, 4)
	}
	b.ReportMetric(one, "pages/s-on-1")
	b.ReportMetric(four, "pages/s-on-4")
	b.ReportMetric(four/one, "times")
}

func pagesPerSecond(b *testing.B, count int) float64 {
	c, site := newCluster(b), openHosts(b, &hosts{pages: 600, latency: 100 * time.Millisecond})
	dashboard, workers := c.dashboard(), c.workers(count, 1)
	site.produce(dashboard)
	c.consume(dashboard, consumers{chains: count, concurrency: 16, linksEach: 500, batch: 1000})
	committed := func() (pages int64) {
		for _, run := range dashboard.runs("consumer") {
			pages += run.Pages
		}
		return pages
	}
	time.Sleep(2 * time.Second)
	before, began := committed(), time.Now()
	time.Sleep(10 * time.Second)
	rate := float64(committed()-before) / time.Since(began).Seconds()
	for _, p := range append(workers, dashboard.process) {
		p.kill()
	}
	return rate
}

// BenchmarkClusterCost gives what one page of 100 kB costs a worker and PostgreSQL, from storing
// its link in the frontier to delivering its item. It needs Linux, for PostgreSQL's processor time.
func BenchmarkClusterCost(b *testing.B) {
	const block = `<div class="card"><a href="/catalogue/other" title="Another">Another product</a><p>Some <em>words</em> about it.</p></div>`
	for b.Loop() {
		c, site := newCluster(b), openHosts(b, &hosts{pages: 400, filler: strings.Repeat(block, 100_000/len(block))})
		c.dashboard().kill() // it has made the tables
		before := c.databaseCosts()
		dashboard, worker := c.dashboard(), c.workers(1, 2)[0]
		site.produce(dashboard)
		c.consume(dashboard, consumers{chains: 2, concurrency: 64, linksEach: 1000, batch: 1000})
		for len(dashboard.active()) > 0 {
			time.Sleep(time.Second)
		}
		dashboard.kill()
		worker.signal(syscall.SIGTERM)
		worker.wantExit(0)
		pages, used := float64(site.total()), worker.cmd.ProcessState
		b.ReportMetric(float64((used.UserTime()+used.SystemTime()).Microseconds())/pages, "worker-µs/page")
		for unit, after := range c.databaseCosts() {
			b.ReportMetric((after-before[unit])/pages, unit+"/page")
		}
	}
}

var costQueries = map[string]string{
	"rows-written": "SELECT tup_inserted + tup_updated + tup_deleted FROM pg_stat_database WHERE datname = current_database()",
	"commits":      "SELECT CAST(CAST(pg_current_xact_id() AS text) AS bigint)",
	"WAL-bytes":    "SELECT pg_current_wal_insert_lsn() - '0/0'",
	"stored-bytes": "SELECT pg_database_size(current_database())",
}

// databaseCosts waits for the other sessions to end, for only then are their costs counted.
func (c *cluster) databaseCosts() map[string]float64 {
	db, err := sql.Open("pgx", c.database)
	testkit.Must(c.tb, err)
	defer db.Close()
	ask := func(query string) (answer float64) {
		testkit.Must(c.tb, db.QueryRowContext(c.tb.Context(), query).Scan(&answer))
		return answer
	}
	eventually(c.tb, "the sessions end", func() bool {
		return ask("SELECT COUNT(*) FROM pg_stat_activity WHERE backend_type = 'client backend'") == 1
	})
	costs := map[string]float64{}
	for unit, query := range costQueries {
		costs[unit] = ask(query)
	}
	costs["postgres-µs"] = childrenMicroseconds(c.tb, int(ask(`SELECT CAST(split_part(pg_read_file('postmaster.pid'), E'\n', 1) AS int)`)))
	return costs
}

// childrenMicroseconds is the processor time of a process's children that have exited.
func childrenMicroseconds(tb testing.TB, pid int) (total float64) {
	const userField, systemField, microsecondsPerTick = 15, 16, 10_000
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	testkit.Must(tb, err)
	for _, field := range strings.Fields(string(stat))[userField : systemField+1] {
		ticks, err := strconv.ParseFloat(field, 64)
		testkit.Must(tb, err)
		total += ticks * microsecondsPerTick
	}
	return total
}
