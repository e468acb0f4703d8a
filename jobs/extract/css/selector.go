// Package css gives CSS selectors the meaning that they have in Scrapy: ::text and
// ::attr(), a starting point that they never reach above, and names in XML.
// What one element must be like is left to goquery's matchers.
package css

import (
	"math/bits"

	"golang.org/x/net/html"

	"trawl.example/trawl/jobs/extract/dom"
)

// Selector is a compiled list of selectors, safe for concurrent use.
type Selector struct {
	// Steps holds every compound selector of the list, in the order written.
	Steps []Step
	// Each of these is a set of steps, with a bit for each.
	first, last, inner, child, adjacent, sibling steps
	elements, texts, attributes                  steps
}

type steps = uint64

// maxSteps is how many compound selectors fit in a set of steps.
const maxSteps = 64

// Step is one compound selector, such as li.next:last-child.
type Step struct {
	// Combinator joins the step to the one before: ' ', '>', '+' or '~'. It is 0 after a comma.
	Combinator byte
	// Tag is the element's name as written, or "" for any.
	Tag string
	// Tests are the other simple selectors, as written.
	Tests []string
	// Scope says that only the starting point fits.
	Scope bool
	// Text and Attribute are the pseudo-element, which only a selector's last step has.
	Text      bool
	Attribute string

	tests []test
}

type test func(*dom.Document, *html.Node) bool

func (s *Step) fits(doc *dom.Document, n *html.Node) bool {
	if s.Tag != "" && !doc.SameName(n.Data, s.Tag) {
		return false
	}
	for _, passes := range s.tests {
		if !passes(doc, n) {
			return false
		}
	}
	return true
}

// Select yields the matches in document order until yield returns false. The starting
// point may match, and so may its later siblings through + and ~, but nothing above it.
func (s *Selector) Select(doc *dom.Document, from *html.Node, yield func(dom.Node) bool) {
	w := walk{Selector: s, doc: doc, from: from, yield: yield}
	var earlier steps
	for n, open := from, s.first; n != nil && open != 0; n = nextElement(n) {
		fitted := w.fitted(n, open)
		if !w.visit(n, fitted, open&s.first) {
			return
		}
		earlier |= fitted << 1 & s.sibling
		open = earlier | fitted<<1&s.adjacent
	}
}

// Exists reports whether anything matches.
func (s *Selector) Exists(doc *dom.Document, from *html.Node) (found bool) {
	s.Select(doc, from, func(dom.Node) bool {
		found = true
		return false
	})
	return found
}

func nextElement(n *html.Node) *html.Node {
	for n = n.NextSibling; n != nil && n.Type != html.ElementNode; {
		n = n.NextSibling
	}
	return n
}

// walk passes down the tree once, carrying the steps that the next element may fit.
// Nothing is ever looked at twice, whatever the combinators.
type walk struct {
	*Selector
	doc   *dom.Document
	from  *html.Node
	yield func(dom.Node) bool
}

func (w *walk) fitted(n *html.Node, open steps) (fitted steps) {
	for ; open != 0; open &= open - 1 {
		i := bits.TrailingZeros64(open)
		if step := &w.Steps[i]; (!step.Scope || n == w.from) && step.fits(w.doc, n) {
			fitted |= 1 << i
		}
	}
	return fitted
}

// visit yields what n and its descendants give. The steps in anywhere are open at any depth.
func (w *walk) visit(n *html.Node, fitted, anywhere steps) bool {
	if fitted&w.last != 0 && !w.yieldOwn(n, fitted) {
		return false
	}
	anywhere |= fitted << 1 & w.inner
	open := anywhere | fitted<<1&w.child
	var adjacent steps
	for c := n.FirstChild; c != nil; c = c.NextSibling {
		switch {
		case c.Type == html.TextNode && fitted&w.texts != 0 && !w.yield(dom.Node{Node: c}):
			return false
		case c.Type == html.ElementNode && open != 0:
			fitted := w.fitted(c, open|adjacent)
			if !w.visit(c, fitted, anywhere) {
				return false
			}
			open, adjacent = open|fitted<<1&w.sibling, fitted<<1&w.adjacent
		}
	}
	return true
}

func (w *walk) yieldOwn(n *html.Node, fitted steps) bool {
	if fitted&w.elements != 0 && !w.yield(dom.Node{Node: n}) {
		return false
	}
	for i := range n.Attr {
		if w.wants(fitted&w.attributes, n.Attr[i]) && !w.yield(dom.Node{Node: n, Attribute: i + 1}) {
			return false
		}
	}
	return true
}

func (w *walk) wants(fitted steps, a html.Attribute) bool {
	for ; fitted != 0; fitted &= fitted - 1 {
		if w.doc.SameName(dom.AttributeName(a), w.Steps[bits.TrailingZeros64(fitted)].Attribute) {
			return true
		}
	}
	return false
}
