package fetch

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"trawl.example/trawl/jobs/fetch/weburl"
	"trawl.example/trawl/model"
)

// purpose is why a request is made.
type purpose int

const (
	forPage purpose = iota
	forFile
	forRobots
	// forAsset is a script or style of a page being rendered.
	forAsset
)

// hop is one request and its answer, without redirects.
type hop struct {
	*model.Request
	Options
	purpose purpose
	// anonymous withholds the spider's credentials even from its own domains.
	anonymous bool
	// into takes the body of a file in place of memory.
	into func(*model.Response, io.Reader) error
	// queued is set for a browser's request, and counts those that wait for their turn.
	queued *atomic.Int32
	// cached is an earlier answer to revalidate.
	cached *cachedResponse
}

// fromBrowser requests bring the browser's cookies, and leave new ones to it.
func (h hop) fromBrowser() bool { return h.queued != nil }

func (o Options) lists(status int) bool { return slices.Contains(o.Statuses, status) }

// exchange answers one hop from the network or the cache, if robots.txt allows it.
func (c *Client) exchange(ctx context.Context, h hop) (resp *model.Response, err error) {
	delay, err := c.consultRobots(ctx, h)
	if err != nil {
		return nil, err
	}
	if c.cache == nil {
		return c.send(ctx, h, delay)
	}
	if resp, err = c.sendCached(ctx, h, delay); err == nil && resp.Cached && h.into != nil && isSuccess(resp.Status) {
		err = h.into(resp, bytes.NewReader(resp.Body))
	}
	return resp, err
}

func (c *Client) send(ctx context.Context, h hop, crawlDelay time.Duration) (*model.Response, error) {
	var aside spill
	defer aside.close()
	resp, err := c.transfer(ctx, h, crawlDelay, &aside)
	if err == nil && aside.file != nil {
		err = aside.load(ctx, resp, h.Room)
	}
	if err != nil {
		return nil, err
	}
	return resp, nil
}

// transfer makes the request in its host's turn and one of the run's slots.
func (c *Client) transfer(ctx context.Context, h hop, crawlDelay time.Duration, aside *spill) (*model.Response, error) {
	turn, err := c.waitToSend(ctx, h, crawlDelay)
	if err != nil {
		return nil, err
	}
	var heard answer
	defer func() {
		<-c.slots
		turn.end(heard)
	}()

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	deadline := time.AfterFunc(c.crawl.Timeout.Std(), func() { cancel(c.timedOut) })
	defer deadline.Stop()

	wire, err := c.roundTrip(ctx, h)
	if err != nil {
		return nil, err
	}
	defer wire.Body.Close()
	heard = answer{wire.StatusCode, wire.Header}
	return c.receive(ctx, h, wire, deadline, aside)
}

func (c *Client) waitToSend(ctx context.Context, h hop, crawlDelay time.Duration) (turn, error) {
	if h.fromBrowser() {
		h.queued.Add(1)
		defer h.queued.Add(-1)
	}
	began := time.Now()
	t, err := c.hosts.wait(ctx, weburl.Authority(h.URL), pace{c, c.crawl.PerHost, max(c.crawl.Delay.Std(), crawlDelay)})
	if err != nil {
		return t, err
	}
	select {
	case c.slots <- struct{}{}:
		if t.send(); h.Waited != nil {
			*h.Waited += t.sent.Sub(began)
		}
		return t, nil
	case <-ctx.Done():
		t.end(answer{})
		return t, context.Cause(ctx)
	}
}

func (c *Client) roundTrip(ctx context.Context, h hop) (*http.Response, error) {
	route, err := c.routes.pick(ctx, weburl.Host(h.URL))
	if err != nil {
		return nil, err
	}
	request, err := c.newRequest(ctx, h, route)
	if err != nil {
		return nil, err
	}
	wire, err := route.transport.RoundTrip(request)
	if err != nil {
		return nil, networkError(ctx, err)
	}
	if !h.fromBrowser() {
		c.jar.receive(h.URL, wire.Header["Set-Cookie"])
	}
	return wire, nil
}
