package fetch

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/klauspost/compress/s2"

	"trawl.example/trawl/jobs/fetch/weburl"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store/storetest"
)

func validated(body, validator, condition, value string) func(http.ResponseWriter, *http.Request) {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(condition) == value {
			w.WriteHeader(http.StatusNotModified)
		} else {
			reply(200, pack(body, "gzip"), validator, value, "Content-Encoding", "gzip", "Content-Type", "text/x-page")(w, r)
		}
	}
}

func tagged(body string) func(http.ResponseWriter, *http.Request) {
	return validated(body, "ETag", "If-None-Match", `"`+body+`"`)
}

func cacheConfig(t *testing.T) Config {
	return Config{Store: storetest.Open(t), Spider: "shop", Crawl: model.Crawl{Cache: true, Retries: new(0)}}
}

func TestCacheRevalidates(t *testing.T) {
	s := newSite(t, pages{
		"/tag":      tagged("a"),
		"/date":     validated("b\r\n\r\nb", "Last-Modified", "If-Modified-Since", "Sat, 01 Jan 2000 00:00:00 GMT"),
		"/changing": inTurn(tagged("old"), tagged("new")),
	})
	config := cacheConfig(t)
	for _, want := range []string{"a false|b\r\n\r\nb false|old false|", "a true|b\r\n\r\nb true|new false|", "a true|b\r\n\r\nb true|new true|"} {
		c, got := newClient(t, config), ""
		for _, path := range []string{"/tag", "/date", "/changing"} {
			resp := get(t, c, s.URL+path)
			got += fmt.Sprint(string(resp.Body), " ", resp.Cached, "|")
			equal(t, "response", fmt.Sprint(resp.Status, resp.Header.Get("Content-Type"), resp.URL), "200text/x-page"+s.URL+path)
			Recycle(resp)
		}
		equal(t, "pages", got, want)
	}
	config.Spider = "another"
	equal(t, "cached for another spider", get(t, newClient(t, config), s.URL+"/tag").Cached, false)
}

func TestOfflineUsesNoNetwork(t *testing.T) {
	s := newSite(t, pages{
		"/robots.txt": "User-agent: *\nDisallow: /barred", "/moved": redirectTo(302, "/page"), "/page": inTurn(tagged("page"), reply(500, "")),
		"/file": tagged("file"), "/search": inTurn(reply(200, "first"), reply(200, "second")),
	})
	crawl := func(c *Client) (got string) {
		for _, req := range []model.Request{{URL: "/moved"}, {URL: "/gone"}, {URL: "/search", Method: "POST", Body: "1"}, {URL: "/search", Method: "POST", Body: "2"}} {
			req.URL = s.URL + req.URL
			resp := do(t, c, req, Options{})
			got += fmt.Sprintln(resp.URL, resp.Status, string(resp.Body))
		}
		var file string
		is(t, c.Download(t.Context(), s.URL+"/file", readInto(&file)), nil)
		is(t, failure(t, c, s.URL+"/barred", Options{}), ErrBarred)
		return got + file
	}
	config := cacheConfig(t)
	want := crawl(newClient(t, config))
	equal(t, "a passing fault, which must not be kept", get(t, newClient(t, config), s.URL+"/page").Status, 500)

	online := len(s.requests(""))
	config.Offline, config.Crawl.Cache = true, false
	c := newClient(t, config)
	equal(t, "offline", crawl(c), want)
	says(t, failure(t, c, s.URL+"/new", Options{}), "not in the cache")
	equal(t, "requests", len(s.requests("")), online)
}

func TestCacheHoldsNoSecretOrCookie(t *testing.T) {
	const value = "hunter2 &co"
	page := value + "|" + url.QueryEscape(value)
	s := newSite(t, pages{"/": reply(200, page, "Set-Cookie", "session=abcdef", "X-Echo", value)})
	config := cacheConfig(t)
	config.Secrets = model.Secrets{{Name: "K", Value: value, Hosts: []string{"*"}}}
	req := model.Request{URL: s.URL + "/?k=~secret.K~"}
	do(t, newClient(t, config), req, Options{})

	stored, err := config.Store.CachedPage(t.Context(), "shop", digest(weburl.Canonical(&req)))
	is(t, err, nil)
	if plain, err := s2.Decode(nil, stored.Data); err != nil || strings.Contains(string(plain), "hunter2") || strings.Contains(string(plain), "abcdef") {
		t.Errorf("stored %q, %v", plain, err)
	}
	config.Offline = true
	resp := do(t, newClient(t, config), req, Options{})
	equal(t, "read back", string(resp.Body)+resp.Header.Get("X-Echo"), page+value)
}

func TestCacheKeepsEveryConcurrentPage(t *testing.T) {
	s, config := newSite(t, pages{}), cacheConfig(t)
	config.Crawl.Robots, config.Crawl.PerHost = new(false), 16
	c := newClient(t, config)
	var requests sync.WaitGroup
	for i := range 120 {
		requests.Go(func() { is(t, failure(t, c, fmt.Sprint(s.URL, "/", i%100), Options{}), nil) })
	}
	requests.Wait()
	usage, err := config.Store.CacheUsage(t.Context())
	if err != nil || len(usage) != 1 || usage[0].Pages != 100 || usage[0].Bytes < 100*50 {
		t.Fatalf("usage = %v, %v", usage, err)
	}
}
