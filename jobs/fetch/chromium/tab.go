package chromium

import (
	"context"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"

	"trawl.example/trawl/model"
)

// Page is what to render, and how to reach the network for it.
type Page struct {
	URL       string
	Steps     model.Render
	UserAgent string
	// Cookies have a Domain that starts with a dot unless they are for that host alone.
	Cookies []http.Cookie
	// Timeout is for each step. MaxBytes bounds the rendered HTML.
	Timeout  time.Duration
	MaxBytes model.Size

	// Fetch answers one request, without following redirects. An error for a Navigation ends the rendering.
	Fetch func(context.Context, Request) (*model.Response, error)
	// Queued reports whether Fetch is holding a request back, which stops the clock of Timeout.
	Queued func() bool
	// Dial opens the connections that Fetch cannot stand in for, such as WebSockets.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// Result is a rendered page.
type Result struct {
	// URL is the address that the tab shows at the end.
	URL string
	// HTML is empty if TooLarge.
	HTML     string
	TooLarge bool
	// Cookies are those that the page set or changed. One that it removed has expired.
	Cookies []http.Cookie
}

// tab is one rendering.
type tab struct {
	Page
	target *chromedp.Target
	// fail ends the rendering with a cause.
	fail context.CancelCauseFunc
	work sync.WaitGroup

	// pending counts the unanswered requests made in the current step; started counts all.
	pending atomic.Pointer[atomic.Int32]
	started atomic.Int64
	// refusal is the first error of Fetch, which may explain why a page never filled.
	refusal atomic.Pointer[error]
}

// renderInTab hands over its result before it spends time on closing the tab.
func renderInTab(ctx, process context.Context, fail context.CancelCauseFunc, p Page, results chan<- *Result) error {
	t := &tab{Page: p, fail: fail}
	t.pending.Store(new(atomic.Int32))
	defer t.work.Wait()
	proxy, err := t.serveProxy(ctx)
	if err != nil {
		fail(err)
		return err
	}
	session, closeTab := chromedp.NewContext(process, chromedp.WithNewBrowserContext(func(params *target.CreateBrowserContextParams) {
		// Chromium goes around a proxy for loopback addresses unless it is told not to.
		params.ProxyServer, params.ProxyBypassList = proxy, "<-loopback>"
	}))
	defer closeTab()
	defer context.AfterFunc(session, func() { fail(unfinished("Chromium stopped while it rendered the page")) })()

	result, err := t.render(ctx, session)
	if err != nil {
		fail(err)
		return err
	}
	select {
	case results <- result:
	case <-ctx.Done():
	}
	return nil
}

func (t *tab) render(ctx, session context.Context) (*Result, error) {
	// The tab is opened whatever becomes of ctx: chromedp cannot close one that is half open.
	slow := time.AfterFunc(startTimeout, func() { t.fail(unfinished("Chromium opened no tab in %s", startTimeout)) })
	err := chromedp.Do(session)
	slow.Stop()
	if err != nil {
		return nil, unfinished("Chromium opened no tab: %v", err)
	}
	c := chromedp.FromContext(session)
	t.target = c.Target
	t.listen(ctx)
	jar := cookieStore{c.Browser, c.BrowserContextID}
	before, err := jar.fill(ctx, t.Cookies)
	if err == nil {
		err = t.open(ctx, c)
	}
	if err != nil {
		return nil, unfinished("Chromium did not open the page: %v", err)
	}
	result, err := t.perform(ctx)
	if err != nil {
		return nil, err
	}
	result.Cookies, err = jar.changes(ctx, before)
	return result, err
}

func (t *tab) open(ctx context.Context, c *chromedp.Context) error {
	for _, call := range []struct {
		session cdp.Session
		method  string
		params  any
	}{
		{c.Browser, browser.SetDownloadBehavior.Method, browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorDeny, BrowserContextID: c.BrowserContextID}},
		{t.target, emulation.SetUserAgentOverride.Method, emulation.SetUserAgentOverrideParams{UserAgent: t.UserAgent}},
		{t.target, network.SetBypassServiceWorker.Method, network.SetBypassServiceWorkerParams{Bypass: true}},
		{t.target, fetch.Enable.Method, fetch.EnableParams{}},
		{t.target, page.Navigate.Method, page.NavigateParams{URL: t.URL}},
	} {
		if err := call.session.Call(ctx, call.method, call.params, nil); err != nil {
			return err
		}
	}
	return nil
}

func (t *tab) listen(ctx context.Context) {
	on(ctx, t, fetch.RequestPaused, func(paused fetch.EventRequestPaused) {
		pending := t.pending.Load()
		pending.Add(1)
		t.started.Add(1)
		t.work.Go(func() {
			defer pending.Add(-1)
			t.answer(ctx, paused)
		})
	})
	on(ctx, t, page.JavascriptDialogOpening, func(page.EventJavascriptDialogOpening) {
		_, _ = cdp.Call(ctx, t.target, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true})
	})
	on(ctx, t, inspector.TargetCrashed, func(inspector.EventTargetCrashed) {
		t.fail(unfinished("the page crashed its Chromium tab"))
	})
}

func on[E any](ctx context.Context, t *tab, event cdp.Event[E], handle func(E)) {
	events := cdp.Events(ctx, t.target, event)
	t.work.Go(func() {
		for payload, err := range events {
			if err == nil {
				handle(payload)
			}
		}
	})
}
