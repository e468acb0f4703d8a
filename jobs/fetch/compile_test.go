package fetch

import (
	"fmt"
	"strings"
	"testing"

	"trawl.example/trawl/model"
)

func TestCompile(t *testing.T) {
	def := &model.Definition{Crawl: model.Crawl{
		Domains: []string{" Shop.Example ", "https://a.example:8443/", "*.b.example", "faß.example", "::1", "%(site)s"},
		Headers: map[string]string{"user-agent": "Bot/%(n)02d", "X-Key": "%(secret.K)s"},
		Proxies: []string{"%(none)s", "%(secret.P)s", "socks5://u:%(secret.K)s@p.example:1080"},
	}}
	crawl, problems := Compile(def, model.Object{{Name: "site", Value: "http://c.example"}, {Name: "n", Value: "7"}, {Name: "none", Value: ""}})
	is(t, problems.Err(), nil)
	equal(t, "domains", fmt.Sprint(crawl.Domains), "[shop.example a.example b.example xn--fa-hia.example [::1] c.example]")
	equal(t, "proxies", fmt.Sprint(crawl.Proxies), "[~secret.P~ socks5://u:~secret.K~@p.example:1080]")
	equal(t, "headers", crawl.UserAgent+" "+crawl.Headers["X-Key"], "Bot/07 ~secret.K~")
	equal(t, "the definition's own header", def.Crawl.Headers["X-Key"], "%(secret.K)s")
}

func TestCompileReportsEveryProblem(t *testing.T) {
	_, problems := Compile(&model.Definition{Pages: []model.Page{{Render: &model.Render{Scroll: 5000}}}, Crawl: model.Crawl{
		Domains: []string{"a.example/shop", "a.example, b.example", ""}, Concurrency: 1 << 30, UserAgent: "%(secret.K)s",
		Headers: map[string]string{"Bad name": "1", "X": "%(nope)s"}, Cookies: map[string]string{"a": "1; b=2"},
		Auth: &model.Auth{Username: "a:b"}, Proxies: []string{"ftp://u:hunter2@p.example"},
	}}, nil)
	var paths []string
	for _, problem := range problems {
		paths = append(paths, strings.TrimPrefix(problem.Path, "crawl."))
	}
	equal(t, "paths", strings.Join(paths, ","),
		"domains[0],domains[1],domains[2],headers.Bad name,headers.X,cookies.a,proxies[0],auth.username,user_agent,concurrency,pages[0].render.scroll")
	equal(t, "a password is shown", strings.Contains(problems.Error(), "hunter2"), false)
}
