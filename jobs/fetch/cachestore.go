package fetch

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"net/textproto"
	"sync"
	"time"

	"github.com/klauspost/compress/s2"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// A revalidated page is written again only at this age, to put off its expiry.
const cacheRenewal = time.Hour

// cache keeps a spider's responses in the database. Each is a line with its status, its URL
// and any that it redirected to, then its headers as HTTP writes them and its body, all compressed with s2.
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
func (c *cache) load(ctx context.Context, key string) (*cachedResponse, error) {
	page, err := c.store.CachedPage(ctx, c.spider, digest(key))
	if err != nil {
		return nil, fmt.Errorf("read the cache: %w", err)
	}
	if page == nil {
		return nil, nil
	}
	plain, _ := s2.Decode(nil, page.Data)
	if resp := decodeResponse(c.mask.uncover(plain)); resp != nil {
		return &cachedResponse{resp, page.StoredAt}, nil
	}
	return nil, nil
}

func encodeResponse(resp *model.Response) []byte {
	var out bytes.Buffer
	fmt.Fprintf(&out, "%d %s", resp.Status, resp.URL)
	if resp.Redirected != nil {
		fmt.Fprintf(&out, " %s", resp.Redirected.URL)
	}
	out.WriteString("\r\n")
	_ = resp.Header.WriteSubset(&out, map[string]bool{"Set-Cookie": true})
	out.WriteString("\r\n")
	out.Write(resp.Body)
	return out.Bytes()
}

func decodeResponse(data []byte) *model.Response {
	head, body, _ := bytes.Cut(data, []byte("\r\n\r\n"))
	lines := textproto.NewReader(bufio.NewReader(bytes.NewReader(head)))
	first, _ := lines.ReadLine()
	header, _ := lines.ReadMIMEHeader()
	resp, redirect := &model.Response{Header: http.Header{}, Body: body, Cached: true}, &model.Request{}
	maps.Copy(resp.Header, header)
	switch fields, _ := fmt.Sscan(first, &resp.Status, &resp.URL, &redirect.URL); fields {
	case 0, 1:
		return nil
	case 3:
		resp.Redirected = redirect
	}
	return resp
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
	batch := c.join(store.CachedPage{Spider: c.spider, Request: digest(key), Data: s2.EncodeBetter(nil, c.mask.cover(encodeResponse(resp)))})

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
