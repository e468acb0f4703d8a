package endtoend

import (
	"bufio"
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"trawl.example/trawl/exporter/exportertest"
	"trawl.example/trawl/exporter/storage"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/testkit"
)

func TestAClusterDeliversEveryItemOnceThroughItsFaults(t *testing.T) {
	t.Parallel()
	c, site := newCluster(t), openHosts(t, &hosts{pages: 40, latency: 150 * time.Millisecond})
	dashboard, workers := c.dashboard(), c.workers(3, 2)
	site.produce(dashboard)
	c.consume(dashboard, consumers{chains: 6, concurrency: 4, linksEach: 60, batch: 10})

	killed, frozen := workers[0], workers[1]
	eventually(t, "every worker is in the middle of a run", func() bool {
		runs := slices.DeleteFunc(dashboard.active(), func(run model.Run) bool { return run.Items < 10 || run.Items > 30 })
		return slices.ContainsFunc(runs, killed.has) && slices.ContainsFunc(runs, frozen.has)
	})
	frozen.signal(syscall.SIGSTOP)
	killed.kill()
	struck := time.Now()
	eventually(t, "their runs have moved", func() bool {
		return !slices.ContainsFunc(dashboard.active(), func(run model.Run) bool { return killed.has(run) || frozen.has(run) })
	})
	t.Logf("the runs moved in %s", time.Since(struck).Round(100*time.Millisecond))
	frozen.signal(syscall.SIGCONT)
	eventually(t, "the thawed worker takes a new run", func() bool {
		return slices.ContainsFunc(dashboard.active(), func(run model.Run) bool { return frozen.has(run) && hasItems(run) })
	})
	frozen.wantSaid("run stopped")

	c.postgres.Restart(t)
	dashboard.awaitDatabase()
	if len(dashboard.active()) == 0 {
		t.Fatal("the crawl was over before PostgreSQL restarted")
	}
	eventually(t, "the frontier is drained", func() bool { return len(dashboard.active()) == 0 })
	c.wantEveryPageOnce(dashboard.runs("consumer"), site)
	if counts := decode[[]model.FrontierSummary](t, dashboard.call("GET /frontiers", ""))[0].LinkCounts; counts != (model.LinkCounts{Done: site.total()}) {
		t.Errorf("the frontier has %+v", counts)
	}
}

// awaitDatabase waits until the server has replaced the connections that a restart broke.
func (s *server) awaitDatabase() {
	// The pool tests a connection before use only if it has been idle for a second.
	time.Sleep(time.Second)
	eventually(s.tb, "the server reaches its database", func() bool {
		status, _ := s.try("GET /runs?limit=1", "")
		return status == http.StatusOK
	})
}

func (c *cluster) wantEveryPageOnce(runs []model.Run, site *hosts) {
	c.tb.Helper()
	seen, delivered := map[string]bool{}, int64(0)
	for _, run := range runs {
		wantStatus(c.tb, run, model.Succeeded, model.ReasonFinished)
		for _, batch := range run.Batches {
			delivered += batch.Bytes
			for _, row := range rowsOf(c.tb, batch, c.bucket.Read(c.tb, "out/"+batch.Filename)) {
				if seen[row["id"]] {
					c.tb.Fatalf("%s came twice", row["id"])
				}
				seen[row["id"]] = true
			}
		}
	}
	if int64(len(seen)) != site.total() {
		c.tb.Errorf("%d of %d items arrived", len(seen), site.total())
	}
	if stored := c.usage("out"); stored != delivered {
		c.tb.Errorf("the bucket holds %d bytes, and the batches %d", stored, delivered)
	}
}

func (c *cluster) usage(folder string) int64 {
	files, err := storage.OpenOwn(c.tb.Context(), c.tb.TempDir(), c.bucket.URI(folder))
	testkit.Must(c.tb, err)
	defer files.Close()
	used, err := files.Usage(c.tb.Context(), "")
	testkit.Must(c.tb, err)
	return used
}

func TestTwoServersFireAScheduleOnce(t *testing.T) {
	t.Parallel()
	const period = time.Second
	c, site := newCluster(t), openHosts(t, &hosts{pages: 1})
	first, second := newMachine(t, c.env()...).serve(), newMachine(t, c.env()...).serve()
	saved := time.Now()
	first.call("PUT /spiders/ticking", fmt.Sprintf(`name: ticking
start: [%s]
pages: [{name: front, items: [{fields: [{name: link, css: a}]}]}]
schedules: [{every: %s, overlap: queue}]`, site.urls[0], period))
	eventually(t, "the schedule has fired six times", func() bool { return len(second.runs("ticking")) >= 6 })
	if fired, due := len(first.runs("ticking")), int(time.Since(saved)/period)+1; fired > due {
		t.Errorf("%d runs for at most %d firings", fired, due)
	}
}

func TestAServerFollowsCancelsAndServesTheRunOfAnotherWorker(t *testing.T) {
	t.Parallel()
	c, s := newCluster(t), openShop(t)
	dashboard := c.dashboard()
	s.stalled.Store(true)
	id := dashboard.launch("shop", s.spider(nil))
	await := dashboard.follow(id)
	c.workers(1, 1)
	await(hasItems)
	s.awaitStall(t)
	dashboard.order(id, "cancel")
	s.awaitHangUp(t)
	run := await(ended)
	wantStatus(t, run, model.Cancelled, model.ReasonCancelled)
	if downloaded := len(dashboard.rows(run, "kept")); int64(downloaded) != run.Items {
		t.Errorf("downloaded %d of %d items", downloaded, run.Items)
	}
}

// rows downloads a feed's batches.
func (s *server) rows(run model.Run, feed string) (rows []exportertest.Row) {
	for _, batch := range run.Batches {
		if batch.Feed == feed {
			rows = append(rows, rowsOf(s.tb, batch, s.download(batch))...)
		}
	}
	return rows
}

// follow gives the function that reads a run's live updates until it has come to a point.
func (s *server) follow(id int64) (await func(point func(model.Run) bool) model.Run) {
	response := s.open(fmt.Sprintf("GET /runs/%d/events", id), "") //nolint:bodyclose // it closes with the test
	s.tb.Cleanup(func() { response.Body.Close() })
	lines := bufio.NewReader(response.Body)
	return func(point func(model.Run) bool) model.Run {
		for {
			line, err := lines.ReadString('\n')
			testkit.Must(s.tb, err)
			if data, ok := strings.CutPrefix(line, "data:"); ok {
				if run := decode[model.Run](s.tb, []byte(data)); point(run) {
					return run
				}
			}
		}
	}
}

func TestAMoveToPostgresKeepsBatchesAndResumesRuns(t *testing.T) {
	t.Parallel()
	c, m, s := newCluster(t), newMachine(t), openShop(t)
	alone := m.serve()
	before := alone.await(alone.launch("shop", s.spider(nil)), ended)
	newAudit(m, s, m.exports(), nil).wantComplete(before)
	files := map[int64][]byte{}
	for _, batch := range before.Batches {
		files[batch.ID] = alone.download(batch)
	}
	s.stalled.Store(true)
	unfinished := alone.launch("shop", s.spider(nil))
	s.awaitStall(t)
	alone.signal(syscall.SIGTERM)
	alone.wantExit(0)
	s.stalled.Store(false)

	m.run("move", "--database", c.database, "--storage", c.bucket.URI("own"))
	elsewhere := newMachine(t, c.env()...)
	elsewhere.token = m.token
	moved := elsewhere.serve()
	after := moved.run(before.ID)
	if after.Counters != before.Counters || len(after.Batches) != len(files) {
		t.Fatalf("the run went from %+v to %+v", before, after)
	}
	for _, batch := range after.Batches {
		if !bytes.Equal(moved.download(batch), files[batch.ID]) {
			t.Errorf("batch %d has changed", batch.ID)
		}
	}
	run := moved.await(unfinished, ended)
	wantStatus(t, run, model.Succeeded, model.ReasonFinished)
	newAudit(elsewhere, s, "", nil).wantEdition("kept", moved.rows(run, "kept"))
}
