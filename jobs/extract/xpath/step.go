package xpath

import (
	"slices"

	"golang.org/x/net/html"

	"trawl.example/trawl/jobs/extract/dom"
)

// predicate is one [condition].
type predicate struct {
	holds func(context) bool
	// positional says that it depends on a node's place among the others.
	positional bool
	// only is the one position that it allows, as in [2], or 0.
	only int
}

func newPredicate(e expr, callsPosition bool) predicate {
	if e.number == nil {
		return predicate{holds: e.asTruth(), positional: callsPosition}
	}
	only, _ := e.literal.(float64)
	return predicate{func(c context) bool { return e.number(c) == float64(c.position) }, true, int(min(only, 1<<30))}
}

// keep filters nodes in place.
func keep(doc *dom.Document, nodes []dom.Node, predicates []predicate) []dom.Node {
	for _, p := range predicates {
		kept := nodes[:0]
		for i, n := range nodes {
			if p.holds(context{doc, n, i + 1, len(nodes)}) {
				kept = append(kept, n)
			}
		}
		nodes = kept
	}
	return nodes
}

// step is one part of a path.
type step struct {
	axis *axis
	test func(*dom.Document, dom.Node) bool
	// plain are the first predicates, which can judge each node by itself. positional are the rest.
	plain, positional []predicate
}

func newStep(a *axis, test func(*dom.Document, dom.Node) bool, predicates []predicate) *step {
	if i := slices.IndexFunc(predicates, func(p predicate) bool { return p.positional }); i >= 0 {
		return &step{a, test, predicates[:i], predicates[i:]}
	}
	return &step{axis: a, test: test, plain: predicates}
}

func (s *step) passes(doc *dom.Document, n dom.Node) bool {
	if !s.test(doc, n) {
		return false
	}
	for _, p := range s.plain {
		if !p.holds(context{doc: doc, node: n}) {
			return false
		}
	}
	return true
}

// appendFrom adds what the step gives from one origin, in document order. It stops
// at a node in seen, if there is such a set, since all beyond it has been found already.
func (s *step) appendFrom(found []dom.Node, doc *dom.Document, origin dom.Node, seen map[dom.Node]bool) []dom.Node {
	start, enough := len(found), 0
	if s.positional != nil {
		enough = s.positional[0].only
	}
	if enough == 1 && s.axis.long {
		found = s.appendNearest(found, doc, origin)
	} else {
		s.axis.walk(origin, func(n dom.Node) bool {
			if seen[n] {
				return false
			}
			if seen != nil {
				seen[n] = true
			}
			if s.passes(doc, n) {
				found = append(found, n)
			}
			return enough == 0 || len(found)-start < enough
		})
	}
	own := keep(doc, found[start:], s.positional)
	if s.axis.reverse {
		slices.Reverse(own)
	}
	return found[:start+len(own)]
}

func (s *step) appendNearest(found []dom.Node, doc *dom.Document, origin dom.Node) []dom.Node {
	n := s.nearest(doc, s.axis.first(origin))
	for n != nil && s.axis.skipsAncestors && dom.Inside(origin.Node, n) {
		n = s.nearest(doc, s.axis.next(n, nil))
	}
	if n == nil {
		return found
	}
	return append(found, dom.Node{Node: n})
}

// shortWalk is how far a search may go without being remembered.
const shortWalk = 32

// nearest remembers long searches, so that each of a table's rows can ask for the heading above it.
func (s *step) nearest(doc *dom.Document, start *html.Node) *html.Node {
	known := dom.Memo(doc, s, func() map[*html.Node]*html.Node { return map[*html.Node]*html.Node{} })
	var passed []*html.Node
	n := start
	for walked := 1; n != nil && !s.passes(doc, dom.Node{Node: n}); walked++ {
		if end, searched := known[n]; searched {
			n = end
			break
		}
		if walked%shortWalk == 0 {
			passed = append(passed, start, n)
		}
		n = s.axis.next(n, nil)
	}
	for _, mark := range passed {
		known[mark] = n
	}
	return n
}
