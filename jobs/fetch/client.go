// Package fetch gets pages as a polite browser would: by robots.txt, within each host's
// limits, and never from a private address that was not allowed.
package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// Config is what one run fetches with.
type Config struct {
	// Crawl comes from Compile, with Domains filled.
	Crawl     model.Crawl
	Secrets   model.Secrets
	Passwords Passwords
	Guard     Guard
	// Hosts is shared with other runs. Nil gives this one its own.
	Hosts *Hosts
	// Browser is needed only to render.
	Browser *Browser
	// Store keeps the cache, under the name Spider. Without it nothing is cached.
	Store  *store.Store
	Spider string
	// Offline answers from the cache alone.
	Offline bool
	// Scratch is the folder in which large pages wait. Defaults to the system's.
	Scratch string
	// State is what Client.State last gave, to resume with.
	State []byte
}

// Options are the settings of one page.
type Options struct {
	Render *model.Render
	// StayOnSite makes a redirect off the spider's domains ErrOffsite.
	StayOnSite bool
	// Statuses are never retried.
	Statuses []int
	// Room is taken before a large page comes into memory.
	Room *Room
	// Waited, if set, grows by the time for which the page stands in line for its host.
	Waited *time.Duration
}

// Client fetches for one run. It is safe for concurrent use.
type Client struct {
	crawl model.Crawl
	// own are the domains that get the spider's headers, cookies and auth.
	own       []string
	secrets   model.Secrets
	passwords Passwords
	mask      mask
	hosts     *Hosts
	slots     chan struct{}
	routes    *routes
	jar       *jar
	robots    robotsCache
	// cache is nil when nothing is cached.
	cache    *cache
	offline  bool
	headers  []header
	timedOut error
	browser  *Browser
	assets   assets

	scratch    string
	largePages *semaphore.Weighted
}

// New prepares a client. It makes no connection.
func New(config Config) (*Client, error) {
	crawl := config.Crawl.WithDefaults()
	c := &Client{
		crawl:     crawl,
		own:       slices.DeleteFunc(slices.Clone(crawl.Domains), func(domain string) bool { return domain == anyDomain }),
		secrets:   config.Secrets,
		passwords: config.Passwords,
		mask:      newMask(config.Secrets),
		hosts:     config.Hosts,
		slots:     make(chan struct{}, crawl.Concurrency),
		offline:   config.Offline,
		headers:   commonHeaders(crawl.UserAgent),
		timedOut:  passingError{fmt.Errorf("the whole response did not come within the timeout of %s", crawl.Timeout)},
		browser:   config.Browser,

		scratch:    config.Scratch,
		largePages: semaphore.NewWeighted(largePagesAtOnce),
	}
	if c.hosts == nil {
		c.hosts = NewHosts()
	}
	if config.Store != nil && (crawl.Cache || config.Offline) {
		c.cache = &cache{store: config.Store, spider: config.Spider, mask: c.mask}
	} else if config.Offline {
		return nil, errors.New("an offline run needs the database that holds its cache")
	}
	c.jar = newJar(c.mask.uncover(config.State))
	var err error
	if c.routes, err = newRoutes(crawl, config.Guard, config.Secrets); err != nil {
		return nil, c.hideInError(err)
	}
	return c, nil
}

// Close ends the run's connections, and lifts its limits from the hosts that it shares.
func (c *Client) Close() {
	c.routes.close()
	c.hosts.leave(c)
}

// State gives the cookies for a checkpoint, or nil if they need not be saved again.
func (c *Client) State() []byte {
	if state := c.jar.snapshot(); state != nil {
		return c.mask.cover(state)
	}
	return nil
}

// Try makes one attempt at a page, through its redirects. Any status is a response.
// Each request waits for its host's turn, and only then for one of the run's slots.
func (c *Client) Try(ctx context.Context, req *model.Request, o Options) (resp *model.Response, err error) {
	if o.Render != nil {
		resp, err = c.render(ctx, req, o)
	} else {
		resp, err = c.follow(ctx, hop{Request: req, Options: o})
	}
	return resp, c.hideInError(err)
}

// Do is Try, repeated for as long as Retry says.
func (c *Client) Do(ctx context.Context, req *model.Request, o Options) (*model.Response, error) {
	return c.retrying(ctx, o, func() (*model.Response, error) { return c.Try(ctx, req, o) })
}

// Download streams a file to into, which is called afresh for each attempt.
// A status other than 2xx is a StatusError.
func (c *Client) Download(ctx context.Context, url string, into func(resp *model.Response, body io.Reader) error) error {
	resp, err := c.retrying(ctx, Options{}, func() (*model.Response, error) {
		return c.follow(ctx, hop{Request: &model.Request{URL: url}, purpose: forFile, into: into})
	})
	if err != nil {
		return c.hideInError(err)
	}
	defer Recycle(resp)
	if !isSuccess(resp.Status) {
		return StatusError(resp.Status)
	}
	return nil
}
