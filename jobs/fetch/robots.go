package fetch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"trawl.example/trawl/jobs/fetch/robotstxt"
	"trawl.example/trawl/jobs/fetch/weburl"
	"trawl.example/trawl/model"
)

const (
	// RFC 9309 sets these two.
	maxRobots      = 500 << 10
	robotsLifetime = 24 * time.Hour
	// maxRobotsWeight bounds a run's memory of robots.txt files, counted in rules.
	maxRobotsWeight = 200_000
)

type origin struct{ scheme, authority string }

// robotsFile is the robots.txt of one origin. Its fields are set before ready is closed.
type robotsFile struct {
	ready   chan struct{}
	rules   robotstxt.Rules
	delay   time.Duration
	err     error
	expires time.Time
	// abandoned says that the request which was reading the file was cancelled.
	abandoned bool
}

func (f *robotsFile) weight() int { return 4 + f.rules.Len() }

type robotsCache struct {
	mu       sync.Mutex
	byOrigin map[origin]*robotsFile
	weight   int
}

// consultRobots fails if the hop is barred, and otherwise gives its host's Crawl-delay.
func (c *Client) consultRobots(ctx context.Context, h hop) (time.Duration, error) {
	if !*c.crawl.Robots || h.purpose == forRobots || h.purpose == forAsset {
		return 0, nil
	}
	parts := weburl.Split(h.URL)
	file, err := c.robotsOf(ctx, origin{parts.Scheme, parts.Authority}, h.anonymous)
	if err != nil {
		return 0, err
	}
	if !file.rules.Allows(parts.Target) {
		return 0, ErrBarred
	}
	return file.delay, nil
}

// robotsOf reads an origin's file once, for all the requests that wait on it.
func (c *Client) robotsOf(ctx context.Context, o origin, anonymous bool) (*robotsFile, error) {
	for {
		file, read, unclaimed := c.robots.find(o)
		if read {
			return file, nil
		}
		if unclaimed {
			file.rules, file.err = c.readRobots(ctx, o, anonymous)
			file.delay, file.abandoned = model.ParsePause(file.rules.CrawlDelay), ctx.Err() != nil
			c.robots.settle(o, file)
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-file.ready:
			if !file.abandoned {
				return file, file.err
			}
		}
	}
}

func (c *Client) readRobots(ctx context.Context, o origin, anonymous bool) (robotstxt.Rules, error) {
	url := o.scheme + "://" + o.authority + "/robots.txt"
	resp, err := c.retrying(ctx, Options{}, func() (*model.Response, error) {
		return c.follow(ctx, hop{Request: &model.Request{URL: url}, purpose: forRobots, anonymous: anonymous})
	})
	defer Recycle(resp)
	switch {
	case errors.Is(err, errRedirectLoop), errors.Is(err, errNotCached):
		return robotstxt.Rules{}, nil
	case errors.Is(err, model.ErrForbidden):
		return robotstxt.Rules{}, err
	case err != nil:
		// The fault has had its retries, and must not earn each page more.
		if passing, ok := errors.AsType[passingError](err); ok {
			err = passing.error
		}
	case isSuccess(resp.Status):
		if len(resp.Body) == maxRobots {
			resp.Body = resp.Body[:bytes.LastIndexAny(resp.Body, "\r\n")+1]
		}
		return robotstxt.Parse(string(resp.Body), c.crawl.UserAgent), nil
	case resp.Status < http.StatusInternalServerError && !(Options{}).retries(resp.Status):
		return robotstxt.Rules{}, nil
	default:
		err = errors.New(StatusError(resp.Status).Error())
	}
	return robotstxt.Rules{}, fmt.Errorf("%s could not be read, so no page of that site may be: %w", url, err)
}

// find gives an origin's file. If it is unclaimed, the caller must read and settle it.
func (r *robotsCache) find(o origin) (file *robotsFile, read, unclaimed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if file = r.byOrigin[o]; file != nil {
		if read = !file.expires.IsZero(); !read || time.Until(file.expires) > 0 {
			return file, read, false
		}
		r.weight -= file.weight()
	}
	if r.byOrigin == nil {
		r.byOrigin = map[origin]*robotsFile{}
	}
	file = &robotsFile{ready: make(chan struct{})}
	r.byOrigin[origin{strings.Clone(o.scheme), strings.Clone(o.authority)}] = file
	return file, false, true
}

// settle keeps a file that was read. A failure is not kept, so a later page asks again.
func (r *robotsCache) settle(o origin, file *robotsFile) {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer close(file.ready)
	if file.err != nil {
		delete(r.byOrigin, o)
		return
	}
	r.weight += file.weight()
	for other, old := range r.byOrigin {
		if r.weight <= maxRobotsWeight {
			break
		}
		if !old.expires.IsZero() {
			r.weight -= old.weight()
			delete(r.byOrigin, other)
		}
	}
	file.expires = time.Now().Add(robotsLifetime)
}
