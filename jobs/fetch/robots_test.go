package fetch

import (
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"trawl.example/trawl/model"
)

func TestRobotsBarPagesAndRedirects(t *testing.T) {
	s := newSite(t, pages{
		"/robots.txt": redirectTo(301, "/rules"), "/rules": "User-agent: *\nDisallow: /d/\nAllow: /d/$\nDisallow: /*?sort=",
		"/hop": redirectTo(302, "/d/2"),
	})
	c := newClient(t, Config{})
	for path, want := range map[string]error{"/d/": nil, "/l": nil, "/d/1": ErrBarred, "/l?sort=a": ErrBarred, "/hop": ErrBarred} {
		is(t, failure(t, c, s.URL+path, Options{}), want)
	}
	equal(t, "requests", len(s.requests("")), 5)
	is(t, failure(t, newClient(t, Config{Crawl: once}), s.URL+"/d/1", Options{}), nil)
}

func TestRobotsThatAreUnavailableAllowAll(t *testing.T) {
	const barAll = "User-agent: *\nDisallow: /"
	c := newClient(t, Config{})
	for _, robots := range []any{
		reply(401, barAll), reply(403, barAll), reply(404, barAll), redirectTo(302, "/robots.txt"), "<html>Welcome</html>",
		inTurn(reply(500, ""), reply(404, "")),
		// The limit falls within the last line, which must not be read as "Disallow: /".
		strings.Repeat("\n", maxRobots-len(barAll)) + barAll + "private",
	} {
		is(t, failure(t, c, newSite(t, pages{"/robots.txt": robots}).URL+"/", Options{}), nil)
	}
}

func TestUnreachableRobotsFailThePageButAreAskedAgain(t *testing.T) {
	c := newClient(t, Config{Crawl: model.Crawl{Retries: new(1)}})
	cut := reply(200, "", "Content-Length", "9")
	for _, robots := range []any{inTurn(reply(503, ""), reply(500, ""), reply(200, "")), inTurn(cut, cut, reply(200, ""))} {
		s := newSite(t, pages{"/robots.txt": robots})
		err := failure(t, c, s.URL+"/", Options{})
		says(t, err, "robots.txt could not be read")
		equal(t, "barred", errors.Is(err, ErrBarred), false)
		equal(t, "requests", len(s.requests("")), 2)
		is(t, failure(t, c, s.URL+"/", Options{}), nil)
	}
}

func TestCrawlDelay(t *testing.T) {
	s := newSite(t, pages{"/robots.txt": "User-agent: trawl\nCrawl-delay: 0.1"})
	c := newClient(t, Config{Crawl: model.Crawl{Delay: model.Duration(time.Millisecond)}})
	began := time.Now()
	for range 3 {
		get(t, c, s.URL+"/")
	}
	equal(t, "three gaps have passed", time.Since(began) >= 300*time.Millisecond, true)
}

func TestRobotsCacheIsBounded(t *testing.T) {
	var cache robotsCache
	for i := range maxRobotsWeight/4 + 100 {
		o := origin{"http", strconv.Itoa(i)}
		file, _, _ := cache.find(o)
		cache.settle(o, file)
	}
	equal(t, "origins", len(cache.byOrigin), maxRobotsWeight/4)
}
