package fetch

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"trawl.example/trawl/jobs/fetch/weburl"
	"trawl.example/trawl/model"
)

// rawServer answers each request by calling answer with its first line. Unlike net/http, it accepts any target.
func rawServer(tb testing.TB, answer func(line []byte) []byte) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { listener.Close() })
	serve := func(conn net.Conn) {
		defer conn.Close()
		var response []byte
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			if response == nil {
				response = answer(lines.Bytes())
			} else if len(lines.Bytes()) == 0 {
				_, _ = conn.Write(response)
				response = nil
			}
		}
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go serve(conn)
		}
	}()
	return "http://" + listener.Addr().String()
}

func TestTargetIsSentByteForByte(t *testing.T) {
	origin := rawServer(t, func(line []byte) []byte {
		return fmt.Appendf(nil, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s", len(line), line)
	})
	c := newClient(t, Config{Crawl: once})
	for _, target := range []string{"/100%", "/a%2Fb%20%C3%A9", "/%C3%A9?q=%E9", "/a[1]|b?c[]={^`\\}|%", "/%7e%41", "/p?", "//a//b%2f", "/*", "/a:b;c=d@e"} {
		equal(t, "request line", string(get(t, c, origin+target).Body), "GET "+target+" HTTP/1.1")
	}
	equal(t, "a URL as it was typed", string(get(t, c, origin+"/a b\r\nX: 1#top").Body), "GET /a%20bX:%201 HTTP/1.1")
	says(t, failure(t, c, "data:,text", Options{}), "not a web address")
}

func TestHeadersStayWhatTheyAre(t *testing.T) {
	s := newSite(t, pages{"/": "ok"})
	c := newClient(t, Config{Crawl: model.Crawl{Headers: map[string]string{"accept-language": "de", "X-Both": "spider"}}})
	do(t, c, model.Request{URL: strings.Replace(s.URL, "//", "//us%40er:p%3Aw@", 1) + "/", Method: "PUT", Body: "text", Headers: map[string]string{
		"X-Scraped": "a\r\nX-Injected: 1\x00", "X-Bytes": "caf\xe9 é", "x-both": "request", "Host": "virtual.example",
	}}, Options{})
	got := s.last(t, "/")
	for name, want := range map[string]string{
		"X-Scraped": "a  X-Injected: 1", "X-Injected": "", "X-Bytes": "caf\xe9 é", "X-Both": "request", "Accept-Language": "de",
	} {
		equal(t, name, strings.Join(got.Header[name], "|"), want)
	}
	user, password, _ := got.BasicAuth()
	equal(t, "request", fmt.Sprint(got.Method, " ", got.Host, " ", got.body, " ", user, " ", password), "PUT virtual.example text us@er p:w")

	_, err := c.Do(t.Context(), &model.Request{URL: s.URL + "/", Headers: map[string]string{"A\r\nB": "1"}}, Options{})
	says(t, err, "not a header name")
	_, err = c.Do(t.Context(), &model.Request{URL: s.URL + "/", Method: "GET /x"}, Options{})
	says(t, err, "not a method")
}

func TestReferrer(t *testing.T) {
	for _, c := range [][3]string{
		{"https://a.example/p?q", "https://a.example/", "https://a.example/p?q"},
		{"https://u:pw@a.example/p", "https://a.example/", "https://a.example/p"},
		{"https://a.example/p?key=~secret.K~", "https://a.example/", "https://a.example/"},
		{"https://u:pw@a.example/p", "https://b.example/", "https://a.example/"},
		{"https://a.example/p", "http://a.example/", ""},
		{"", "http://a.example/", ""},
	} {
		equal(t, c[0]+" to "+c[1], referrerFor(c[0], weburl.Split(c[1])), c[2])
	}
}

func TestSecretsAreRevealedOnlyOnTheWire(t *testing.T) {
	const value, marker = `a&b "c"/+é`, "~secret.K~"
	s := newSite(t, pages{"/": "ok", "/echo": redirectTo(302, "/?k="+url.QueryEscape(value)), "/bad": redirectTo(302, "ftp://h/"+url.QueryEscape(value))})
	c := newClient(t, Config{
		Guard:   Guard{Local: s.as("shop.example", "other.example")},
		Secrets: model.Secrets{{Name: "K", Value: value, Hosts: []string{"shop.example"}}},
		Crawl:   model.Crawl{Domains: []string{"shop.example"}, Auth: &model.Auth{Username: "u", Password: marker}, Headers: map[string]string{"X-Key": marker}},
	})
	post := func(contentType, body string) asked {
		do(t, c, model.Request{URL: "http://shop.example/?k=" + marker, Method: "POST", Body: body, Headers: map[string]string{"content-type": contentType}}, Options{})
		return s.last(t, "/")
	}
	got := post("application/x-www-form-urlencoded", "k="+marker)
	form, _ := url.ParseQuery(got.body)
	_, password, _ := got.BasicAuth()
	var object map[string]string
	is(t, json.Unmarshal([]byte(post("application/json", `{"k":"`+marker+`"}`).body), &object), nil)
	equal(t, "sent", [5]string{got.URL.Query().Get("k"), form.Get("k"), object["k"], password, got.Header.Get("X-Key")}, [5]string{value, value, value, value, value})

	equal(t, "URL after a redirect", get(t, c, "http://shop.example/echo").URL, "http://shop.example/?k="+marker)
	equal(t, "followed with", s.last(t, "/").URL.Query().Get("k"), value)
	says(t, failure(t, c, "http://shop.example/bad", Options{}), "ftp://h/"+marker)

	before := len(s.requests("/"))
	says(t, failure(t, c, "http://other.example/?k="+marker, Options{}), "may not be sent to other.example")
	equal(t, "requests", len(s.requests("/")), before)
}

func TestRetryPolicy(t *testing.T) {
	c := newClient(t, Config{})
	attempts := func(status int, o Options) (n int) {
		for again := true; again; {
			n++
			_, again = c.Retry(&model.Response{Status: status}, nil, n, o)
		}
		return n
	}
	for status, want := range map[int]int{200: 1, 403: 1, 404: 1, 501: 1, 408: 3, 500: 3, 502: 3, 503: 3, 504: 3, 524: 3, 429: 7} {
		equal(t, fmt.Sprint("attempts for ", status), attempts(status, Options{}), want)
		equal(t, "attempts when listed", attempts(status, Options{Statuses: []int{status}}), 1)
	}
	wait, _ := c.Retry(&model.Response{Status: 500}, nil, 1, Options{})
	equal(t, "first wait is short", wait >= 100*time.Millisecond && wait <= 250*time.Millisecond, true)
	wait, _ = c.Retry(&model.Response{Status: 503, Header: http.Header{"Retry-After": {"9"}}}, nil, 1, Options{})
	equal(t, "wait asked for", wait, 9*time.Second)
}

func TestCancellingEndsARequestForGood(t *testing.T) {
	for _, path := range []string{"/", "/robots.txt"} {
		ctx, cancel := context.WithCancel(t.Context())
		s := newSite(t, pages{path: inTurn(func(w http.ResponseWriter, r *http.Request) {
			cancel()
			drip(w, r)
		}, reply(200, ""))})
		c := newClient(t, Config{})
		_, err := c.Do(ctx, &model.Request{URL: s.URL + "/"}, Options{})
		is(t, err, context.Canceled)
		is(t, failure(t, c, s.URL+"/", Options{}), nil)
	}
}

// BenchmarkSmallPage includes the little that its server spends.
func BenchmarkSmallPage(b *testing.B) {
	body := pack(numbered(120), "gzip")
	response := fmt.Appendf(nil, "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Encoding: gzip\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
	origin := rawServer(b, func([]byte) []byte { return response })
	c := newClient(b, Config{Crawl: model.Crawl{PerHost: 16}})
	req := &model.Request{URL: origin + "/shop/item/1.html", Referrer: origin + "/shop/"}
	b.ReportAllocs()
	b.SetParallelism(8)
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			resp, err := c.Try(b.Context(), req, Options{})
			if err != nil {
				b.Error(err)
			}
			Recycle(resp)
		}
	})
}
