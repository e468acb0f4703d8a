// Package robotstxt reads robots.txt by RFC 9309, with the Crawl-delay and Sitemap lines
// that the RFC leaves to crawlers.
package robotstxt

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"trawl.example/trawl/jobs/fetch/weburl"
)

// Rules are what a robots.txt says to one crawler. The zero value allows everything.
type Rules struct {
	// CrawlDelay is the value of that line, as it was written.
	CrawlDelay string
	// rules has the one that would win first.
	rules []rule
}

type rule struct {
	allow bool
	// pieces are the texts between wildcards.
	pieces   []string
	anchored bool
	length   int
}

// Parse gives the rules of the groups that name the crawler or, if none does, of those for *.
// Lines that make no sense are passed over.
func Parse(text, userAgent string) Rules {
	token := productToken(userAgent)
	groups := map[string]*Rules{}
	var current []*Rules
	naming := false
	for key, value := range lines(text) {
		switch key {
		case "user-agent":
			if !naming {
				current, naming = nil, true
			}
			if name := leadingToken(value); name == token || name == "*" {
				if groups[name] = cmp.Or(groups[name], &Rules{}); !slices.Contains(current, groups[name]) {
					current = append(current, groups[name])
				}
			}
		case "allow", "disallow", "crawl-delay":
			naming = false
			for _, group := range current {
				group.add(key, value)
			}
		}
	}
	chosen := cmp.Or(groups[token], groups["*"], &Rules{})
	slices.SortFunc(chosen.rules, func(a, b rule) int { return b.rank() - a.rank() })
	return *chosen
}

// Sitemaps yields the value of each Sitemap line.
func Sitemaps(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for key, value := range lines(text) {
			if key == "sitemap" && !yield(value) {
				return
			}
		}
	}
}

// Allows reports whether a path, with its query, may be fetched.
func (r Rules) Allows(target string) bool {
	if len(r.rules) == 0 || target == "/robots.txt" {
		return true
	}
	target = weburl.Unescape(keepEscapedSlashes(target))
	for _, rule := range r.rules {
		if rule.matches(target) {
			return rule.allow
		}
	}
	return true
}

// Len counts the rules.
func (r Rules) Len() int { return len(r.rules) }

func lines(text string) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		for line := range strings.FieldsFuncSeq(strings.TrimPrefix(text, "\uFEFF"), func(r rune) bool { return r == '\n' || r == '\r' }) {
			line, _, _ = strings.Cut(line, "#")
			key, value, ok := strings.Cut(line, ":")
			if ok && !yield(strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)) {
				return
			}
		}
	}
}

// productToken is the crawler's name: "trawl" in "Mozilla/5.0 (compatible; Trawl/1)" and in "Trawl/1".
func productToken(userAgent string) string {
	if _, product, ok := strings.Cut(strings.ToLower(userAgent), "compatible;"); ok {
		userAgent = product
	}
	return leadingToken(userAgent)
}

func leadingToken(text string) string {
	text = strings.ToLower(strings.TrimSpace(text))
	if end := strings.IndexAny(text, "/;() \t"); end >= 0 {
		return text[:end]
	}
	return text
}

func (r *Rules) add(key, value string) {
	if key == "crawl-delay" {
		r.CrawlDelay = strings.Clone(value)
		return
	}
	if value == "" {
		return
	}
	// A copy, so that a rule does not keep the whole file in memory.
	pattern, anchored := strings.CutSuffix(keepEscapedSlashes(strings.Clone(value)), "$")
	pieces := strings.Split(pattern, "*")
	for i := range pieces {
		pieces[i] = weburl.Unescape(pieces[i])
	}
	r.rules = append(r.rules, rule{key == "allow", pieces, anchored, len(weburl.Unescape(value))})
}

var escapedSlashes = strings.NewReplacer("%2F", "%252F", "%2f", "%252F")

// keepEscapedSlashes keeps a%2Fb apart from a/b in a path, once escapes are decoded.
func keepEscapedSlashes(target string) string {
	path, _, _ := strings.Cut(target, "?")
	return escapedSlashes.Replace(path) + target[len(path):]
}

// rank puts the longest rule first, and Allow before a Disallow of its length.
func (r rule) rank() int {
	if r.allow {
		return 2*r.length + 1
	}
	return 2 * r.length
}

func (r rule) matches(target string) bool {
	rest, ok := strings.CutPrefix(target, r.pieces[0])
	for i := 1; ok && i < len(r.pieces); i++ {
		if r.anchored && i == len(r.pieces)-1 {
			return strings.HasSuffix(rest, r.pieces[i])
		}
		_, rest, ok = strings.Cut(rest, r.pieces[i])
	}
	return ok && (!r.anchored || rest == "")
}
