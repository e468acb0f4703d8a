// Package css has goquery evaluate CSS selectors with the meaning that they have in Scrapy:
// ::text and ::attr(), a starting point that they never reach above, and names in XML.
package css

import (
	"slices"

	"golang.org/x/net/html"

	"trawl.example/trawl/jobs/extract/dom"
)

// Selector is a compiled list of selectors, safe for concurrent use.
type Selector struct{ Chains []Chain }

// Chain is one selector of a list.
type Chain struct {
	Steps []Step
	// Text and Attribute are the pseudo-element.
	Text      bool
	Attribute string
	// deep reads the pseudo-element of each descendant too, as Scrapy does for "a ::text".
	deep bool
}

// Select yields the matches in document order until yield returns false. The starting
// point may match, and so may its later siblings through + and ~, but nothing above it.
func (s *Selector) Select(doc *dom.Document, from *html.Node, yield func(dom.Node) bool) {
	// Later siblings are let in by degrees, so that each row of a list does not read to its end.
	var room [8]dom.Node
	for reach, yielded := 4, 0; ; reach *= 4 {
		within := &search{doc: doc, from: from, fence: sibling(from, reach)}
		found := s.find(within, room[:0])
		for ; yielded < len(found); yielded++ {
			if !yield(found[yielded]) {
				return
			}
		}
		if !within.metFence {
			return
		}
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

// sibling gives the element that stands so many places after n, or nil.
func sibling(n *html.Node, places int) *html.Node {
	for n != nil && places > 0 {
		if n = n.NextSibling; n != nil && n.Type == html.ElementNode {
			places--
		}
	}
	return n
}

func (s *Selector) find(within *search, found []dom.Node) []dom.Node {
	disordered := false
	for i := range s.Chains {
		chain, earlier := &s.Chains[i], len(found)
		elements := within.follow(chain.Steps)
		if chain.deep {
			elements = outermost(elements)
		}
		found = slices.Grow(found, len(elements))
		for _, n := range elements {
			found = chain.appendParts(found, within.doc, n)
		}
		// The text of an inner element may stand between two pieces of an outer one's.
		disordered = disordered || earlier > 0 && len(found) > earlier || chain.Text && nested(elements)
	}
	if disordered {
		return within.doc.Sort(found)
	}
	return found
}

// appendParts adds an element, or what the pseudo-element names of it.
func (c *Chain) appendParts(found []dom.Node, doc *dom.Document, n *html.Node) []dom.Node {
	if !c.hasPseudoElement() {
		return append(found, dom.Node{Node: n})
	}
	for i, a := range n.Attr {
		if !c.Text && doc.SameName(dom.AttributeName(a), c.Attribute) {
			found = append(found, dom.Node{Node: n, Attribute: i + 1})
		}
	}
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		if c.Text && child.Type == html.TextNode {
			found = append(found, dom.Node{Node: child})
		} else if c.deep && child.Type == html.ElementNode {
			found = c.appendParts(found, doc, child)
		}
	}
	return found
}

func (c *Chain) hasPseudoElement() bool { return c.Text || c.Attribute != "" }
