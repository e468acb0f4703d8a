package fetch

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"

	"trawl.example/trawl/jobs/fetch/weburl"
	"trawl.example/trawl/model"
)

type header struct {
	name   string
	values []string
}

func commonHeaders(userAgent string) []header {
	return []header{
		{"User-Agent", []string{userAgent}},
		{"Accept", []string{"text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"}},
		{"Accept-Language", []string{"en"}},
		{"Accept-Encoding", []string{"gzip, deflate, br, zstd"}},
	}
}

// newRequest gives a hop as it goes on the wire. Nothing else holds its secrets' values.
func (c *Client) newRequest(ctx context.Context, h hop, via *route) (*http.Request, error) {
	secrets := c.revealerFor(h, via)
	parts := weburl.Split(secrets.reveal(h.URL, model.EscapeURLPart))
	r := http.Request{
		Method: cmp.Or(h.Method, http.MethodGet),
		URL:    wireURL(parts, via.forwards(parts.Scheme)),
		Header: make(http.Header, 8),
	}
	if err := checkMethod(r.Method); err != nil {
		return nil, err
	}
	if err := c.setHeaders(&r, h, parts, secrets); err != nil {
		return nil, err
	}
	if h.Body != "" {
		body := secrets.reveal(h.Body, bodyEscape(r.Header.Get("Content-Type")))
		r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(body)), nil }
		r.Body, r.ContentLength = io.NopCloser(strings.NewReader(body)), int64(len(body))
	}
	return r.WithContext(ctx), secrets.err
}

// wireURL makes net/http send the target byte for byte, which it does only for an opaque URL.
func wireURL(parts weburl.Parts, absolute bool) *url.URL {
	u := &url.URL{Scheme: parts.Scheme, Host: parts.Authority}
	u.Opaque, u.RawQuery, u.ForceQuery = strings.Cut(parts.Target, "?")
	// It reads an opaque // as the start of an absolute URL.
	if strings.HasPrefix(u.Opaque, "//") && !absolute {
		if u.Path, u.RawPath = weburl.Unescape(u.Opaque), u.Opaque; u.EscapedPath() == u.Opaque {
			u.Opaque = ""
			return u
		}
		absolute = true
	}
	if absolute {
		u.Opaque = "//" + u.Host + u.Opaque
	}
	return u
}

// setHeaders goes from the general to the particular, so that the particular wins.
func (c *Client) setHeaders(r *http.Request, h hop, parts weburl.Parts, secrets *revealer) error {
	for _, common := range c.headers {
		r.Header[common.name] = common.values
	}
	if referrer := referrerFor(h.Referrer, parts); referrer != "" {
		r.Header["Referer"] = []string{referrer}
	}
	if h.cached != nil {
		h.cached.setConditions(r.Header)
	}
	// There may be thousands of domains, so they are searched only when it matters.
	credentials := c.crawl.Auth != nil || len(c.crawl.Headers) > 0 || len(c.crawl.Cookies) > 0
	own := credentials && !h.anonymous && model.InDomains(secrets.host, c.own)
	if own {
		if auth := c.crawl.Auth; auth != nil {
			r.SetBasicAuth(secrets.reveal(auth.Username, nil), secrets.reveal(auth.Password, nil))
		}
		if err := setAll(r.Header, c.crawl.Headers, secrets); err != nil {
			return err
		}
	}
	c.setUser(r, weburl.Split(h.URL), secrets)
	c.setCookies(r.Header, h, own, secrets)
	r.Host = cmp.Or(headerValue(h.Headers, "Host"), r.Header.Get("Host"))
	return setAll(r.Header, h.Headers, secrets)
}

// setUser signs in as the user that a URL names, with the URL's password or the one that Config.Passwords has.
func (c *Client) setUser(r *http.Request, parts weburl.Parts, secrets *revealer) {
	if parts.Userinfo == "" {
		return
	}
	name, password, given := strings.Cut(parts.Userinfo, ":")
	if !given {
		password, given = c.passwords[name+"@"+parts.Origin()]
	}
	if given || r.Header["Authorization"] == nil {
		r.SetBasicAuth(secrets.reveal(weburl.Unescape(name), nil), secrets.reveal(weburl.Unescape(password), nil))
	}
}

// Passwords holds those of start URLs, so that no stored request, link or item has to.
type Passwords map[string]string

// Take keeps the password of a serialised URL, and gives the URL without it.
func (p Passwords) Take(url string) string {
	parts := weburl.Split(url)
	name, password, given := strings.Cut(parts.Userinfo, ":")
	if !given || name == "" {
		return url
	}
	p[name+"@"+parts.Origin()] = password
	return parts.Scheme + "://" + name + "@" + parts.Authority + parts.Target
}

func setAll(to http.Header, headers map[string]string, secrets *revealer) error {
	for name, value := range headers {
		if err := checkHeaderName(name); err != nil {
			return err
		}
		// setCookies merges these.
		if !strings.EqualFold(name, "Cookie") {
			to.Set(name, oneLine(secrets.reveal(value, nil)))
		}
	}
	return nil
}

// setCookies sends one cookie of each name: the request's own, else the site's, else the spider's.
func (c *Client) setCookies(to http.Header, h hop, own bool, secrets *revealer) {
	line := secrets.reveal(headerValue(h.Headers, "Cookie"), nil)
	if !h.fromBrowser() {
		line = mergeCookies(line, c.jar.line(h.URL))
	}
	if own {
		line = mergeCookies(line, secrets.reveal(headerValue(c.crawl.Headers, "Cookie"), nil))
		line = mergeCookies(line, secrets.reveal(cookieLine(c.crawl.Cookies), nil))
	}
	if line != "" {
		to["Cookie"] = []string{oneLine(line)}
	}
}

func headerValue(headers map[string]string, name string) string {
	for key, value := range headers {
		if strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

// oneLine turns control characters into spaces, so that scraped text cannot end its header.
func oneLine(value string) string {
	line := []byte(value)
	for i, c := range line {
		if c < ' ' && c != '\t' || c == 0x7f {
			line[i] = ' '
		}
	}
	return strings.Trim(string(line), " \t")
}

func checkHeaderName(name string) error {
	if !httpguts.ValidHeaderFieldName(name) {
		return fmt.Errorf("%q is not a header name; use letters, digits and hyphens", name)
	}
	return nil
}

func checkMethod(method string) error {
	if !httpguts.ValidHeaderFieldName(method) || method == http.MethodConnect {
		return fmt.Errorf("%q is not a method that fetches a page", method)
	}
	return nil
}

// referrerFor follows the browsers' default policy, strict-origin-when-cross-origin.
func referrerFor(referrer string, to weburl.Parts) string {
	const longest = 4096
	from := weburl.Split(referrer)
	switch {
	case from.Authority == "" || from.Scheme == "https" && to.Scheme != "https":
		return ""
	case from.Scheme != to.Scheme || from.Authority != to.Authority || len(referrer) > longest || hasMarker(from.Target):
		return from.Origin() + "/"
	case from.Userinfo != "":
		return from.Origin() + from.Target
	}
	return referrer
}
