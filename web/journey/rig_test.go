// Package journey_test uses a whole server as its users do, where a result depends on many parts.
package journey_test

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"trawl.example/trawl/jobs"
	"trawl.example/trawl/jobs/jobstest"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/testkit"
	"trawl.example/trawl/web"
	"trawl.example/trawl/web/webtest"
)

// rig is a server under a path prefix, with an admin's token.
type rig struct {
	*webtest.Server
	t      *testing.T
	api    *webtest.Client
	folder string
}

func newRig(t *testing.T, change ...func(*jobs.Settings)) *rig {
	t.Parallel()
	r := &rig{t: t}
	service := jobstest.Start(t, append(change, func(s *jobs.Settings) { r.folder = s.Folder })...)
	r.Server = webtest.Serve(t, web.Config{Service: service, Prefix: "/trawl"})
	r.api = r.bearer(model.RoleAdmin)
	return r
}

func (r *rig) bearer(role model.Role) *webtest.Client {
	client := r.Stranger()
	client.Header.Set("Authorization", "Bearer "+r.Token(role))
	return client
}

// try calls the API. A route is a method and a path.
func (r *rig) try(route, body string) webtest.Reply {
	r.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	return r.api.Send(method, "/api/v1"+path, "application/json", body)
}

// call is try for what must succeed.
func (r *rig) call(route, body string) string {
	r.t.Helper()
	reply := r.try(route, body)
	if reply.Status/100 != 2 {
		r.t.Fatalf("%s answered %d: %s", route, reply.Status, reply.Body)
	}
	return reply.Body
}

func (r *rig) get(format string, args ...any) string {
	r.t.Helper()
	return r.call("GET "+fmt.Sprintf(format, args...), "")
}

// start queues a run, with a body of choices.
func (r *rig) start(spider, choices string) int64 {
	r.t.Helper()
	var run model.Run
	testkit.Must(r.t, json.Unmarshal([]byte(r.call("POST /spiders/"+spider+"/runs", choices)), &run))
	return run.ID
}

func (r *rig) ends(id int64, status model.Status) *model.Run {
	r.t.Helper()
	run := jobstest.Wait(r.t, r.Service, id)
	if run.Status != status {
		r.t.Fatalf("run %d is %s, want %s: %s", id, run.Status, status, run.Message)
	}
	return run
}

// run saves a definition, unless it is empty, and runs it to its end.
func (r *rig) run(spider, source string, status model.Status) *model.Run {
	r.t.Helper()
	if source != "" {
		r.call("PUT /spiders/"+spider, source)
	}
	return r.ends(r.start(spider, "{}"), status)
}

func (r *rig) items(run *model.Run) string {
	r.t.Helper()
	return strings.Join(strings.Fields(r.get("/runs/%d/items", run.ID)), " ")
}

// site is a loopback server that remembers its requests.
type site struct {
	*httptest.Server
	mu   sync.Mutex
	seen []string
}

func serve(t *testing.T, address string, handle http.HandlerFunc) *site {
	s := &site{}
	listener, err := net.Listen("tcp", address+":0")
	if err != nil {
		t.Skipf("this machine has no loopback address %s: %v", address, err)
	}
	s.Server = &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/robots.txt" {
			http.NotFound(w, r)
			return
		}
		dump, _ := httputil.DumpRequest(r, true)
		s.mu.Lock()
		s.seen = append(s.seen, string(dump))
		s.mu.Unlock()
		handle(w, r)
	})}}
	s.Start()
	t.Cleanup(s.Close)
	return s
}

func (s *site) requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.seen)
}

func (s *site) heard() string { return strings.Join(s.requests(), "\n") }

// counting serves a list of the numbers from 1 to count.
func counting(t *testing.T, count *atomic.Int64) *site {
	return serve(t, "127.0.0.1", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<html><ul>")
		for n := range count.Load() {
			fmt.Fprintf(w, "<li>%d</li>", n+1)
		}
	})
}

func upTo(n int64) *atomic.Int64 {
	count := new(atomic.Int64)
	count.Store(n)
	return count
}

// listSpider reads a counting site.
func listSpider(url string, more ...string) string {
	return fmt.Sprintf("start: [%q]\npages: [{name: list, items: [{each: {css: li}, fields: [{name: n, css: li, type: integer}]}]}]\n%s\n", url, strings.Join(more, "\n"))
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in %.1500s", part, text)
		}
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
