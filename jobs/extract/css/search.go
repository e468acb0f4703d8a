package css

import (
	"slices"

	"github.com/PuerkitoBio/goquery"
	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"trawl.example/trawl/jobs/extract/dom"
)

// Step is one compound selector, such as li.next:last-child.
type Step struct {
	// Combinator joins the step to the one before: ' ', '>', '+' or '~'. The first has 0.
	Combinator byte
	// Tag is the element's name as written, or "" for any.
	Tag string
	// Tests are the other simple selectors, as written.
	Tests []string
	// Scope says that only the starting point fits.
	Scope bool

	tests []test
}

type test func(*dom.Document, *html.Node) bool

// JoinsSiblings reports whether the step's combinator is + or ~.
func (s Step) JoinsSiblings() bool { return s.Combinator == '+' || s.Combinator == '~' }

// search gives goquery a selector a step at a time, from left to right. Given the whole,
// goquery would start at the right, and find the steps on the left above the starting point.
type search struct {
	doc  *dom.Document
	from *html.Node
	// fence is the first of the starting point's later siblings that is out of bounds.
	fence    *html.Node
	metFence bool
}

func (s *search) isFence(n *html.Node) bool {
	s.metFence = s.metFence || n == s.fence
	return n == s.fence
}

func (s *search) fits(step *Step, n *html.Node) bool {
	if n.Type != html.ElementNode || s.isFence(n) || step.Scope && n != s.from || step.Tag != "" && !s.doc.SameName(n.Data, step.Tag) {
		return false
	}
	for _, passes := range step.tests {
		if !passes(s.doc, n) {
			return false
		}
	}
	return true
}

func (s *search) matcher(step *Step) cascadia.Selector {
	return func(n *html.Node) bool { return s.fits(step, n) }
}

// follow gives the elements that the steps lead to, in document order.
func (s *search) follow(steps []Step) (found []*html.Node) {
	if first := s.matcher(&steps[0]); steps[0].Scope {
		found = first.Filter([]*html.Node{s.from})
	} else {
		found = first.MatchAll(s.from)
	}
	for i := 1; i < len(steps) && len(found) > 0; i++ {
		found = s.step(found, &steps[i])
	}
	return found
}

func (s *search) step(from []*html.Node, step *Step) []*html.Node {
	at, next, disordered := &goquery.Selection{Nodes: from}, s.matcher(step), false
	switch step.Combinator {
	case ' ':
		at.Nodes = outermost(from)
		at = at.FindMatcher(next)
	case '>':
		at, disordered = at.ChildrenMatcher(next), nested(from)
	case '+':
		at, disordered = at.NextMatcher(next), nested(from)
	case '~':
		at.Nodes = eldest(from)
		at, disordered = at.NextFilteredUntilMatcher(next, cascadia.Selector(s.isFence)), len(at.Nodes) > 1
	}
	if disordered {
		s.doc.SortElements(at.Nodes)
	}
	return at.Nodes
}

// nested reports whether any of some elements, in document order, holds another.
func nested(elements []*html.Node) bool {
	for i := 1; i < len(elements); i++ {
		if dom.Inside(elements[i], elements[i-1]) {
			return true
		}
	}
	return false
}

// outermost leaves out the elements whose descendants are another's too.
func outermost(elements []*html.Node) []*html.Node {
	kept := elements[:0]
	for _, n := range elements {
		if len(kept) == 0 || !dom.Inside(n, kept[len(kept)-1]) {
			kept = append(kept, n)
		}
	}
	return kept
}

// eldest leaves out the elements whose later siblings are another's too.
func eldest(elements []*html.Node) []*html.Node {
	parents := map[*html.Node]bool{}
	return slices.DeleteFunc(elements, func(n *html.Node) bool {
		known := parents[n.Parent]
		parents[n.Parent] = true
		return known
	})
}
