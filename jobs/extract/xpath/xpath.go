// Package xpath evaluates XPath 1.0 on HTML and XML, with the functions that Scrapy adds.
//
// It stands in for github.com/antchfx/xpath, which counts positions wrongly on the preceding
// and following axes and after a filter (preceding::h2[1] need not be the nearest heading),
// and takes quadratic time over tr[position() > 1].
package xpath

import (
	"fmt"

	"golang.org/x/net/html"

	"trawl.example/trawl/jobs/extract/dom"
)

// Path is a compiled expression, safe for concurrent use.
type Path struct{ expr expr }

// Compile reads an expression.
func Compile(source string) (*Path, error) {
	p := newParser(source)
	e := p.expression()
	if p.peek() != "" {
		p.fail("%q was not expected", p.peek())
	}
	if p.err != nil {
		return nil, fmt.Errorf("%.200q is not XPath: %w", source, p.err)
	}
	return &Path{e}, nil
}

// Select yields the matches in document order until yield returns false.
// A string, number or boolean comes as one text node.
func (p *Path) Select(doc *dom.Document, from dom.Node, yield func(dom.Node) bool) {
	start := context{doc, from, 1, 1}
	if p.expr.nodes != nil {
		p.expr.nodes(start, yield)
		return
	}
	yield(dom.Node{Node: &html.Node{Type: html.TextNode, Data: p.expr.asText()(start)}})
}
