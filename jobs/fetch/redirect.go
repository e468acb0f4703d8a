package fetch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"strings"

	"trawl.example/trawl/jobs/fetch/weburl"
	"trawl.example/trawl/model"
)

// maxRedirects is the limit of browsers and of Scrapy.
const maxRedirects = 20

// follow makes a request, and then each one that its answer redirects to.
func (c *Client) follow(ctx context.Context, h hop) (*model.Response, error) {
	// The target goes on the wire as it is, so no caller is trusted to have serialised it.
	if url, err := weburl.Parse(h.URL); err != nil {
		return nil, err
	} else if url != h.URL {
		h.Request = new(*h.Request)
		h.URL = url
	}
	first := h.Request
	for range maxRedirects + 1 {
		resp, err := c.exchange(ctx, h)
		if err != nil {
			return nil, err
		}
		location := h.location(resp)
		if location == "" {
			resp.Redirected = redirected(first, h.Request)
			return resp, nil
		}
		Recycle(resp)
		if h, err = c.redirect(first, h, resp.Status, location); err != nil {
			return nil, err
		}
	}
	return nil, redirectLoop(h.URL)
}

func redirectLoop(url string) error {
	return model.Refuse(errRedirectLoop, "more than %d redirects, the last to %s", maxRedirects, model.WithoutPassword(url))
}

// redirected is nil for a page that came back to itself, which is no duplicate of itself.
func redirected(first, last *model.Request) *model.Request {
	if last == first || weburl.Canonical(last) == weburl.Canonical(first) {
		return nil
	}
	return last
}

func isRedirect(status int, header http.Header) bool {
	return (status >= 301 && status <= 303 || status == 307 || status == 308) && header.Get("Location") != ""
}

// location is the reference that a response sends its reader on to, if any.
func (h hop) location(resp *model.Response) string {
	switch {
	case isRedirect(resp.Status, resp.Header) && !h.lists(resp.Status):
		return escapeRawBytes(resp.Header.Get("Location"))
	case resp.Status == http.StatusOK && h.purpose == forPage:
		return metaRefresh(resp)
	}
	return ""
}

// escapeRawBytes keeps a header's bytes whatever their encoding.
func escapeRawBytes(text string) string {
	var out strings.Builder
	for _, c := range []byte(text) {
		if c > '~' {
			fmt.Fprintf(&out, "%%%02X", c)
		} else {
			out.WriteByte(c)
		}
	}
	return out.String()
}

// redirect gives the hop that comes after h.
func (c *Client) redirect(first *model.Request, h hop, status int, location string) (hop, error) {
	url, err := resolve(h.URL, location)
	if err != nil {
		return h, fmt.Errorf("the redirect cannot be followed: %w", err)
	}
	next := *h.Request
	next.URL, next.Headers = HideInURL(c.secrets, url), maps.Clone(first.Headers)
	from, to := weburl.Split(first.URL), weburl.Split(url)
	if err := c.checkOnSite(to.Host(), h.Options); err != nil {
		return h, err
	}
	if becomesGet(status, cmp.Or(next.Method, http.MethodGet)) {
		next.Method, next.Body = "", ""
	}
	h.anonymous = !sameService(from, to)
	if h.anonymous || withoutWWW(from.Host()) != withoutWWW(to.Host()) {
		if hasMarker(next.Body) {
			return h, fmt.Errorf("the redirect to %s would carry a secret to another site", to.Authority)
		}
		deleteHeaders(next.Headers, func(name string) bool { return !harmlessHeaders[name] })
	}
	if next.Body == "" {
		deleteHeaders(next.Headers, func(name string) bool { return strings.HasPrefix(name, "Content-") })
	}
	h.Request = &next
	return h, nil
}

func (c *Client) checkOnSite(host string, o Options) error {
	if o.StayOnSite && !model.InDomains(host, c.crawl.Domains) {
		return fmt.Errorf("%w, to %s", ErrOffsite, host)
	}
	return nil
}

func resolve(pageURL, ref string) (string, error) {
	url, err := weburl.Join(pageURL, ref)
	if err != nil {
		return "", err
	}
	return weburl.Parse(url)
}

// becomesGet follows the Fetch Standard. Status 200 is a meta refresh.
func becomesGet(status int, method string) bool {
	switch status {
	case http.StatusMovedPermanently, http.StatusFound:
		return method == http.MethodPost
	case http.StatusSeeOther, http.StatusOK:
		return method != http.MethodHead
	}
	return false
}

// sameService is false for a move to another port, or out of https.
func sameService(from, to weburl.Parts) bool {
	port := func(p weburl.Parts) string { return p.Authority[len(p.Host()):] }
	return port(from) == port(to) && (from.Scheme == "http" || to.Scheme == "https")
}

// harmlessHeaders are those of a request's own that may follow it to another site.
var harmlessHeaders = map[string]bool{"Accept": true, "Accept-Language": true, "Content-Type": true, "User-Agent": true}

func deleteHeaders(headers map[string]string, unwanted func(name string) bool) {
	maps.DeleteFunc(headers, func(name, _ string) bool { return unwanted(http.CanonicalHeaderKey(name)) })
}
