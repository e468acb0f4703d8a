package xpath

import (
	"slices"

	"trawl.example/trawl/jobs/extract/dom"
)

// steps are a location path.
type steps []*step

// from yields as it goes where it can, so that asking for the first match costs only that.
func (path steps) from(c context, yield func(dom.Node) bool) bool {
	if len(path) == 0 {
		return yield(c.node)
	}
	s, rest := path[0], path[1:]
	inOrder := len(rest) == 0 && !s.axis.reverse || s.axis.flat && !slices.ContainsFunc(rest, func(s *step) bool { return !s.axis.down })
	if s.positional != nil || !inOrder {
		return rest.fromAll(c.doc, s.appendFrom(nil, c.doc, c.node, nil), yield)
	}
	return s.axis.walk(c.node, func(n dom.Node) bool {
		return !s.passes(c.doc, n) || rest.from(context{doc: c.doc, node: n}, yield)
	})
}

// fromAll takes its origins in document order.
func (path steps) fromAll(doc *dom.Document, origins []dom.Node, yield func(dom.Node) bool) bool {
	switch {
	case len(path) == 0 || len(origins) == 0:
		return yieldAll(origins, yield)
	case len(origins) == 1:
		return path.from(context{doc: doc, node: origins[0]}, yield)
	}
	return path[1:].fromAll(doc, path[0].fromAll(doc, origins), yield)
}

func (s *step) fromAll(doc *dom.Document, origins []dom.Node) (found []dom.Node) {
	inOrder := s.axis.first == nil || s.axis.down && !nested(origins)
	var seen map[dom.Node]bool
	switch {
	case s.positional != nil:
	case s.axis.skipsAncestors:
		// Whatever precedes one of them precedes the last.
		origins = origins[len(origins)-1:]
	case !inOrder && s.axis != axes["child"]:
		seen = map[dom.Node]bool{}
	}
	for _, origin := range origins {
		found = s.appendFrom(found, doc, origin, seen)
	}
	if inOrder {
		return found
	}
	return doc.Sort(found)
}

func nested(nodes []dom.Node) bool {
	for i := 1; i < len(nodes); i++ {
		if dom.Inside(nodes[i].Node, nodes[i-1].Node) {
			return true
		}
	}
	return false
}

// fromRoot gives the same nodes for every row, so the document keeps them.
func fromRoot(path steps) nodeSet {
	return func(c context, yield func(dom.Node) bool) bool {
		return yieldAll(dom.Memo(c.doc, &path, func() []dom.Node {
			return nodeSet(path.from).all(context{doc: c.doc, node: dom.Node{Node: c.doc.Nodes[0]}})
		}), yield)
	}
}

// filtered is (set)[predicates]/path.
func filtered(set nodeSet, predicates []predicate, path steps) nodeSet {
	return func(c context, yield func(dom.Node) bool) bool {
		var nodes []dom.Node
		set(c, func(n dom.Node) bool {
			nodes = append(nodes, n)
			return predicates == nil || len(nodes) != predicates[0].only
		})
		return path.fromAll(c.doc, keep(c.doc, nodes, predicates), yield)
	}
}
