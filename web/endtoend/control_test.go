package endtoend

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"trawl.example/trawl/model"
)

// awaitStall waits until the crawl can go no further, with each of its requests in flight.
func (s *shop) awaitStall(tb testing.TB) {
	tb.Helper()
	eventually(tb, "the crawl stalls", func() bool { return s.waiting.Load() == 4 })
}

func (s *shop) awaitHangUp(tb testing.TB) {
	tb.Helper()
	eventually(tb, "the requests in flight are dropped", func() bool { return s.waiting.Load() == 0 })
}

// wantNoRepeats checks that a run which checkpointed as it stopped fetched hardly a page twice.
func (s *shop) wantNoRepeats(tb testing.TB) {
	tb.Helper()
	const lists, redirects, slack = products / perList, 2 * products / 10, 20
	if got := s.requests.Load(); got > products+lists+redirects+slack {
		tb.Errorf("the shop got %d requests for %d products", got, products)
	}
}

func TestASignalCheckpointsTheCommand(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		m, s := newMachine(t), openShop(t)
		s.stalled.Store(true)
		p := m.start("run", m.write("shop.yaml", s.spider(nil)), "--json")
		s.awaitStall(t)
		p.signal(signal)
		p.wantExit(1)
		p.wantSaid("trawl run shop.yaml --resume")
		wantStatus(t, decode[model.Run](t, []byte(p.stdout.String())), model.Queued, model.ReasonInterrupted)

		s.stalled.Store(false)
		newAudit(m, s, m.work, nil).wantComplete(m.outcome(m.start("run", "shop.yaml", "--json", "--resume"), 1))
		s.wantNoRepeats(t)
	}
}

func TestASignalCheckpointsTheServer(t *testing.T) {
	t.Parallel()
	m, s := newMachine(t), openShop(t)
	s.stalled.Store(true)
	trawl := m.serve()
	id := trawl.launch("shop", s.spider(nil))
	s.awaitStall(t)
	trawl.signal(syscall.SIGTERM)
	trawl.wantExit(0)

	s.stalled.Store(false)
	newAudit(m, s, m.exports(), nil).wantComplete(m.serve().await(id, ended))
	s.wantNoRepeats(t)
}

func TestAPausedRunStaysPausedThroughAKill(t *testing.T) {
	t.Parallel()
	m, s := newMachine(t), openShop(t)
	s.stalled.Store(true)
	trawl := m.serve()
	id := trawl.launch("shop", s.spider(nil))
	s.awaitStall(t)
	trawl.order(id, "pause")
	paused := trawl.await(id, func(run model.Run) bool { return run.Status == model.Paused })
	s.awaitHangUp(t)
	s.stalled.Store(false)
	trawl.kill()

	trawl = m.serve()
	if run := trawl.run(id); run.Status != model.Paused || run.Counters != paused.Counters {
		t.Fatalf("the run went from %+v to %+v", paused, run)
	}
	trawl.order(id, "resume")
	newAudit(m, s, m.exports(), nil).wantComplete(trawl.await(id, ended))
	s.wantNoRepeats(t)
}

func TestACancelledRunDeliversWhatItHas(t *testing.T) {
	t.Parallel()
	m, s := newMachine(t), openShop(t)
	s.stalled.Store(true)
	trawl := m.serve()
	id := trawl.launch("shop", s.spider(nil))
	s.awaitStall(t)
	trawl.order(id, "cancel")
	s.awaitHangUp(t)
	run := trawl.await(id, ended)
	wantStatus(t, run, model.Cancelled, model.ReasonCancelled)
	a := newAudit(m, s, m.exports(), nil)
	feeds := a.delivered(run)
	if items := a.once("counted", feeds["counted"]); len(items) < products/4 || int64(len(items)) != run.Items || feeds["valid"] != nil {
		t.Errorf("of %d items, %d were delivered, and %d to the feed that waits for success", run.Items, len(items), len(feeds["valid"]))
	}
}

// stuckSpiders are each busy until a limit stops them, which would cost the page as an error.
var stuckSpiders = map[string]string{
	"download": `pages: [{name: any, items: [{fields: [{name: file, css: a, type: file}]}]}]`,
	"parse":    `pages: [{name: any, parse: parse}]`,
	"stage": `pages: [{name: any, items: [{fields: [{name: link, css: a}]}]}]
pipeline: {items: [{use: script, process: process, on_error: skip}]}`,
}

const stuckSpider = `name: stuck
start: ["%s/page", "%[1]s/endless"]
crawl: {timeout: 5m}
%s
script: |
  def spin():
      text = "a" * 100000
      for _ in range(10000000):
          text.upper()
  def parse(page):
      spin()
  def process(items, state):
      spin()
`

// cancelStuck starts a stuck run, and gives the function that cancels it and waits until its requests have stopped.
func cancelStuck(tb testing.TB, trawl *server, keys string) (id int64, cancel func()) {
	var open, served atomic.Int64
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/page" || r.URL.Path == "/robots.txt" {
			w.Header().Set("Content-Type", "text/html")
			fmt.Fprint(w, `<a href="/endless.bin">file</a>`)
			served.Add(1)
			return
		}
		open.Add(1)
		defer open.Add(-1)
		_ = http.NewResponseController(w).Flush() // a client that has gone ends the wait below
		<-r.Context().Done()
	}))
	tb.Cleanup(func() {
		site.CloseClientConnections()
		site.Close()
	})
	id = trawl.launch("stuck", fmt.Sprintf(stuckSpider, site.URL, keys))
	eventually(tb, "the run is stuck", func() bool { return served.Load() == 2 && open.Load() > 0 })
	return id, func() {
		trawl.order(id, "cancel")
		eventually(tb, "the requests stop", func() bool { return open.Load() == 0 })
	}
}

func TestCancelCutsScriptsAndDownloadsShort(t *testing.T) {
	t.Parallel()
	trawl := newMachine(t).serve()
	for name, keys := range stuckSpiders {
		id, cancel := cancelStuck(t, trawl, keys)
		cancel()
		run := trawl.await(id, ended)
		wantStatus(t, run, model.Cancelled, model.ReasonCancelled)
		if run.Visits() != 0 || run.Items != 0 {
			t.Errorf("%s: the page ran to its end: %+v", name, run.Counters)
		}
	}
}

// BenchmarkCancel times from the order until the requests have stopped and the run has ended.
func BenchmarkCancel(b *testing.B) {
	for name, keys := range stuckSpiders {
		b.Run(name, func(b *testing.B) {
			trawl := newMachine(b).serve()
			for b.Loop() {
				b.StopTimer()
				id, cancel := cancelStuck(b, trawl, keys)
				b.StartTimer()
				cancel()
				trawl.await(id, ended)
			}
		})
	}
}

// BenchmarkRestart times from starting a server that was killed until its run fetches again.
func BenchmarkRestart(b *testing.B) {
	for b.Loop() {
		b.StopTimer()
		m, s := newMachine(b), openShop(b)
		s.stalled.Store(true)
		trawl := m.serve()
		trawl.launch("shop", s.spider(nil))
		s.awaitStall(b)
		trawl.kill()
		s.awaitHangUp(b)
		before := s.requests.Load()
		b.StartTimer()
		m.serve()
		eventually(b, "the run resumes", func() bool { return s.requests.Load() > before })
	}
}

func TestTheCommandLineSharesAFolderWithAServer(t *testing.T) {
	t.Parallel()
	m, s := newMachine(t), openShop(t)
	trawl, a := m.serve(), newAudit(m, s, m.work, nil)
	s.stalled.Store(true)
	p := m.start("run", m.write("shop.yaml", s.spider(nil)))
	s.awaitStall(t)
	trawl.await(1, hasItems)
	second := m.start("run", "shop.yaml", "--resume")
	second.wantExit(2)
	second.wantSaid("still going in another process")

	p.kill()
	wantStatus(t, trawl.await(1, func(run model.Run) bool { return run.Status != model.Running }), model.Queued, model.ReasonInterrupted)
	s.stalled.Store(false)
	m.run("run", "shop.yaml", "--resume")
	run := trawl.run(1)
	a.wantComplete(run)
	rowsOf(t, run.Batches[0], trawl.download(run.Batches[0]))
	if adopted := filesIn(t, filepath.Join(m.exports(), "out")); len(adopted) > 0 {
		t.Errorf("the server delivered %d files of a run that is not its own", len(adopted))
	}
}

func TestAResumeWithoutItsSecretCostsNothing(t *testing.T) {
	t.Parallel()
	m, s := newMachine(t, "TRAWL_SECRET_SHOP=polite"), openShop(t)
	s.stalled.Store(true)
	source := strings.Replace(s.spider(nil), "crawl: {", `crawl: {headers: {X-Key: "%(secret.SHOP)s"}, `, 1)
	p := m.start("run", m.write("keyed.yaml", source))
	s.awaitStall(t)
	p.signal(syscall.SIGINT)
	p.wantExit(1)
	s.stalled.Store(false)

	newShell := *m
	newShell.env = nil
	p = newShell.start("run", "keyed.yaml", "--resume")
	p.wantExit(1)
	p.wantSaid("TRAWL_SECRET_SHOP")
	newAudit(m, s, m.work, nil).wantComplete(m.outcome(m.start("run", "keyed.yaml", "--json", "--resume"), 1))
}
