package fetch

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/publicsuffix"

	"trawl.example/trawl/jobs/fetch/weburl"
)

const (
	// These two limits are Chromium's.
	maxCookieBytes    = 4096
	maxCookiesPerSite = 180
	// A jar larger than largeJar is offered for saving only once in largeJarPause.
	largeJar      = 256 << 10
	largeJarPause = 5 * time.Second
)

// jar leaves the rules of cookies to net/http. That jar cannot be listed, so this one also
// keeps what it was told, to tell it again after a resume or to a browser.
type jar struct {
	rules *cookiejar.Jar
	used  atomic.Bool

	mu sync.Mutex
	// bySite holds the cookies of each registered domain, oldest first.
	bySite     map[string][]cookie
	changed    bool
	nextSaving time.Time
}

// cookie has a Path, and any lifetime as Expires.
type cookie struct {
	*http.Cookie
	// from is the host that set it.
	from string
}

func (c cookie) sameAs(other cookie) bool {
	return c.Name == other.Name && c.Path == other.Path && c.scope() == other.scope()
}

func (c cookie) scope() string { return cmp.Or(c.Domain, c.from) }

func (c cookie) alive() bool { return c.Expires.IsZero() || time.Until(c.Expires) > 0 }

func newJar(state []byte) *jar {
	rules, _ := cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List})
	j := &jar{rules: rules, bySite: map[string][]cookie{}}
	for line := range strings.Lines(string(state)) {
		host, setCookie, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		j.receive("https://"+host+"/", []string{setCookie})
	}
	j.changed = false
	return j
}

// line gives the Cookie header for a URL.
func (j *jar) line(pageURL string) string {
	if !j.used.Load() {
		return ""
	}
	parts := weburl.Split(pageURL)
	path, _, _ := strings.Cut(parts.Target, "?")
	var pairs []string
	for _, c := range j.rules.Cookies(&url.URL{Scheme: parts.Scheme, Host: parts.Host(), Path: path}) {
		pairs = append(pairs, c.Name+"="+c.Value)
	}
	return strings.Join(pairs, "; ")
}

// receive takes the Set-Cookie headers of a response.
func (j *jar) receive(pageURL string, lines []string) {
	for _, line := range lines {
		if c, ok := parseCookie(weburl.Split(pageURL), line); ok {
			j.set(c)
		}
	}
}

// parseCookie keeps the name and value as bytes: browsers take many that net/http refuses.
func parseCookie(from weburl.Parts, line string) (cookie, bool) {
	pair, attributes, _ := strings.Cut(line, ";")
	name, value, named := strings.Cut(pair, "=")
	c, err := http.ParseSetCookie("name=value;" + attributes)
	if err != nil || !named || len(pair) > maxCookieBytes {
		return cookie{}, false
	}
	c.Name, c.Value, c.Raw = strings.Trim(name, " \t"), strings.Trim(value, " \t"), ""
	c.Domain = strings.ToLower(strings.TrimPrefix(c.Domain, "."))
	if !strings.HasPrefix(c.Path, "/") {
		path, _, _ := strings.Cut(from.Target, "?")
		c.Path = cmp.Or(path[:max(strings.LastIndexByte(path, '/'), 0)], "/")
	}
	if c.MaxAge != 0 {
		c.Expires, c.MaxAge = time.Now().Add(time.Duration(min(c.MaxAge, 1<<30))*time.Second), 0
	}
	return cookie{c, strings.Clone(from.Host())}, c.Name != ""
}

func (j *jar) set(c cookie) {
	site := siteOf(c.from)
	if siteOf(c.scope()) != site || !strings.HasSuffix("."+c.from, "."+c.scope()) {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.tell(c)
	kept := slices.DeleteFunc(j.bySite[site], c.sameAs)
	if c.alive() {
		kept = append(kept, c)
	}
	if len(kept) > maxCookiesPerSite {
		j.tell(kept[0].expired())
		kept = slices.Delete(kept, 0, 1)
	}
	j.bySite[site], j.changed = kept, true
	j.used.Store(true)
}

func (j *jar) tell(c cookie) {
	j.rules.SetCookies(&url.URL{Scheme: "https", Host: c.from}, []*http.Cookie{c.Cookie})
}

func (c cookie) expired() cookie {
	return cookie{&http.Cookie{Name: c.Name, Domain: c.Domain, Path: c.Path, Expires: time.Unix(1, 0)}, c.from}
}

func siteOf(host string) string {
	site, _ := publicsuffix.EffectiveTLDPlusOne(host)
	return cmp.Or(site, host)
}

// forBrowser lists the cookies of a host's site, in the form of chromium.Page.
func (j *jar) forBrowser(host string) (cookies []http.Cookie) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, c := range j.bySite[siteOf(host)] {
		listed := *c.Cookie
		if listed.Domain = c.from; c.Domain != "" {
			listed.Domain = "." + c.Domain
		}
		if c.alive() {
			cookies = append(cookies, listed)
		}
	}
	return cookies
}

// fromBrowser takes cookies in the form of chromium.Result.
func (j *jar) fromBrowser(cookies []http.Cookie) {
	for _, c := range cookies {
		host, shared := strings.CutPrefix(c.Domain, ".")
		if c.Domain = ""; shared {
			c.Domain = host
		}
		if c.Name != "" {
			j.set(cookie{&c, host})
		}
	}
}

// snapshot writes each cookie on a line, as its host and a Set-Cookie header.
func (j *jar) snapshot() []byte {
	j.mu.Lock()
	defer j.mu.Unlock()
	if !j.changed || time.Now().Before(j.nextSaving) {
		return nil
	}
	// The empty line tells an emptied jar from an unchanged one.
	state := bytes.NewBufferString("\n")
	for _, cookies := range j.bySite {
		for _, c := range cookies {
			attributes := *c.Cookie
			attributes.Name, attributes.Value, attributes.Domain, attributes.Path = "name", "", "", ""
			fmt.Fprintf(state, "%s %s=%s; Domain=%s; Path=%s%s\n", c.from, c.Name, c.Value, c.Domain, c.Path, strings.TrimPrefix(attributes.String(), "name="))
		}
	}
	if j.changed = false; state.Len() > largeJar {
		j.nextSaving = time.Now().Add(largeJarPause)
	}
	return state.Bytes()
}

func cookieLine(cookies map[string]string) string {
	if len(cookies) == 0 {
		return ""
	}
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(cookies)) {
		pairs = append(pairs, name+"="+cookies[name])
	}
	return strings.Join(pairs, "; ")
}

// mergeCookies adds to a Cookie header those of another whose names it lacks.
func mergeCookies(line, others string) string {
	if line == "" || others == "" {
		return line + others
	}
	taken := ";" + strings.ReplaceAll(line, "; ", ";")
	for pair := range strings.SplitSeq(others, ";") {
		pair = strings.TrimSpace(pair)
		if name, _, _ := strings.Cut(pair, "="); pair != "" && !strings.Contains(taken, ";"+name+"=") {
			line += "; " + pair
		}
	}
	return line
}
