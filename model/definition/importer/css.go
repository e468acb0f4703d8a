package importer

import (
	"regexp"
	"strings"

	"github.com/andybalholm/cascadia"
)

// itself is Web Scraper's selector for the enclosing element.
const itself = "_parent_"

// maxCSS bounds a selector, since each level of comma-separated choices multiplies the last.
const maxCSS = 2000

// css gives a selector's CSS, unless only jQuery could run it.
func (c *converter) css(s *selector) (string, bool) {
	css := s.text("selector")
	return css, s.kind == "SitemapXmlLink" || css == itself || c.isCSS(s, css)
}

var jQueryOnly = regexp.MustCompile(`:(eq|gt|lt|nth)\(|:(first|last|even|odd|visible|hidden)($|[^\w-])`)

func (c *converter) isCSS(s *selector, css string) bool {
	switch _, err := cascadia.ParseGroup(within("html", css[:min(len(css), maxCSS)])); {
	case err == nil && css != "" && len(css) <= maxCSS:
		return true
	case jQueryOnly.MatchString(css):
		c.notes.add("%q is left out: %.80s is jQuery, not CSS; :nth-of-type() or an XPath can pick by position", s.id, css)
	default:
		c.notes.add("%q is left out: %.80q is not a CSS selector", s.id, css)
	}
	return false
}

// relative keeps a selector from matching the row itself, which it may in Trawl but not in jQuery.
func (at scope) relative(css string) string {
	if at.rows == "" {
		return css
	}
	return within(":scope", css)
}

// within gives the CSS for inner's matches inside outer's.
func within(outer, inner string) string {
	switch {
	case outer == "":
		return inner
	case inner == itself:
		return outer
	}
	var choices []string
	for _, o := range alternatives(outer) {
		for _, i := range alternatives(inner) {
			choices = append(choices, o+" "+i)
		}
	}
	return strings.Join(choices, ", ")
}

func withSuffix(css, suffix string) string {
	return strings.Join(alternatives(css), suffix+", ") + suffix
}

// alternatives splits CSS at the commas that stand outside brackets and quotes.
func alternatives(css string) (parts []string) {
	depth, start := 0, 0
	var quote byte
	for i := 0; i < len(css); i++ {
		switch c := css[i]; {
		case c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case c == '(' || c == '[':
			depth++
		case c == ')' || c == ']':
			depth--
		case c == ',' && depth == 0:
			parts, start = append(parts, strings.TrimSpace(css[start:i])), i+1
		}
	}
	return append(parts, strings.TrimSpace(css[start:]))
}
