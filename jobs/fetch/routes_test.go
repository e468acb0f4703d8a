package fetch

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/netip"
	"strings"
	"testing"
	"time"

	"trawl.example/trawl/model"
)

// newProxy starts an HTTP proxy that reaches only 127.0.0.1.
func newProxy(t *testing.T) *site {
	dial := Guard{Allow: loopback}.DialContext
	forward := &httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}, Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}
	s := &site{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.asked = append(s.asked, asked{r.Clone(context.Background()), "", time.Now()})
		s.mu.Unlock()
		if r.Method != http.MethodConnect {
			forward.ServeHTTP(w, r)
		} else if far, err := dial(r.Context(), "tcp", r.Host); err == nil {
			near, _, _ := http.NewResponseController(w).Hijack()
			_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
			go relay(near, far)
			relay(far, near)
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func relay(to, from net.Conn) {
	_, _ = io.Copy(to, from)
	to.Close()
}

func TestProxiesRotate(t *testing.T) {
	s, first, second := newSite(t, pages{"/a|b": "ok"}), newProxy(t), newProxy(t)
	c := newClient(t, Config{
		Crawl: model.Crawl{Robots: new(false), Proxies: []string{strings.Replace(first.URL, "http://", "user:~secret.PW~@", 1), "~secret.WHOLE~"}},
		Secrets: model.Secrets{
			{Name: "PW", Value: "p@ss/word", Hosts: []string{"127.0.0.1"}},
			{Name: "WHOLE", Value: second.URL, Hosts: []string{"127.0.0.1"}},
		},
	})
	for range 4 {
		equal(t, "body", string(get(t, c, s.URL+"/a|b?c").Body), "ok")
	}
	equal(t, "requests by the first", len(first.requests("")), 2)
	equal(t, "requests by the second", len(second.requests("")), 2)
	equal(t, "target", first.last(t, "").RequestURI, s.URL+"/a|b?c")
	equal(t, "login", first.last(t, "").Header.Get("Proxy-Authorization"), "Basic dXNlcjpwQHNzL3dvcmQ=")
}

func TestProxySecretsKeepToTheirHosts(t *testing.T) {
	_, err := New(Config{Crawl: model.Crawl{Proxies: []string{"http://u:~secret.PW~@proxy.example"}}, Secrets: model.Secrets{{Name: "PW", Value: "x", Hosts: []string{"shop.example"}}}})
	says(t, err, "may not be sent to proxy.example")
}

func TestAddressRuleCoversProxyAndTarget(t *testing.T) {
	s, proxy := newSite(t, pages{"/": "ok"}), newProxy(t)
	for _, config := range []Config{
		{Guard: Guard{Local: s.as("shop.example"), Trusted: []string{"localhost"}}, Crawl: model.Crawl{Proxies: []string{proxy.URL}}},
		{Guard: Guard{Local: proxy.as("proxy.example")}, Crawl: model.Crawl{Proxies: []string{"proxy.example:8080"}}},
	} {
		c := newClient(t, config)
		is(t, failure(t, c, s.URL+"/", Options{}), model.ErrForbidden)
	}
	// Here the target is trusted and the proxy is not.
	c := newClient(t, Config{Guard: Guard{Trusted: []string{"localhost"}}, Crawl: model.Crawl{Proxies: []string{proxy.URL}}})
	is(t, failure(t, c, strings.Replace(s.URL, "127.0.0.1", "localhost", 1)+"/", Options{}), model.ErrForbidden)
	equal(t, "requests", len(proxy.requests(""))+len(s.requests("")), 0)
}

func TestAddressRule(t *testing.T) {
	for _, address := range strings.Fields(`127.0.0.1 127.9.9.9 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1 0.0.0.0 0.1.2.3 224.0.0.1
		255.255.255.255 240.0.0.1 198.18.0.1 :: ::1 fe80::1%eth0 fc00::1 fd00:ec2::254 ff02::1 fec0::1 ::ffff:127.0.0.1 ::ffff:169.254.169.254
		::127.0.0.1 ::ffff:0:a00:1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:7f00:1:: 2001::1`) {
		err := Guard{Trusted: []string{"*", "example"}}.check("host.example", netip.MustParseAddr(address))
		is(t, err, model.ErrForbidden)
		says(t, err, "--allow-net")
	}
	guard := Guard{Allow: []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}, Trusted: []string{"Intranet.example", "[::1]"}}
	for _, c := range []struct {
		host, address string
		allowed       bool
	}{
		{"a", "93.184.215.14", true}, {"a", "172.32.0.1", true}, {"a", "2606:4700::1111", true}, {"a", "64:ff9b::8.8.8.8", true},
		{"a", "10.9.9.9", true}, {"a", "::ffff:10.9.9.9", true}, {"a", "192.168.0.1", false},
		{"intranet.example", "192.168.0.1", true}, {"www.intranet.example.", "192.168.0.1", true}, {"sub.intranet.example", "192.168.0.1", false},
		{"::1", "::1", true},
	} {
		equal(t, c.host+" at "+c.address, guard.check(c.host, netip.MustParseAddr(c.address)) == nil, c.allowed)
	}
}

func TestAddressRuleCoversRedirects(t *testing.T) {
	private := newSite(t, pages{})
	s := newSite(t, pages{"/": redirectTo(302, private.URL), "/name": redirectTo(302, strings.Replace(private.URL, "127.0.0.1", "0x7f.1", 1))})
	c := newClient(t, Config{Guard: Guard{Local: s.as("shop.example")}})
	for _, path := range []string{"/", "/name"} {
		says(t, failure(t, c, "http://shop.example"+path, Options{}), "--allow-net 127.0.0.1/32")
		equal(t, "attempts", len(s.requests(path)), 1)
	}
	equal(t, "requests to the private server", len(private.requests("")), 0)
}

func TestHTTP2AndCertificates(t *testing.T) {
	s := unstartedSite(t, pages{"/a|b": "ok", "//x|y": "ok"})
	s.EnableHTTP2 = true
	s.StartTLS()
	_, err := newClient(t, Config{Crawl: model.Crawl{Robots: new(false)}}).Try(t.Context(), &model.Request{URL: s.URL + "/"}, Options{})
	says(t, err, "certificate")

	c := newClient(t, Config{})
	_, again := c.Retry(nil, err, 1, Options{})
	equal(t, "a bad certificate is retried", again, false)
	c.routes.direct.transport.TLSClientConfig = s.Client().Transport.(*http.Transport).TLSClientConfig.Clone()
	for _, target := range []string{"/a|b?{c}", "//x|y"} {
		get(t, c, s.URL+target)
		equal(t, "request", s.last(t, "").Proto+" "+s.last(t, "").RequestURI, "HTTP/2.0 "+target)
	}
}
