package crawl

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"trawl.example/trawl/jobs/fetch"
	"trawl.example/trawl/model"
)

// visitor fetches and reads pages, on any number of goroutines. It changes no state of the run.
type visitor struct {
	*spider
	client    *fetch.Client
	logins    *logins
	downloads *downloads
}

// result is one attempt at a request.
type result struct {
	task *task
	model.Extraction
	// url is where redirects led, and redirected the request that went there.
	url        string
	redirected *model.Request
	status     int
	bytes      int
	took       time.Duration
	err        error
	// lostFile is a download that failed. The page still gives its items, and counts as an error.
	lostFile error
	// again asks for another attempt, after wait.
	again bool
	wait  time.Duration
}

func (c *crawler) newVisitor(cookies []byte) (*visitor, error) {
	client, err := c.engine.newClient(c.run, c.spider, c.reach, cookies)
	if err != nil {
		return nil, err
	}
	return &visitor{spider: c.spider, client: client, logins: &logins{client: client}, downloads: c.newDownloads(client)}, nil
}

func (e *Engine) newClient(run *model.Run, s *spider, r reach, cookies []byte) (*fetch.Client, error) {
	return fetch.New(fetch.Config{
		Crawl: s.settings, Passwords: s.starts.passwords(), Secrets: r.secrets, Guard: r.guard, Hosts: e.hosts, Browser: e.config.Browser,
		Store: e.config.Store, Spider: run.Spider, Offline: run.Options.Offline, Scratch: e.config.Scratch, State: cookies,
	})
}

func (v *visitor) visit(ctx context.Context, t *task) (r *result) {
	r = &result{task: t}
	defer func() {
		// A library that trips over one strange page must cost that page, not the server.
		if fault := recover(); fault != nil {
			r.err = fmt.Errorf("reading the page broke down: %v", fault)
		}
	}()
	options, err := v.options(t.Request)
	if err != nil {
		r.err = err
		return r
	}
	options.Room, options.Waited = v.client.NewRoom(), new(time.Duration)
	defer options.Room.Free()
	began := time.Now()
	response, err := v.logins.signedIn(ctx, func() (*model.Response, error) { return v.client.Try(ctx, t.Request, options) })
	r.took, r.err = time.Since(began)-*options.Waited, err
	r.wait, r.again = v.client.Retry(response, err, t.attempts, options)
	if err != nil {
		return r
	}
	r.url, r.redirected, r.status, r.bytes = response.URL, response.Redirected, response.Status, len(response.Body)
	if r.err = statusError(response.Status, options.Statuses); r.err == nil && !r.again {
		v.read(ctx, response, options.Room, r)
	}
	fetch.Recycle(response)
	return r
}

func (s *spider) options(request *model.Request) (fetch.Options, error) {
	if request.Sitemap {
		return fetch.Options{}, nil
	}
	page, ok := s.pageType(request.Page)
	if !ok {
		return fetch.Options{}, model.Refuse(model.ErrBadInput, "there is no page type %q; %s", request.Page, model.Suggest(request.Page, s.def.PageNames()))
	}
	// A start URL may lead anywhere, for the user named it.
	return fetch.Options{Render: page.Render, Statuses: page.Statuses, StayOnSite: request.Depth > 0 && len(s.domains) > 0}, nil
}

func statusError(status int, listed []int) error {
	if status/100 == 2 || slices.Contains(listed, status) {
		return nil
	}
	return fetch.StatusError(status)
}

func isGone(err error) bool {
	status, _ := errors.AsType[fetch.StatusError](err)
	return status == http.StatusNotFound || status == http.StatusGone
}

func (v *visitor) read(ctx context.Context, response *model.Response, room *fetch.Room, r *result) {
	// A page from the cache or the browser has not yet waited for its turn.
	if r.err = room.Take(ctx, len(response.Body)); r.err != nil {
		return
	}
	if r.task.Request.Sitemap {
		r.Links, r.err = sitemapLinks(r.task.Request, response, v.settings.MaxBody)
		return
	}
	r.Extraction, r.err = v.extractor.Page(ctx, r.task.Request, response, func(ctx context.Context, url string) (model.File, error) {
		file, err := v.downloads.file(ctx, url)
		if err != nil && !isGone(err) && !errors.Is(err, fetch.ErrBarred) {
			r.lostFile = fmt.Errorf("download %s: %w", url, err)
		}
		return file, err
	})
}
