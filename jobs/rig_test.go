package jobs_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"trawl.example/trawl/jobs"
	"trawl.example/trawl/jobs/jobstest"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
	"trawl.example/trawl/model/store/storetest"
)

const (
	sitePages = 6
	// gatePage is the page that a shut site keeps waiting.
	gatePage = 4
)

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

func failure[Value any](_ Value, err error) error { return err }

// ok unwraps a result that must not be an error, as in ok(f())(t).
func ok[Value any](value Value, err error) func(*testing.T) Value {
	return func(t *testing.T) Value {
		t.Helper()
		is(t, err, nil)
		return value
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

// site is a chain of pages with an item each.
type site struct {
	url    string
	shut   atomic.Bool
	broken atomic.Bool
	price  atomic.Int64
}

func newSite(t *testing.T) *site {
	s := &site{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n, err := strconv.Atoi(r.URL.Path[1:])
		for n == gatePage && s.shut.Load() && r.Context().Err() == nil {
			time.Sleep(5 * time.Millisecond)
		}
		switch {
		case err != nil:
			http.NotFound(w, r)
		case n == sitePages && s.broken.Load():
			http.Error(w, "broken", http.StatusBadRequest)
		default:
			fmt.Fprintf(w, `<html><h1>%d</h1><b>%d</b><a href="/%d">next</a>`, n, s.price.Load(), min(n+1, sitePages))
		}
	}))
	t.Cleanup(func() {
		s.shut.Store(false)
		server.Close()
	})
	s.url = server.URL
	return s
}

func shutSite(t *testing.T) *site {
	s := newSite(t)
	s.shut.Store(true)
	return s
}

func (s *site) spider(name, more string) []byte {
	return fmt.Appendf(nil, `name: %s
params: {shelf: a}
start: [%s/1]
pages:
  - name: page
    follow: [{css: a}]
    items: [{fields: [{name: n, css: h1}, {name: price, css: b}]}]
%s
`, name, s.url, more)
}

const batchesOfTwo = `feeds: [{uri: "%(name)s-%(run)s-%(batch_id)s.jsonl", batch: {items: 2}}]`

// rig is an installation on a clock that the test moves.
type rig struct {
	*jobs.Service
	t        *testing.T
	folder   string
	database string
	clock    *clock
}

type clock struct {
	mu  sync.Mutex
	now time.Time
}

func (c *clock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now
}

func (c *clock) set(now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.now = now
}

func (c *clock) pass(d time.Duration) { c.set(c.Now().Add(d)) }

func newRig(t *testing.T) *rig {
	return &rig{t: t, folder: t.TempDir(), clock: &clock{now: time.Now()}}
}

func onEachDatabase(t *testing.T, test func(t *testing.T, r *rig)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		test(t, newRig(t))
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		r := newRig(t)
		r.database = storetest.Postgres(t)
		test(t, r)
	})
}

func (r *rig) settings(s *jobs.Settings) {
	s.Folder, s.Database, s.Now = r.folder, r.database, r.clock.Now
}

// start gives a further process of the installation, and open one that is no worker.
func (r rig) start(change ...func(*jobs.Settings)) *rig {
	r.Service = jobstest.Start(r.t, append(change, r.settings)...)
	return &r
}

func (r rig) open() *rig {
	r.Service = jobstest.Open(r.t, r.settings)
	return &r
}

func (r *rig) save(source []byte) {
	r.t.Helper()
	is(r.t, failure(r.SaveSpider(r.t.Context(), jobs.Edit{Source: source, Base: store.AnyVersion})), nil)
}

func (r *rig) launch(spider string) int64 {
	r.t.Helper()
	return ok(r.StartRun(r.t.Context(), jobs.Launch{Spider: spider}))(r.t).ID
}

func (r *rig) runs(spider string) []model.Run {
	return ok(r.Store.Runs(r.t.Context(), store.RunQuery{Spider: spider}))(r.t)
}

func (r *rig) ends(id int64, status model.Status) *model.Run {
	r.t.Helper()
	run := jobstest.Wait(r.t, r.Service, id)
	if run.Status != status {
		r.t.Fatalf("run %d is %s, want %s: %s", id, run.Status, status, run.Message)
	}
	return run
}

func (r *rig) until(id int64, holds func(*model.Run) bool) *model.Run {
	r.t.Helper()
	return jobstest.Wait(r.t, r.Service, id, holds)
}

func atTheGate(run *model.Run) bool { return run.Status == model.Running && run.Items == gatePage-1 }

func says(text string) func(*model.Run) bool {
	return func(run *model.Run) bool { return strings.Contains(run.Message, text) }
}

// delivered checks that the files of a run hold the first n items, each once.
func (r *rig) delivered(id int64, n int) {
	r.t.Helper()
	var got, want strings.Builder
	for _, path := range ok(filepath.Glob(filepath.Join(r.folder, "exports", fmt.Sprintf("*-%d-*.jsonl", id))))(r.t) {
		got.Write(ok(os.ReadFile(path))(r.t))
	}
	for i := range n {
		fmt.Fprintf(&want, `{"n":"%d","price":"0"}`+"\n", i+1)
	}
	if got.String() != want.String() {
		r.t.Errorf("run %d delivered:\n%s", id, &got)
	}
}
