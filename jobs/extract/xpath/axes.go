package xpath

import (
	"strings"

	"golang.org/x/net/html"

	"trawl.example/trawl/jobs/extract/dom"
)

// axis is a way through the tree from an origin, the nearest node first.
type axis struct {
	// first and next give nil at the end. An axis without them is that of attributes.
	first func(origin dom.Node) *html.Node
	next  func(n, origin *html.Node) *html.Node
	// self starts with the origin. reverse runs against document order.
	self, reverse bool
	// down never leaves the origin. flat gives no node that is inside another.
	down, flat bool
	// long may run the length of the page, and its next needs no origin.
	long bool
	// skipsAncestors leaves out what next passes on its way up.
	skipsAncestors bool
}

var axes = map[string]*axis{
	"self":               {first: func(dom.Node) *html.Node { return nil }, self: true, down: true, flat: true},
	"attribute":          {down: true, flat: true},
	"child":              {first: ofNode(firstChild), next: nextSibling, down: true, flat: true},
	"descendant":         {first: ofNode(firstChild), next: nextWithin, down: true},
	"descendant-or-self": {first: ofNode(firstChild), next: nextWithin, down: true, self: true},
	"parent":             {first: owner, next: func(_, _ *html.Node) *html.Node { return nil }, flat: true},
	"ancestor":           {first: owner, next: parent, reverse: true},
	"ancestor-or-self":   {first: owner, next: parent, reverse: true, self: true},
	"following-sibling":  {first: ofNode(nextSibling), next: nextSibling, long: true, flat: true},
	"preceding-sibling":  {first: ofNode(previousSibling), next: previousSibling, long: true, reverse: true},
	"following":          {first: after, next: func(n, _ *html.Node) *html.Node { return nextWithin(n, nil) }, long: true},
	"preceding":          {first: func(n dom.Node) *html.Node { return previous(n.Node, nil) }, next: previous, long: true, reverse: true, skipsAncestors: true},
}

// ofNode starts an axis that an attribute does not have.
func ofNode(move func(n, origin *html.Node) *html.Node) func(dom.Node) *html.Node {
	return func(origin dom.Node) *html.Node {
		if origin.Attribute > 0 {
			return nil
		}
		return move(origin.Node, nil)
	}
}

func firstChild(n, _ *html.Node) *html.Node      { return n.FirstChild }
func nextSibling(n, _ *html.Node) *html.Node     { return n.NextSibling }
func previousSibling(n, _ *html.Node) *html.Node { return n.PrevSibling }
func parent(n, _ *html.Node) *html.Node          { return n.Parent }

func owner(n dom.Node) *html.Node {
	if n.Attribute > 0 {
		return n.Node
	}
	return n.Parent
}

func after(n dom.Node) *html.Node { return nextOutside(n.Node, nil) }

func nextWithin(n, top *html.Node) *html.Node {
	if n.FirstChild != nil {
		return n.FirstChild
	}
	return nextOutside(n, top)
}

func nextOutside(n, top *html.Node) *html.Node {
	for ; n != top; n = n.Parent {
		if n.NextSibling != nil {
			return n.NextSibling
		}
	}
	return nil
}

func previous(n, _ *html.Node) *html.Node {
	if n.PrevSibling == nil {
		return n.Parent
	}
	for n = n.PrevSibling; n.LastChild != nil; {
		n = n.LastChild
	}
	return n
}

// walk reports whether it reached the end of the axis.
func (a *axis) walk(origin dom.Node, yield func(dom.Node) bool) bool {
	if a.first == nil {
		return walkAttributes(origin, yield)
	}
	if a.self && !yield(origin) {
		return false
	}
	ancestor := origin.Parent
	for n := a.first(origin); n != nil; n = a.next(n, origin.Node) {
		if a.skipsAncestors && n == ancestor {
			ancestor = n.Parent
		} else if !yield(dom.Node{Node: n}) {
			return false
		}
	}
	return true
}

func walkAttributes(element dom.Node, yield func(dom.Node) bool) bool {
	if !element.IsElement() {
		return true
	}
	for i, a := range element.Attr {
		if a.Key != "xmlns" && !strings.HasPrefix(a.Key, "xmlns:") && !yield(dom.Node{Node: element.Node, Attribute: i + 1}) {
			return false
		}
	}
	return true
}

var nodeTypes = map[string]func(*dom.Document, dom.Node) bool{
	"node":                   func(_ *dom.Document, n dom.Node) bool { return n.Type != html.DoctypeNode },
	"text":                   func(_ *dom.Document, n dom.Node) bool { return n.Type == html.TextNode },
	"comment":                func(_ *dom.Document, n dom.Node) bool { return n.Type == html.CommentNode },
	"processing-instruction": func(*dom.Document, dom.Node) bool { return false },
}

// nameTest takes a name as the document writes it, or *, prefix:* or *:name.
func nameTest(wanted string, ofAttributes bool) func(*dom.Document, dom.Node) bool {
	local, anyPrefix := strings.CutPrefix(wanted, "*:")
	prefix, anyLocal := strings.CutSuffix(local, "*")
	return func(doc *dom.Document, n dom.Node) bool {
		switch {
		case n.Type != html.ElementNode || (n.Attribute > 0) != ofAttributes:
			return false
		case anyLocal:
			return strings.HasPrefix(nameOf(n), prefix)
		case anyPrefix:
			return doc.SameName(dom.LocalName(nameOf(n)), local)
		}
		return doc.SameName(nameOf(n), wanted)
	}
}

func nameOf(n dom.Node) string {
	switch {
	case n.Node == nil || n.Type != html.ElementNode:
		return ""
	case n.Attribute > 0:
		return dom.AttributeName(n.Attr[n.Attribute-1])
	}
	return n.Data
}
