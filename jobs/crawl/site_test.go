package crawl_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"trawl.example/trawl/jobs/crawl/crawltest"
	"trawl.example/trawl/model"
)

// site is a loopback server that remembers what it was asked for.
type site struct {
	*http.ServeMux
	url string

	mu    sync.Mutex
	asked []string
}

func newSite(t *testing.T) *site {
	s := &site{ServeMux: http.NewServeMux()}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/robots.txt" {
			s.mu.Lock()
			s.asked = append(s.asked, r.RequestURI)
			s.mu.Unlock()
		}
		s.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *site) requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.asked)
}

func (s *site) page(pattern, body string) {
	s.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })
}

// tree serves /n/1 to /n/size, each with its number as its heading and links to two more.
// The hook may answer in a page's place.
func (s *site) tree(size int, hook func(w http.ResponseWriter, r *http.Request, n int) bool) *site {
	s.HandleFunc("/n/{n}", func(w http.ResponseWriter, r *http.Request) {
		n, _ := strconv.Atoi(r.PathValue("n"))
		if hook != nil && hook(w, r, n) {
			return
		}
		fmt.Fprintf(w, `<h1>%d</h1><a href="1">first</a>`, n)
		for child := 2 * n; child <= min(2*n+1, size); child++ {
			fmt.Fprintf(w, `<a href="%d#top">more</a>`, child)
		}
	})
	return s
}

// spider follows every link from the start path and takes every heading. More keys may follow it.
func (s *site) spider(start string, more ...string) string {
	return fmt.Sprintf(`name: test
start: ["%s%s"]
pages:
  - name: any
    follow: [{css: a}]
    items: [{each: {css: h1}, fields: [{name: n, css: h1}]}]
%s
`, s.url, start, strings.Join(more, "\n"))
}

func numbered(to int) (items []string) {
	for n := 1; n <= to; n++ {
		items = append(items, fmt.Sprintf(`{"n":"%d"}`, n))
	}
	return items
}

func wantSame(t *testing.T, what string, got, want []string) {
	t.Helper()
	if got, want = slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)); !slices.Equal(got, want) {
		t.Errorf("got %d %s, want %d:\n%.500s\n%.500s", len(got), what, len(want), strings.Join(got, " "), strings.Join(want, " "))
	}
}

func wantItems(t *testing.T, rig *crawltest.Rig, run *model.Run, want ...string) {
	t.Helper()
	wantSame(t, "items", rig.Items(run), want)
}

func wantEnd(t *testing.T, run *model.Run, status model.Status, reason string) {
	t.Helper()
	if run.Status != status || run.Reason != reason {
		t.Fatalf("the run is %s (%s), want %s (%s): %s", run.Status, run.Reason, status, reason, run.Message)
	}
}
