package xpath

import (
	"math"
	"strconv"
	"strings"

	"trawl.example/trawl/jobs/extract/dom"
)

// context is the node that an expression is asked about, and its place among its fellows.
type context struct {
	doc            *dom.Document
	node           dom.Node
	position, size int
}

// expr is a compiled expression. Its type is known in advance, so exactly one function is set.
type expr struct {
	nodes  nodeSet
	text   func(context) string
	number func(context) float64
	truth  func(context) bool

	// literal is the value of a string or a number that was written out.
	literal any
}

// nodeSet yields nodes in document order, and reports whether it reached its end.
type nodeSet func(c context, yield func(dom.Node) bool) bool

func (set nodeSet) all(c context) (nodes []dom.Node) {
	set(c, func(n dom.Node) bool {
		nodes = append(nodes, n)
		return true
	})
	return nodes
}

func (set nodeSet) first(c context) (first dom.Node) {
	set(c, func(n dom.Node) bool {
		first = n
		return false
	})
	return first
}

func yieldAll(nodes []dom.Node, yield func(dom.Node) bool) bool {
	for _, n := range nodes {
		if !yield(n) {
			return false
		}
	}
	return true
}

// contextNode is the expression ".".
var contextNode = expr{nodes: func(c context, yield func(dom.Node) bool) bool { return yield(c.node) }}

func (e expr) asText() func(context) string {
	switch {
	case e.nodes != nil:
		return func(c context) string {
			if first := e.nodes.first(c); first.Node != nil {
				return first.Content()
			}
			return ""
		}
	case e.number != nil:
		return func(c context) string { return writeNumber(e.number(c)) }
	case e.truth != nil:
		return func(c context) string { return strconv.FormatBool(e.truth(c)) }
	}
	return e.text
}

func (e expr) asNumber() func(context) float64 {
	switch {
	case e.number != nil:
		return e.number
	case e.truth != nil:
		return func(c context) float64 {
			if e.truth(c) {
				return 1
			}
			return 0
		}
	}
	text := e.asText()
	return func(c context) float64 { return readNumber(text(c)) }
}

func (e expr) asTruth() func(context) bool {
	switch {
	case e.nodes != nil:
		return func(c context) bool { return !e.nodes(c, func(dom.Node) bool { return false }) }
	case e.text != nil:
		return func(c context) bool { return e.text(c) != "" }
	case e.number != nil:
		return func(c context) bool { return math.Abs(e.number(c)) > 0 }
	}
	return e.truth
}

const spaces = " \t\r\n"

func readNumber(text string) float64 {
	text = strings.Trim(text, spaces)
	if strings.Trim(text, "-.0123456789") == "" {
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			return number
		}
	}
	return math.NaN()
}

func writeNumber(number float64) string {
	switch {
	case number == 0:
		return "0"
	case math.IsInf(number, 1):
		return "Infinity"
	case math.IsInf(number, -1):
		return "-Infinity"
	}
	return strconv.FormatFloat(number, 'f', -1, 64)
}
