package fetch

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"trawl.example/trawl/jobs/fetch/weburl"
	"trawl.example/trawl/model"
)

const (
	maxHeaderBytes = 1 << 20
	maxCleared     = 10_000
)

// route is one way out: direct, or through a proxy. Proxy environment variables play no part.
type route struct {
	transport *http.Transport
	proxy     *url.URL
}

func newRoute(crawl model.Crawl, guard Guard, proxy *url.URL) *route {
	return &route{proxy: proxy, transport: &http.Transport{
		Proxy:                  http.ProxyURL(proxy),
		DialContext:            guard.DialContext,
		ForceAttemptHTTP2:      true,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 15 * time.Second},
		TLSHandshakeTimeout:    crawl.Timeout.Std(),
		DisableCompression:     true,
		MaxIdleConns:           max(4*crawl.Concurrency, 512),
		MaxIdleConnsPerHost:    crawl.Concurrency,
		IdleConnTimeout:        idleAfter,
		MaxResponseHeaderBytes: maxHeaderBytes,
		ReadBufferSize:         16 << 10,
	}}
}

// forwards reports whether a proxy reads requests of this scheme, and so needs their whole URL.
func (r *route) forwards(scheme string) bool {
	return r.proxy != nil && scheme == "http" && strings.HasPrefix(r.proxy.Scheme, "http")
}

// routes uses a run's proxies in rotation.
type routes struct {
	guard   Guard
	direct  *route
	proxied []*route
	next    atomic.Uint64

	mu sync.Mutex
	// cleared says when each target last passed the address rule, to spare a lookup a request.
	cleared map[string]time.Time
}

func newRoutes(crawl model.Crawl, guard Guard, secrets model.Secrets) (*routes, error) {
	r := &routes{guard: guard, direct: newRoute(crawl, guard, nil), cleared: map[string]time.Time{}}
	for i, text := range crawl.Proxies {
		proxy, err := revealProxy(text, secrets)
		if err != nil {
			return nil, fmt.Errorf("crawl.proxies[%d]: %w", i, err)
		}
		r.proxied = append(r.proxied, newRoute(crawl, guard, proxy))
	}
	return r, nil
}

func (r *routes) pick(ctx context.Context, host string) (*route, error) {
	if len(r.proxied) == 0 || r.guard.Local[host] != nil {
		return r.direct, nil
	}
	return r.proxied[(r.next.Add(1)-1)%uint64(len(r.proxied))], r.checkTarget(ctx, host)
}

func (r *routes) checkTarget(ctx context.Context, host string) error {
	r.mu.Lock()
	checked := r.cleared[host]
	r.mu.Unlock()
	if time.Since(checked) < idleAfter {
		return nil
	}
	if err := r.guard.checkTarget(ctx, host); err != nil {
		return networkError(ctx, err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.cleared) >= maxCleared {
		clear(r.cleared)
	}
	r.cleared[host] = time.Now()
	return nil
}

func (r *routes) close() {
	r.direct.transport.CloseIdleConnections()
	for _, route := range r.proxied {
		route.transport.CloseIdleConnections()
	}
}

// revealProxy fills in a proxy's secrets, one of which may be the whole URL.
func revealProxy(text string, secrets model.Secrets) (*url.URL, error) {
	proxy, err := parseProxy(secrets.FillAddress(text))
	if err == nil {
		err = secrets.Permit(text, proxyHost(proxy))
	}
	return proxy, err
}

func proxyHost(proxy *url.URL) string {
	return weburl.Parts{Authority: strings.ToLower(proxy.Host)}.Host()
}

// ProxyHosts lists the hosts of a crawl's proxies, which may come from secrets.
func ProxyHosts(crawl model.Crawl, secrets model.Secrets) (hosts []string) {
	for _, text := range crawl.Proxies {
		if proxy, err := parseProxy(secrets.FillAddress(text)); err == nil {
			hosts = append(hosts, proxyHost(proxy))
		}
	}
	return hosts
}

// parseProxy takes a proxy without a scheme for an HTTP one, as curl and Scrapy do.
func parseProxy(text string) (*url.URL, error) {
	if text = strings.TrimSpace(text); !strings.Contains(text, "://") {
		text = "http://" + text
	}
	proxy, err := url.Parse(text)
	if err != nil || proxy.Hostname() == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, proxy.Scheme) {
		// The text may hold a password, so it is not quoted.
		return nil, errors.New("this is not a proxy's URL; write it like http://user:password@proxy.example:8080, with http, https or socks5")
	}
	return proxy, nil
}
