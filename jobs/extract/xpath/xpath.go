// Package xpath evaluates XPath 1.0 on HTML and XML.
package xpath

import (
	"fmt"
	"strconv"

	"github.com/antchfx/htmlquery"
	"github.com/antchfx/xpath"
	"golang.org/x/net/html"

	"trawl.example/trawl/jobs/extract/dom"
)

// Path is a compiled expression, safe for concurrent use.
type Path struct{ source string }

// Compile reads an expression.
func Compile(source string) (*Path, error) {
	if _, err := xpath.Compile(source); err != nil {
		return nil, fmt.Errorf("%q is not XPath: %w", source, err)
	}
	return &Path{source}, nil
}

// Select yields the matches in document order until yield returns false.
// A string, number or boolean comes as one text node.
func (p *Path) Select(doc *dom.Document, from dom.Node, yield func(dom.Node) bool) {
	at := htmlquery.CreateXPathNavigator(doc.Nodes[0])
	var descend func(*html.Node)
	descend = func(n *html.Node) {
		if n.Parent != nil {
			descend(n.Parent)
			for at.MoveToChild(); at.Current() != n && at.MoveToNext(); {
			}
		}
	}
	descend(from.Node)
	var nodes []dom.Node
	switch result := xpath.MustCompile(p.source).Evaluate(at).(type) {
	case *xpath.NodeIterator:
		for result.MoveNext() {
			found := result.Current().(*htmlquery.NodeNavigator)
			n := dom.Node{Node: found.Current()}
			for i, a := range n.Attr {
				if found.NodeType() == xpath.AttributeNode && a.Key == found.LocalName() {
					n.Attribute = i + 1
				}
			}
			nodes = append(nodes, n)
		}
	case float64:
		nodes = append(nodes, dom.Node{Node: &html.Node{Type: html.TextNode, Data: strconv.FormatFloat(result, 'f', -1, 64)}})
	default:
		nodes = append(nodes, dom.Node{Node: &html.Node{Type: html.TextNode, Data: fmt.Sprint(result)}})
	}
	for _, n := range doc.Sort(nodes) {
		if !yield(n) {
			return
		}
	}
}
