package fetch

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"trawl.example/trawl/jobs/fetch/weburl"
	"trawl.example/trawl/model"
)

var errNotCached = errors.New("this page is not in the cache, and the run is offline; run the spider once online with crawl.cache: true")

// sendCached revalidates what the cache has for a hop, and keeps what is new.
func (c *Client) sendCached(ctx context.Context, h hop, crawlDelay time.Duration) (*model.Response, error) {
	key := weburl.Canonical(h.Request)
	cached, err := c.cache.load(ctx, key)
	if cached != nil {
		// The page may have been stored under another spelling of its URL.
		cached.URL = h.URL
	}
	switch {
	case err != nil:
		return nil, err
	case c.offline && cached == nil:
		return nil, errNotCached
	case c.offline:
		return cached.Response, nil
	case cached != nil && isSuccess(cached.Status) && (h.Method == "" || h.Method == http.MethodGet):
		h.cached = cached
	}
	file := &fileCopy{room: int(c.crawl.MaxBody)}
	h.into = file.beside(h.into)
	resp, err := c.send(ctx, h, crawlDelay)
	switch {
	case err != nil || h.retries(resp.Status) || file.room < 0:
		return resp, err
	case resp.Status == http.StatusNotModified && h.cached != nil:
		Recycle(resp)
		return c.cache.renew(ctx, key, cached, resp.Header)
	case resp.Status == http.StatusNotModified:
		return resp, nil
	case file.data != nil:
		resp.Body = file.data
	}
	return resp, c.cache.save(ctx, key, resp)
}

// fileCopy keeps a download for the cache. Its room is negative if the file did not fit.
type fileCopy struct {
	data []byte
	room int
}

func (f *fileCopy) beside(into func(*model.Response, io.Reader) error) func(*model.Response, io.Reader) error {
	if into == nil {
		return nil
	}
	return func(resp *model.Response, body io.Reader) error {
		if err := into(resp, io.TeeReader(body, f)); err != nil {
			return err
		}
		// Whatever into left unread belongs in the copy too.
		_, err := io.Copy(f, body)
		return err
	}
}

func (f *fileCopy) Write(p []byte) (int, error) {
	if f.room -= len(p); f.room >= 0 {
		f.data = append(f.data, p...)
	}
	return len(p), nil
}

type cachedResponse struct {
	*model.Response
	storedAt time.Time
}

func (c *cachedResponse) setConditions(to http.Header) {
	if tag := c.Header.Get("ETag"); tag != "" {
		to.Set("If-None-Match", tag)
	}
	if modified := c.Header.Get("Last-Modified"); modified != "" {
		to.Set("If-Modified-Since", modified)
	}
}
