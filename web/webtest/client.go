package webtest

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/testkit"
)

// Client sends plain HTTP requests. It keeps cookies, and does not follow redirects.
type Client struct {
	HTTP *http.Client
	// CSRF is the token of the last page read. It goes with every form.
	CSRF string
	// Header goes with every request.
	Header http.Header
	base   string
	tb     testing.TB
}

// Reply is a whole response.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

// Stranger gives a client that has not signed in.
func (s *Server) Stranger() *Client {
	jar, _ := cookiejar.New(nil)
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	client := &http.Client{Jar: jar, CheckRedirect: stay, Transport: &http.Transport{}}
	s.tb.Cleanup(client.CloseIdleConnections)
	return &Client{HTTP: client, Header: http.Header{}, base: s.URL, tb: s.tb}
}

// Client gives a client that has signed in with the role.
func (s *Server) Client(role model.Role) *Client {
	s.tb.Helper()
	name, c := s.User(role), s.Stranger()
	c.Get("/signin")
	if reply := c.Post("/signin", "name", name, "password", Password); reply.Status != http.StatusSeeOther {
		s.tb.Fatalf("signing in answered %d: %s", reply.Status, reply.Text("main"))
	}
	c.Get("/settings")
	return c
}

// Get asks for a path of the dashboard.
func (c *Client) Get(path string) Reply {
	c.tb.Helper()
	return c.Send(http.MethodGet, path, "", "")
}

// Post sends a form of names and values, in turn.
func (c *Client) Post(path string, pairs ...string) Reply {
	c.tb.Helper()
	form := url.Values{"_csrf": {c.CSRF}}
	for i := 0; i < len(pairs); i += 2 {
		form.Add(pairs[i], pairs[i+1])
	}
	return c.Send(http.MethodPost, path, "application/x-www-form-urlencoded", form.Encode())
}

// Follow gets the page that a reply redirects to.
func (c *Client) Follow(reply Reply) Reply {
	c.tb.Helper()
	if reply.Status != http.StatusSeeOther {
		c.tb.Fatalf("expected a redirect, and got %d: %s", reply.Status, reply.Text("main"))
	}
	base, err := url.Parse(c.base)
	testkit.Must(c.tb, err)
	return c.Get(strings.TrimPrefix(reply.Header.Get("Location"), base.Path))
}

// Send makes any request.
func (c *Client) Send(method, path, contentType, body string) Reply {
	c.tb.Helper()
	request, err := http.NewRequestWithContext(c.tb.Context(), method, c.base+path, strings.NewReader(body))
	testkit.Must(c.tb, err)
	request.Header = c.Header.Clone()
	if contentType != "" {
		request.Header.Set("Content-Type", contentType)
	}
	response, err := c.HTTP.Do(request)
	testkit.Must(c.tb, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	testkit.Must(c.tb, err)
	reply := Reply{response.StatusCode, response.Header, string(content)}
	if _, rest, found := strings.Cut(reply.Body, `<meta name="csrf" content="`); found {
		c.CSRF, _, _ = strings.Cut(rest, `"`)
	}
	return reply
}

// Find selects elements of an HTML reply.
func (r Reply) Find(css string) *goquery.Selection {
	// Reading from a string cannot fail.
	page, _ := goquery.NewDocumentFromReader(strings.NewReader(r.Body))
	return page.Find(css)
}

// Text gives the text of the elements, with single spaces.
func (r Reply) Text(css string) string {
	texts := r.Find(css).Map(func(_ int, element *goquery.Selection) string { return element.Text() })
	return strings.Join(strings.Fields(strings.Join(texts, " ")), " ")
}
