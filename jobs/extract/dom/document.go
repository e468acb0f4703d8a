// Package dom holds HTML and XML documents in one kind of tree, so that CSS and XPath
// each have one implementation for both.
package dom

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/PuerkitoBio/goquery"
	"golang.org/x/net/html"
)

// MaxDepth is how deeply elements may nest. It is the HTML parser's own limit.
const MaxDepth = 512

// Document is a parsed page. It keeps indexes that are built on first use,
// so only one goroutine may read it at a time.
type Document struct {
	*goquery.Document
	// XML says that names keep their case and their prefix, as in dc:creator.
	XML bool

	ranks     map[*html.Node]int
	places    map[*html.Node]Place
	originals map[*html.Node]*html.Node
	memos     map[any]any
}

// ParseHTML reads UTF-8 as a browser without scripts would, so noscript holds elements.
func ParseHTML(text []byte) (*Document, error) {
	var source io.Reader = bytes.NewReader(text)
	if startsInTable(text) {
		source = io.MultiReader(strings.NewReader("<table>"), source)
	}
	root, err := html.ParseWithOptions(source, html.ParseOptionEnableScripting(false))
	if err != nil {
		// Text in memory can be read, so only its depth can be at fault.
		return nil, fmt.Errorf("the HTML nests more than %d elements deep", MaxDepth)
	}
	return &Document{Document: goquery.NewDocumentFromNode(root)}, nil
}

// startsInTable spots the bare rows that "load more" requests return. Outside a table,
// the parser would drop their tags.
func startsInTable(text []byte) bool {
	rest, found := bytes.CutPrefix(bytes.TrimLeft(text, " \t\r\n"), []byte("<"))
	end := bytes.IndexAny(rest[:min(len(rest), len("tbody>"))], " \t\r\n>")
	return found && end > 0 && slices.Contains([]string{"tr", "td", "th", "tbody", "thead"}, strings.ToLower(string(rest[:end])))
}

// Root is the outermost element, which is where a page's selectors start.
func (d *Document) Root() Node {
	n := d.Nodes[0].FirstChild
	for n.Type != html.ElementNode {
		n = n.NextSibling
	}
	return Node{Node: n}
}

// Sort puts nodes in document order and drops repeats.
func (d *Document) Sort(nodes []Node) []Node {
	slices.SortStableFunc(nodes, func(a, b Node) int { return cmp.Or(d.compare(a.Node, b.Node), a.Attribute-b.Attribute) })
	return slices.Compact(nodes)
}

// SortElements puts elements in document order.
func (d *Document) SortElements(elements []*html.Node) { slices.SortStableFunc(elements, d.compare) }

func (d *Document) compare(a, b *html.Node) int {
	if d.ranks == nil {
		d.ranks = map[*html.Node]int{}
		for n := range d.Nodes[0].Descendants() {
			d.ranks[n] = len(d.ranks) + 1
		}
	}
	return d.ranks[d.Original(a)] - d.ranks[d.Original(b)]
}

// Original is the node of the page that n stands for, if n is part of a line.
func (d *Document) Original(n *html.Node) *html.Node { return cmp.Or(d.originals[n], n) }

// Place is an element's position among its siblings, from 1.
type Place struct{ Child, LastChild, OfType, LastOfType int }

// Place counts all the siblings at once, so that asking about each row of a long table stays linear.
func (d *Document) Place(n *html.Node) Place {
	if _, known := d.places[n]; !known {
		if line := d.originals[n]; line != nil && line.Parent == n.Parent {
			return d.Place(line)
		}
		d.countChildren(n.Parent)
	}
	return d.places[n]
}

func (d *Document) countChildren(parent *html.Node) {
	if d.places == nil {
		d.places = map[*html.Node]Place{}
	}
	children := slices.DeleteFunc(slices.Collect(parent.ChildNodes()), func(n *html.Node) bool { return n.Type != html.ElementNode })
	total, seen := map[string]int{}, map[string]int{}
	for _, child := range children {
		total[child.Data]++
	}
	for i, child := range children {
		seen[child.Data]++
		d.places[child] = Place{i + 1, len(children) - i, seen[child.Data], total[child.Data] - seen[child.Data] + 1}
	}
}

// Memo gives the value that the document keeps for key, which build makes on first use.
// It spares a selector from reading the whole page again for each row.
func Memo[T any](d *Document, key any, build func() T) T {
	value, known := d.memos[key].(T)
	if !known {
		if value = build(); d.memos == nil {
			d.memos = map[any]any{}
		}
		d.memos[key] = value
	}
	return value
}

// Inside reports whether n is outer or one of its descendants.
func Inside(n, outer *html.Node) bool {
	for n != nil && n != outer {
		n = n.Parent
	}
	return n != nil
}
