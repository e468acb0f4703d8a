package css

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/PuerkitoBio/goquery"
	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"trawl.example/trawl/jobs/extract/dom"
)

// compileTest makes the test for one simple selector. The selectors in brackets are searches of their
// own. Only an+b is counted here, for goquery takes time by the square of a table's length.
func (in nesting) compileTest(source, pseudoClass, argument string) (test, error) {
	switch pseudoClass {
	case "contains":
		// Goquery's own :contains ignores letter case.
		source = ":matches(" + literalPattern(unquote(argument)) + ")"
	case "has":
		inner, err := compile(argument, nesting{depth: in.depth + 1, relative: true})
		return inner.Exists, err
	case "is", "where", "not":
		inner, err := compile(argument, nesting{depth: in.depth + 1})
		return func(doc *dom.Document, n *html.Node) bool { return inner.matches(doc, n) != (pseudoClass == "not") }, err
	}
	if position, ok := positions[pseudoClass]; ok && len(argument) > 1 {
		return everyNth(position, argument)
	}
	if source[0] == '[' {
		return attributeTest(argument)
	}
	matcher, err := compileMatcher(source)
	if err != nil && pseudoClass != "" && argument == "" {
		err = fmt.Errorf("%s is not a pseudo-class; for text write ::text, for a position :nth-child(1), and for an XML name prefix|name", source)
	}
	return func(_ *dom.Document, n *html.Node) bool { return matcher.Match(n) }, err
}

func compileMatcher(source string) (goquery.Matcher, error) { return cascadia.Compile(source) }

// literalPattern escapes every character, for a bracket would end :matches() even after a backslash.
func literalPattern(text string) string {
	pattern := []byte("(?:)")
	for _, r := range text {
		pattern = fmt.Appendf(pattern, `\x{%x}`, r)
	}
	return string(pattern)
}

func hasLocalName(name string) test {
	return func(doc *dom.Document, n *html.Node) bool { return doc.SameName(dom.LocalName(n.Data), name) }
}

// matches reports whether the selector, applied to the whole document, gives n.
func (s *Selector) matches(doc *dom.Document, n *html.Node) bool {
	if slices.ContainsFunc(s.Chains, func(c Chain) bool { return len(c.Steps) > 1 }) {
		return dom.Memo(doc, s, func() map[*html.Node]bool { return s.everywhere(doc) })[doc.Original(n)]
	}
	return slices.ContainsFunc(s.Chains, func(c Chain) bool { return (&search{doc: doc}).fits(&c.Steps[0], n) })
}

func (s *Selector) everywhere(doc *dom.Document) map[*html.Node]bool {
	found := map[*html.Node]bool{}
	s.Select(doc, doc.Root().Node, func(n dom.Node) bool {
		found[n.Node] = true
		return true
	})
	return found
}

// attributeTest also finds names with capitals or a prefix, which goquery cannot spell,
// by showing it the one attribute under a plain name.
func attributeTest(inside string) (test, error) {
	condition := scanner{inside}
	name := condition.name()
	if !strings.HasPrefix(condition.rest, "|=") && condition.take("|") {
		name += ":" + condition.name()
	}
	if name == strings.ToLower(name) && !strings.Contains(name, ":") {
		matcher, err := compileMatcher("[" + inside + "]")
		if err != nil {
			return nil, fmt.Errorf(`%w; write an attribute as [name="value"]`, err)
		}
		return func(_ *dom.Document, n *html.Node) bool { return matcher.Match(n) }, nil
	}
	plain, err := attributeTest("plain" + condition.rest)
	return func(doc *dom.Document, n *html.Node) bool {
		shown := html.Node{Type: html.ElementNode}
		if i := slices.IndexFunc(n.Attr, func(a html.Attribute) bool { return doc.SameName(dom.AttributeName(a), name) }); i >= 0 {
			shown.Attr = []html.Attribute{{Key: "plain", Val: n.Attr[i].Val}}
		}
		return plain(doc, &shown)
	}, err
}

var positions = map[string]func(dom.Place) int{
	"nth-child":        func(p dom.Place) int { return p.Child },
	"nth-last-child":   func(p dom.Place) int { return p.LastChild },
	"nth-of-type":      func(p dom.Place) int { return p.OfType },
	"nth-last-of-type": func(p dom.Place) int { return p.LastOfType },
}

var (
	nthFormula = regexp.MustCompile(`^(?:([+-]?)(\d{0,9})(n))?([+-]?\d{1,9})?$`)
	nthWords   = strings.NewReplacer("odd", "2n+1", "even", "2n", " ", "")
)

func everyNth(position func(dom.Place) int, formula string) (test, error) {
	parts := nthFormula.FindStringSubmatch(nthWords.Replace(strings.ToLower(formula)))
	if parts == nil {
		return nil, fmt.Errorf("%q is not a position; write 3, odd, even or 2n+1", formula)
	}
	var stride int
	if parts[3] == "n" {
		stride, _ = strconv.Atoi(parts[1] + cmp.Or(parts[2], "1"))
	}
	offset, _ := strconv.Atoi(parts[4])
	return func(doc *dom.Document, n *html.Node) bool {
		distance := position(doc.Place(n)) - offset
		return distance == 0 || stride != 0 && distance%stride == 0 && distance/stride > 0
	}, nil
}
