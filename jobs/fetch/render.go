package fetch

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"trawl.example/trawl/jobs/fetch/chromium"
	"trawl.example/trawl/jobs/fetch/weburl"
	"trawl.example/trawl/model"
)

// Browser is the Chromium that renders pages, shared by the runs of a process.
type Browser = chromium.Browser

// NewBrowser starts nothing until a page needs it. An empty path finds Chromium on PATH.
func NewBrowser(path string) *Browser { return chromium.New(path) }

// render fetches a page as any other, then lets a browser run it. With the cache on,
// the rendered HTML is kept beside the page, so that an offline run needs no browser.
func (c *Client) render(ctx context.Context, req *model.Request, o Options) (*model.Response, error) {
	resp, err := c.follow(ctx, hop{Request: req, Options: o})
	if err != nil || !isHTML(resp) || len(resp.Body) == 0 || !isSuccess(resp.Status) && !o.lists(resp.Status) {
		return resp, err
	}
	key := "rendered " + weburl.Canonical(req)
	if c.offline {
		resp, err = c.loadRendered(ctx, key)
	} else if resp, err = c.runInBrowser(ctx, req, resp, o); err == nil && c.cache != nil && !o.retries(resp.Status) {
		err = c.cache.save(ctx, key, resp)
	}
	if err != nil {
		return nil, err
	}
	if resp.Redirected != nil {
		last := *req
		last.URL, last.Method, last.Body = resp.Redirected.URL, resp.Redirected.Method, resp.Redirected.Body
		resp.Redirected = redirected(req, &last)
	}
	return resp, nil
}

func (c *Client) loadRendered(ctx context.Context, key string) (*model.Response, error) {
	cached, err := c.cache.load(ctx, key)
	if cached == nil {
		return nil, cmp.Or(err, errNotCached)
	}
	return cached.Response, nil
}

func (c *Client) runInBrowser(ctx context.Context, req *model.Request, document *model.Response, o Options) (*model.Response, error) {
	if c.browser == nil {
		return nil, errors.New("render needs a browser, and this run has none")
	}
	r := &rendering{client: c, options: o, first: weburl.Split(req.URL), document: document}
	// The browser sees secrets only as markers, and no password.
	parts := weburl.Split(document.URL)
	result, err := c.browser.Render(ctx, chromium.Page{
		URL: parts.Origin() + parts.Target, Steps: *o.Render, UserAgent: c.crawl.UserAgent, Cookies: c.cookiesFor(parts.Host()),
		Timeout: c.crawl.Timeout.Std(), MaxBytes: c.crawl.MaxBody,
		Fetch: r.fetch, Queued: func() bool { return r.queued.Load() > 0 }, Dial: c.routes.dial,
	})
	switch {
	case errors.Is(err, chromium.ErrUnfinished):
		return nil, passingError{err}
	case err != nil:
		return nil, err
	case result.TooLarge:
		return nil, tooLarge(c.crawl.MaxBody)
	}
	c.jar.fromBrowser(result.Cookies)
	return r.response(result), nil
}

// cookiesFor adds the spider's cookies to the site's, so that the page's scripts can read them too.
func (c *Client) cookiesFor(host string) (cookies []http.Cookie) {
	for name, value := range c.crawl.Cookies {
		if model.InDomains(host, c.own) && !hasMarker(value) {
			cookies = append(cookies, http.Cookie{Name: name, Value: value, Domain: host, Path: "/"})
		}
	}
	return append(cookies, c.jar.forBrowser(host)...)
}

// rendering makes the requests of one tab, under the same rules as any other of the run.
type rendering struct {
	client      *Client
	options     Options
	first       weburl.Parts
	queued      atomic.Int32
	navigations atomic.Int32

	mu sync.Mutex
	// document is the one that the tab shows.
	document *model.Response
}

func (r *rendering) fetch(ctx context.Context, req chromium.Request) (*model.Response, error) {
	url, err := weburl.Parse(req.URL)
	if err != nil {
		return nil, err
	}
	req.URL, req.Referrer = HideInURL(r.client.secrets, url), req.Headers["Referer"]
	deleteHeaders(req.Headers, func(name string) bool {
		return name == "Referer" || name == "User-Agent" || name == "Accept-Language" || strings.HasPrefix(name, "Sec-Ch-")
	})
	h := hop{Request: &req.Request, anonymous: !sameService(r.first, weburl.Split(url)), queued: &r.queued}
	switch req.Kind {
	case chromium.Navigation:
		return r.navigate(ctx, h)
	case chromium.Asset:
		h.purpose = forAsset
		return r.client.assets.get(h.URL+" "+req.Headers["Origin"], func() (*model.Response, error) { return r.exchange(ctx, h) })
	}
	return r.exchange(ctx, h)
}

// exchange retries for the spider's own domains, where a lost request would leave a hole in the page.
func (r *rendering) exchange(ctx context.Context, h hop) (*model.Response, error) {
	try := func() (*model.Response, error) { return r.client.exchange(ctx, h) }
	if model.InDomains(weburl.Host(h.URL), r.client.own) {
		return r.client.retrying(ctx, Options{}, try)
	}
	return try()
}

// navigate answers the first navigation with the document that has been fetched already.
func (r *rendering) navigate(ctx context.Context, h hop) (resp *model.Response, err error) {
	switch count := r.navigations.Add(1); {
	case count == 1:
		return r.shown(), nil
	case count > maxRedirects+1:
		return nil, redirectLoop(h.URL)
	}
	if err := r.client.checkOnSite(weburl.Host(h.URL), r.options); err != nil {
		return nil, err
	}
	if resp, err = r.client.exchange(ctx, h); err == nil && resp.Status != http.StatusNoContent {
		r.mu.Lock()
		defer r.mu.Unlock()
		resp.Redirected, r.document = h.Request, resp
	}
	return resp, err
}

func (r *rendering) shown() *model.Response {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.document
}

func (r *rendering) response(result *chromium.Result) *model.Response {
	resp := *r.shown()
	if url, err := weburl.Parse(result.URL); err == nil {
		resp.URL = HideInURL(r.client.secrets, url)
	}
	resp.Body, resp.Header = []byte(result.HTML), resp.Header.Clone()
	resp.Header.Set("Content-Type", "text/html; charset=utf-8")
	return &resp
}
