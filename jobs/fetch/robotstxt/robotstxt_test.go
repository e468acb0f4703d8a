package robotstxt

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const agent = "Mozilla/5.0 (compatible; Trawl/1)"

func TestRules(t *testing.T) {
	const all = "User-agent: *\n"
	for _, c := range []struct{ text, allowed, barred string }{
		{all + "Disallow: /d/\nAllow: /d/$\nDisallow: /*?sort=", "/d/ /d /l?a&sort=", "/d/1 /l?sort=a"},
		{all + "Disallow: /p\nAllow: /p", "/p", ""},
		{all + "Allow: /page\nDisallow: /*.htm", "/page /x.ht", "/page.htm"},
		{all + "Disallow: /*.gif$", "/a.gif?x /a.gifs", "/a.gif /a.gif.gif"},
		{all + "Disallow:", "/ /a", ""},
		{all + "Disallow: /", "/robots.txt", "/ /a"},
		{all + "Disallow: /Case", "/case", "/Case"},
		{all + "Disallow: /ツ\nDisallow: /%62az\nDisallow: /a%2fb\nDisallow: /x-%2A", "/a/b /x-y", "/%E3%83%84 /baz /b%61z /a%2Fb /x-*"},
		{all + "Disallow: /f?u=https://a.b", "/f", "/f?u=https%3A%2F%2Fa.b"},
		{"\uFEFFUSER-AGENT : * # all\rnonsense\r\n\r\nCrawl-delay: soon\n\tdisallow :/a # why", "/b", "/a"},
		{"Disallow: /early\n" + all + "Sitemap: /s.xml\nDisallow: /late", "/early", "/late"},
		{all + "Disallow: /\nUser-agent: TRAWL/2\nDisallow: /a\nUser-agent: x\nUser-agent: trawl\nDisallow: /b", "/c", "/a /b"},
		{all + "Disallow: /\nUser-agent: trawl\n", "/a", ""},
		{"User-agent: trawl\n\nUser-agent: x\nDisallow: /a\nUser-agent: y\nDisallow: /b", "/b", "/a"},
		{"User-agent: tra\nUser-agent: trawler\nUser-agent: Mozilla\nDisallow: /", "/a", ""},
	} {
		rules := Parse(c.text, agent)
		for _, target := range strings.Fields(c.allowed + " " + c.barred) {
			if want := slices.Contains(strings.Fields(c.allowed), target); rules.Allows(target) != want {
				t.Errorf("%q allows %s: %v", c.text, target, !want)
			}
		}
	}
}

func TestOwnUserAgentPicksItsGroup(t *testing.T) {
	text := "User-agent: *\nCrawl-delay: 1\nUser-agent: shopbot\nCrawl-delay: 2"
	if got := Parse(text, "ShopBot/1.0 (+https://shop.example)").CrawlDelay + Parse(text, agent).CrawlDelay; got != "21" {
		t.Errorf("delays = %s, want 2 and 1", got)
	}
}

func TestWildcardsEqualARegexp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern := rapid.StringMatching(`/[ab*]{0,6}\$?`).Draw(t, "pattern")
		rules, expression := Parse("User-agent: *\nDisallow: "+pattern, agent), regexp.MustCompile("^"+strings.ReplaceAll(pattern, "*", ".*"))
		for _, target := range rapid.SliceOfN(rapid.StringMatching(`/[ab]{0,7}`), 20, 20).Draw(t, "targets") {
			if rules.Allows(target) == expression.MatchString(target) {
				t.Fatalf("%s allows %s: %v", pattern, target, rules.Allows(target))
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("\ufeffUser-agent: Trawl/1 # us\rDisallow: /a*%2f$\r\nallow:/é\nCrawl-delay: 1.5\nSitemap: /s", "/a/%2F?b")
	f.Fuzz(func(t *testing.T, text, target string) {
		text += "\nDisallow: /last\n"
		if Parse(text, "Trawl").Allows("/"+target) != Parse(text+"User-agent: other\nDisallow: /\n", "Trawl").Allows("/"+target) {
			t.Errorf("another crawler's group changed the answer for %q", target)
		}
	})
}
