package fetch

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"trawl.example/trawl/jobs/fetch/weburl"
	"trawl.example/trawl/model"
)

const (
	anyDomain      = "*"
	maxConcurrency = 10_000
	maxRetries     = 100
	maxScrolls     = 1000
)

// Compile checks the settings for fetching, and gives them with defaults applied and templates
// expanded. Domains stays empty if none is given. Beside "*" it gains the start URLs' hosts,
// since credentials go only to domains that are named.
func Compile(def *model.Definition, vars model.Object) (model.Crawl, model.Problems) {
	c := compiler{vars: vars}
	crawl := def.Crawl
	crawl.Domains = c.domains(def)
	crawl.Headers = c.headers(crawl.Headers)
	crawl.Cookies = c.cookies(crawl.Cookies)
	crawl.Proxies = c.proxies(crawl.Proxies)
	if auth := crawl.Auth; auth != nil {
		crawl.Auth = &model.Auth{Username: c.expand("crawl.auth.username", auth.Username), Password: c.expand("crawl.auth.password", auth.Password)}
		if strings.Contains(crawl.Auth.Username, ":") {
			c.problems.Add("crawl.auth.username", "Basic authentication allows no colon in a user name; put the password under password")
		}
	}
	crawl.UserAgent = oneLine(cmp.Or(c.expand("crawl.user_agent", crawl.UserAgent), headerValue(crawl.Headers, "User-Agent")))
	if hasMarker(crawl.UserAgent) {
		c.problems.Add("crawl.user_agent", "the user agent goes to every site, so it cannot hold a secret")
	}
	crawl = crawl.WithDefaults()
	c.atMost("crawl.concurrency", crawl.Concurrency, maxConcurrency)
	c.atMost("crawl.per_host", crawl.PerHost, maxConcurrency)
	c.atMost("crawl.retries", *crawl.Retries, maxRetries)
	for i, page := range def.Pages {
		if page.Render != nil {
			c.atMost(fmt.Sprintf("pages[%d].render.scroll", i), page.Render.Scroll, maxScrolls)
		}
	}
	return crawl, c.problems
}

type compiler struct {
	vars     model.Object
	problems model.Problems
}

func (c *compiler) expand(path, text string) string {
	expanded, err := model.Expand(text, c.vars, nil)
	c.problems.Check(path, err)
	return expanded
}

func (c *compiler) atMost(path string, value, most int) {
	if value > most {
		c.problems.Add(path, "%d is too many; the most is %d", value, most)
	}
}

func (c *compiler) domains(def *model.Definition) (domains []string) {
	for i, text := range def.Crawl.Domains {
		text, err := model.Expand(text, c.vars, nil)
		if err == nil {
			text, err = parseDomain(text)
		}
		if c.problems.Check(fmt.Sprintf("crawl.domains[%d]", i), err) {
			domains = append(domains, text)
		}
	}
	if !slices.Equal(domains, []string{anyDomain}) {
		return domains
	}
	for _, start := range def.Start {
		text, _ := model.Expand(cmp.Or(start.URL, start.Sitemap), c.vars, model.InURL)
		if url, err := weburl.Parse(text); err == nil {
			domains = append(domains, withoutWWW(weburl.Host(url)))
		}
	}
	slices.Sort(domains)
	return slices.Compact(domains)
}

// parseDomain takes a domain as people write one: with a scheme, a port or a leading wildcard.
func parseDomain(text string) (string, error) {
	name := strings.TrimSpace(text)
	if name == anyDomain {
		return name, nil
	}
	if address, err := netip.ParseAddr(name); err == nil && address.Is6() {
		name = "[" + name + "]"
	}
	if !strings.Contains(name, "://") {
		name = "http://" + strings.TrimPrefix(strings.TrimPrefix(name, "*."), ".")
	}
	url, err := weburl.Parse(name)
	if err != nil || weburl.Target(url) != "/" || strings.ContainsAny(url, "*,;@~") {
		return "", fmt.Errorf("%q is not a domain; write one host name with no path, like shop.example, or \"*\" for any", text)
	}
	return weburl.Host(url), nil
}

func (c *compiler) headers(given map[string]string) map[string]string {
	headers := maps.Clone(given)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		c.problems.Check("crawl.headers."+name, checkHeaderName(name))
		headers[name] = c.expand("crawl.headers."+name, given[name])
	}
	return headers
}

func (c *compiler) cookies(given map[string]string) map[string]string {
	cookies := maps.Clone(given)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		path := "crawl.cookies." + name
		if cookies[name] = c.expand(path, given[name]); name == "" || strings.ContainsAny(name, "=; \t\r\n") {
			c.problems.Add(path, "%q is not a cookie name; write each cookie as name: value", name)
		} else if strings.Contains(cookies[name], ";") {
			c.problems.Add(path, "a cookie's value cannot hold a semicolon; give each cookie a key of its own")
		}
	}
	return cookies
}

// proxies leaves out those that expand to nothing, so that an empty param can mean none.
func (c *compiler) proxies(given []string) (proxies []string) {
	for i, text := range given {
		text, err := model.Expand(text, c.vars, model.InURL)
		if err == nil && text != "" && model.LeadingMarker(text) == "" {
			_, err = parseProxy(text)
		}
		if c.problems.Check(fmt.Sprintf("crawl.proxies[%d]", i), err) && text != "" {
			proxies = append(proxies, text)
		}
	}
	return proxies
}
