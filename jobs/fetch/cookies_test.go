package fetch

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"trawl.example/trawl/model"
)

func sortedCookies(line string) string {
	return strings.Join(slices.Sorted(strings.SplitSeq(line, "; ")), "; ")
}

func TestJarSurvivesAResume(t *testing.T) {
	j := newJar(nil)
	j.receive("https://www.shop.example/a/b?c/d", []string{
		"host=1; Path=/", "wide=2; Domain=.Shop.example; Path=/; Max-Age=999999999999", "folder=3", "safe=4; Secure; Path=/",
		`json={"a": "é\"}; Path=/`, "gone=5; Path=/", "gone=; Path=/; Max-Age=0", "past=6; Expires=Thu, 01-Jan-1998 00:00:00 GMT",
		"foreign=7; Domain=other.example", "suffix=8; Domain=example", "sibling=9; Domain=api.shop.example", "no value",
	})
	j.receive("http://[::1]:81/", []string{"six=6"})
	for _, j := range []*jar{j, newJar(j.snapshot())} {
		for url, want := range map[string]string{
			"https://www.shop.example/a/x": `folder=3; host=1; json={"a": "é\"}; safe=4; wide=2`,
			"http://www.shop.example/":     `host=1; json={"a": "é\"}; wide=2`,
			"https://api.shop.example/a/":  "wide=2",
			"https://other.example/":       "",
			"http://[::1]/":                "six=6",
		} {
			equal(t, url, sortedCookies(j.line(url)), want)
		}
		equal(t, "an unchanged jar is offered", j.snapshot() != nil, false)
	}
}

func TestJarIsBounded(t *testing.T) {
	j := newJar(nil)
	for i := range 1000 {
		j.receive("http://shop.example/", []string{fmt.Sprintf("c%d=1", i), "session=s"})
	}
	line := j.line("http://shop.example/")
	equal(t, "cookies", strings.Count(line, "="), maxCookiesPerSite)
	equal(t, "the renewed cookie is kept", strings.Contains(line, "session=s"), true)
}

func TestStateCarriesCookiesButNoSecret(t *testing.T) {
	s := newSite(t, pages{"/": reply(200, "", "Set-Cookie", "token=t0p secret", "Set-Cookie", "lang=de")})
	config := Config{
		Secrets: model.Secrets{{Name: "T", Value: "t0p secret", Hosts: []string{"*"}}},
		Crawl:   model.Crawl{Cookies: map[string]string{"lang": "en", "consent": "yes"}},
	}
	c := newClient(t, config)
	equal(t, "state at first", c.State() == nil, true)
	get(t, c, s.URL+"/")
	equal(t, "first cookies", s.last(t, "/").Header.Get("Cookie"), "consent=yes; lang=en")

	config.State = c.State()
	equal(t, "the state holds the secret", strings.Contains(string(config.State), "t0p"), false)
	do(t, newClient(t, config), model.Request{URL: s.URL + "/", Headers: map[string]string{"cookie": "own=1"}}, Options{})
	equal(t, "resumed cookies", sortedCookies(s.last(t, "/").Header.Get("Cookie")), "consent=yes; lang=de; own=1; token=t0p secret")
}
