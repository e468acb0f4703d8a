package fetch

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/textproto"
	"strconv"
	"sync"
	"time"

	"github.com/klauspost/compress/s2"

	"trawl.example/trawl/jobs/fetch/weburl"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// A revalidated page is written again only at this age, to put off its expiry.
const cacheRenewal = time.Hour

var errNotCached = errors.New("this page is not in the cache, and the run is offline; run the spider once online with crawl.cache: true")

// sendCached revalidates what the cache has for a hop, and keeps what is new.
func (c *Client) sendCached(ctx context.Context, h hop, crawlDelay time.Duration) (*model.Response, error) {
	key := weburl.Canonical(h.Request)
	cached, err := c.cache.load(ctx, key, h.URL)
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
	case file.Len() > 0:
		resp.Body = file.Bytes()
	}
	return resp, c.cache.save(ctx, key, resp)
}

// fileCopy keeps a download for the cache. Its room is negative if the file did not fit.
type fileCopy struct {
	bytes.Buffer
	room int
}

func (f *fileCopy) beside(into func(*model.Response, io.Reader) error) func(*model.Response, io.Reader) error {
	if into == nil {
		return nil
	}
	return func(resp *model.Response, body io.Reader) error { return into(resp, io.TeeReader(body, f)) }
}

func (f *fileCopy) Write(p []byte) (int, error) {
	if f.room -= len(p); f.room < 0 {
		return len(p), nil
	}
	return f.Buffer.Write(p)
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

// cache keeps a spider's responses in the database. Each is its status on a line, its headers
// as HTTP writes them, and its body, all compressed with s2.
type cache struct {
	store  *store.Store
	spider string
	mask   mask

	// writing is held for a commit, while the pages for the next gather in open.
	writing sync.Mutex
	mu      sync.Mutex
	open    *cacheBatch
}

type cacheBatch struct {
	pages   []store.CachedPage
	written bool
	err     error
}

func digest(key string) []byte {
	sum := sha256.Sum256([]byte(key))
	return sum[:]
}

// load gives nil for a page that is absent. A damaged one counts as absent, and gets replaced.
func (c *cache) load(ctx context.Context, key, url string) (*cachedResponse, error) {
	page, err := c.store.CachedPage(ctx, c.spider, digest(key))
	if err != nil {
		return nil, fmt.Errorf("read the cache: %w", err)
	}
	if page == nil {
		return nil, nil
	}
	plain, _ := s2.Decode(nil, page.Data)
	head, body, _ := bytes.Cut(c.mask.uncover(plain), []byte("\r\n\r\n"))
	lines := textproto.NewReader(bufio.NewReader(bytes.NewReader(head)))
	statusLine, _ := lines.ReadLine()
	header, _ := lines.ReadMIMEHeader()
	status, _ := strconv.Atoi(statusLine)
	if status == 0 {
		return nil, nil
	}
	return &cachedResponse{&model.Response{URL: url, Status: status, Header: http.Header(header), Body: body, Cached: true}, page.StoredAt}, nil
}

// renew gives a page that its server has confirmed, with any cookies that came with that.
func (c *cache) renew(ctx context.Context, key string, cached *cachedResponse, confirmation http.Header) (*model.Response, error) {
	if cookies := confirmation["Set-Cookie"]; cookies != nil {
		cached.Header["Set-Cookie"] = cookies
	}
	if time.Since(cached.storedAt) < cacheRenewal {
		return cached.Response, nil
	}
	return cached.Response, c.save(ctx, key, cached.Response)
}

// save returns once the page is committed, so that no page marked done is missing offline.
// Pages that arrive during a commit share the next.
func (c *cache) save(ctx context.Context, key string, resp *model.Response) error {
	var plain bytes.Buffer
	fmt.Fprintf(&plain, "%d\r\n", resp.Status)
	_ = resp.Header.WriteSubset(&plain, map[string]bool{"Set-Cookie": true})
	plain.WriteString("\r\n")
	plain.Write(resp.Body)
	batch := c.join(store.CachedPage{Spider: c.spider, Request: digest(key), Data: s2.EncodeBetter(nil, c.mask.cover(plain.Bytes()))})

	c.writing.Lock()
	defer c.writing.Unlock()
	if !batch.written {
		c.mu.Lock()
		c.open = nil
		c.mu.Unlock()
		batch.written, batch.err = true, c.store.CachePages(context.WithoutCancel(ctx), batch.pages)
	}
	if batch.err != nil {
		return fmt.Errorf("write the cache: %w", batch.err)
	}
	return nil
}

func (c *cache) join(page store.CachedPage) *cacheBatch {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open == nil {
		c.open = &cacheBatch{}
	}
	c.open.pages = append(c.open.pages, page)
	return c.open
}
