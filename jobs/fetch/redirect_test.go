package fetch

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"trawl.example/trawl/model"
)

func TestRedirectMethods(t *testing.T) {
	c := newClient(t, Config{Crawl: once})
	for _, r := range []struct {
		status       int
		method, want string
	}{
		{301, "POST", "GET"}, {302, "POST", "GET"}, {303, "PUT", "GET"},
		{302, "PUT", "PUT a=1 text/plain"}, {307, "POST", "POST a=1 text/plain"}, {308, "POST", "POST a=1 text/plain"},
	} {
		s := newSite(t, pages{"/": redirectTo(r.status, "/to#part"), "/to": "ok"})
		resp := do(t, c, model.Request{URL: s.URL + "/", Method: r.method, Body: "a=1", Page: "p", Headers: map[string]string{"Content-Type": "text/plain"}}, Options{})
		got := s.last(t, "/to")
		equal(t, fmt.Sprint(r.status, r.method), strings.TrimSpace(got.Method+" "+got.body+" "+got.Header.Get("Content-Type")), r.want)
		equal(t, "last request", resp.URL+resp.Redirected.URL+resp.Redirected.Page, s.URL+"/to"+s.URL+"/top")
	}
}

func TestLocationKeepsItsBytes(t *testing.T) {
	c := newClient(t, Config{Crawl: once})
	for location, want := range map[string]string{"/caf\xC3\xA9": "/caf%C3%A9", "/caf\xE9?q=\xE9": "/caf%E9?q=%E9", "a b": "/a%20b", `\x\..\y`: "/y"} {
		s := newSite(t, pages{"/": redirectTo(302, location)})
		get(t, c, s.URL+"/")
		equal(t, "target", s.last(t, "").RequestURI, want)
	}
}

func TestGateThatRedirectsToItself(t *testing.T) {
	s := newSite(t, pages{"/loop": redirectTo(302, "/loop"), "/lost": reply(302, "no location"), "/gate": func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Cookie") != "seen=1" {
			reply(302, "", "Location", "/gate", "Set-Cookie", "seen=1")(w, r)
		}
	}})
	c := newClient(t, Config{})
	resp := get(t, c, s.URL+"/gate")
	equal(t, "status", resp.Status, 200)
	equal(t, "redirected", resp.Redirected, nil)

	says(t, failure(t, c, s.URL+"/loop", Options{}), "more than 20 redirects")
	equal(t, "requests", len(s.requests("/loop")), 21)
	equal(t, "without a location", get(t, c, s.URL+"/lost").Status, 302)
	equal(t, "when listed", do(t, c, model.Request{URL: s.URL + "/loop"}, Options{Statuses: []int{302}}).Status, 302)
}

func TestCredentialsStayOnTheirSite(t *testing.T) {
	s := newSite(t, pages{"/to": "ok", "/": func(w http.ResponseWriter, r *http.Request) {
		reply(307, "", "Location", "http://"+r.URL.RawQuery+"/to", "Set-Cookie", "jar=1")(w, r)
	}})
	crawl, _ := Compile(&model.Definition{Start: []model.Start{{URL: "http://shop.example/"}}, Crawl: model.Crawl{
		Domains: []string{"*"}, Auth: &model.Auth{Username: "u"}, Headers: map[string]string{"X-Key": "key"}, Cookies: map[string]string{"c": "1"},
	}}, nil)
	c := newClient(t, Config{Crawl: crawl, Guard: Guard{Local: s.as("shop.example", "www.shop.example", "api.shop.example", "other.example", "notshop.example")}})
	for to, want := range map[string]string{
		"shop.example":      "Basic dTo=|key|jar=1; c=1|own",
		"www.shop.example":  "Basic dTo=|key|c=1|own",
		"api.shop.example":  "Basic dTo=|key|c=1|",
		"shop.example:8080": "||jar=1|",
		"other.example":     "|||",
		"notshop.example":   "|||",
	} {
		do(t, c, model.Request{URL: "http://shop.example/?" + to, Headers: map[string]string{"X-Own": "own"}}, Options{})
		h := s.last(t, "/to").Header
		equal(t, "sent to "+to, strings.Join([]string{h.Get("Authorization"), h.Get("X-Key"), h.Get("Cookie"), h.Get("X-Own")}, "|"), want)
	}
	for _, r := range s.requests("/robots.txt") {
		equal(t, "key with the robots.txt of "+r.Host, r.Header.Get("X-Key") != "", strings.HasSuffix("."+r.Host, ".shop.example"))
	}
	_, err := c.Do(t.Context(), &model.Request{URL: "http://shop.example/?other.example", Method: "POST", Body: "pw=~secret.PW~"}, Options{})
	says(t, err, "carry a secret to another site")
}

func TestStayOnSite(t *testing.T) {
	s := newSite(t, pages{"/to": "ok", "/www": redirectTo(301, "//www.shop.example/to"), "/off": redirectTo(301, "//other.example/to")})
	c := newClient(t, Config{Crawl: model.Crawl{Domains: []string{"shop.example"}}, Guard: Guard{Local: s.as("shop.example", "www.shop.example", "other.example")}})
	is(t, failure(t, c, "http://shop.example/www", Options{StayOnSite: true}), nil)
	is(t, failure(t, c, "http://shop.example/off", Options{StayOnSite: true}), ErrOffsite)
	equal(t, "pages fetched", len(s.requests("/to")), 1)
}

func TestMetaRefresh(t *testing.T) {
	const tag = `<meta http-equiv="refresh" content="0; url=next">`
	for page, want := range map[string]string{
		tag: "/a/next",
		`<META CONTENT="5;URL='/x?a=1&amp;b' " HTTP-EQUIV=REFRESH>`:                "/x?a=1&b",
		`<base href="/shop/"><meta http-equiv=Refresh content="0.5, p1">`:          "/shop/p1",
		"<meta charset=latin1><meta http-equiv=refresh content='0;url=\xe9?\xe9'>": "/a/%C3%A9?%E9",
		"<noscript>" + tag + "</noscript>":                                         "",
		"<!-- " + tag + " -->":                                                     "",
		"<script>'" + tag + "'</script>":                                           "",
		`<meta http-equiv="refresh" content="30">`:                                 "",
		`<meta http-equiv="refresh" content="30; url=b#top">`:                      "",
		`<meta http-equiv="refresh" content="900; url=/logout">`:                   "",
		`<meta http-equiv="refresh" content="0; url=javascript:go()">`:             "",
		`<meta name="refresh" content="0; url=next">`:                              "",
	} {
		equal(t, page, strings.TrimPrefix(metaRefresh(&model.Response{URL: "http://h/a/b", Body: []byte(page)}), "http://h"), want)
	}
	s := newSite(t, pages{"/": tag, "/next": "arrived", "/text": reply(200, tag, "Content-Type", "text/plain")})
	c := newClient(t, Config{})
	equal(t, "HTML", string(get(t, c, s.URL+"/").Body), "arrived")
	equal(t, "plain text", string(get(t, c, s.URL+"/text").Body), tag)
}
