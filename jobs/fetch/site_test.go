package fetch

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"trawl.example/trawl/model"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// site is a loopback server that notes what it is asked.
type site struct {
	*httptest.Server
	mu    sync.Mutex
	asked []asked
}

type asked struct {
	*http.Request
	body string
	at   time.Time
}

// pages maps paths to a handler, or to the HTML that is served. Other paths answer 404.
type pages map[string]any

func newSite(tb testing.TB, p pages) *site {
	s := unstartedSite(tb, p)
	s.Start()
	return s
}

func unstartedSite(tb testing.TB, p pages) *site {
	s := &site{}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		s.asked = append(s.asked, asked{r.Clone(context.Background()), string(body), time.Now()})
		s.mu.Unlock()
		switch page := p[r.URL.Path].(type) {
		case string:
			w.Header().Set("Content-Type", "text/html")
			_, _ = io.WriteString(w, page)
		case func(http.ResponseWriter, *http.Request):
			page(w, r)
		default:
			http.NotFound(w, r)
		}
	}))
	tb.Cleanup(s.Close)
	return s
}

// requests gives those for a path, or all for "".
func (s *site) requests(path string) []asked {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.asked), func(a asked) bool { return path != "" && a.URL.Path != path })
}

func (s *site) last(tb testing.TB, path string) asked {
	tb.Helper()
	requests := s.requests(path)
	if len(requests) == 0 {
		tb.Fatalf("%s was never asked for", path)
	}
	return requests[len(requests)-1]
}

// as serves the site in-process under each of the host names.
func (s *site) as(hosts ...string) map[string]DialFunc {
	local := map[string]DialFunc{}
	for _, host := range hosts {
		local[host] = func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, s.Listener.Addr().String())
		}
	}
	return local
}

// reply answers with a status, a body, and headers as names and values.
func reply(status int, body string, headers ...string) func(http.ResponseWriter, *http.Request) {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Add(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func redirectTo(status int, location string) func(http.ResponseWriter, *http.Request) {
	return reply(status, "", "Location", location)
}

// inTurn uses each handler once, and the last from then on.
func inTurn(handlers ...func(http.ResponseWriter, *http.Request)) func(http.ResponseWriter, *http.Request) {
	var mu sync.Mutex
	return func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		handler := handlers[0]
		if len(handlers) > 1 {
			handlers = handlers[1:]
		}
		mu.Unlock()
		handler(w, r)
	}
}

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

var loopback = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}

// newClient may reach 127.0.0.1, unless the config says what it may.
func newClient(tb testing.TB, config Config) *Client {
	tb.Helper()
	if config.Guard.Allow == nil && config.Guard.Local == nil && config.Guard.Trusted == nil {
		config.Guard.Allow = loopback
	}
	if config.Crawl.Domains == nil {
		config.Crawl.Domains = []string{"127.0.0.1"}
	}
	c, err := New(config)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(c.Close)
	return c
}

func do(tb testing.TB, c *Client, req model.Request, o Options) *model.Response {
	tb.Helper()
	resp, err := c.Do(tb.Context(), &req, o)
	if err != nil {
		tb.Fatalf("%s: %v", req.URL, err)
	}
	return resp
}

func get(tb testing.TB, c *Client, url string) *model.Response {
	tb.Helper()
	return do(tb, c, model.Request{URL: url}, Options{})
}

func failure(tb testing.TB, c *Client, url string, o Options) error {
	_, err := c.Do(tb.Context(), &model.Request{URL: url}, o)
	return err
}

func equal[T comparable](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if got != want {
		tb.Errorf("%s = %#v, want %#v", what, got, want)
	}
}

func says(tb testing.TB, err error, want string) {
	tb.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		tb.Errorf("error = %v, want one with %q", err, want)
	}
}

func is(tb testing.TB, err, want error) {
	tb.Helper()
	if !errors.Is(err, want) {
		tb.Errorf("error = %v, want %v", err, want)
	}
}

func eventually(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up waiting until %s", what)
		}
	}
}
