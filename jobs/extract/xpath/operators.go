package xpath

import (
	"math"

	"trawl.example/trawl/jobs/extract/dom"
)

// precedence lists the operators from the loosest to the tightest.
var precedence = [][]string{{"or"}, {"and"}, {"=", "!="}, {"<", "<=", ">", ">="}, {"+", "-"}, {"*", "div", "mod"}}

var arithmetic = map[string]func(a, b float64) float64{
	"+":   func(a, b float64) float64 { return a + b },
	"-":   func(a, b float64) float64 { return a - b },
	"*":   func(a, b float64) float64 { return a * b },
	"div": func(a, b float64) float64 { return a / b },
	"mod": math.Mod,
}

var comparisons = map[string]func(a, b float64) bool{
	"=":  func(a, b float64) bool { return a == b },
	"!=": func(a, b float64) bool { return a != b },
	"<":  func(a, b float64) bool { return a < b },
	"<=": func(a, b float64) bool { return a <= b },
	">":  func(a, b float64) bool { return a > b },
	">=": func(a, b float64) bool { return a >= b },
}

func binary(operator string, left, right expr) expr {
	if calculate := arithmetic[operator]; calculate != nil {
		a, b := left.asNumber(), right.asNumber()
		return expr{number: func(c context) float64 { return calculate(a(c), b(c)) }}
	}
	if comparisons[operator] != nil {
		return expr{truth: compare(operator, left, right)}
	}
	a, b := left.asTruth(), right.asTruth()
	if operator == "or" {
		return expr{truth: func(c context) bool { return a(c) || b(c) }}
	}
	return expr{truth: func(c context) bool { return a(c) && b(c) }}
}

// compare follows section 3.4 of the standard: a set of nodes compares true if any of them does.
func compare(operator string, left, right expr) func(context) bool {
	holds, equality := comparisons[operator], operator == "=" || operator == "!="
	if left.truth != nil && (equality || right.nodes != nil) || right.truth != nil && (equality || left.nodes != nil) {
		left, right = expr{truth: left.asTruth()}, expr{truth: right.asTruth()}
	}
	if equality && left.number == nil && right.number == nil && left.truth == nil {
		return anyPair(values(left, expr.asText, dom.Node.Content), values(right, expr.asText, dom.Node.Content),
			func(a, b string) bool { return (a == b) == (operator == "=") })
	}
	return anyPair(values(left, expr.asNumber, nodeNumber), values(right, expr.asNumber, nodeNumber), holds)
}

func nodeNumber(n dom.Node) float64 { return readNumber(n.Content()) }

// search reports whether any of an expression's values passes.
type search[T any] func(c context, passes func(T) bool) bool

func values[T any](e expr, single func(expr) func(context) T, ofNode func(dom.Node) T) search[T] {
	if e.nodes != nil {
		return func(c context, passes func(T) bool) bool {
			return !e.nodes(c, func(n dom.Node) bool { return !passes(ofNode(n)) })
		}
	}
	value := single(e)
	return func(c context, passes func(T) bool) bool { return passes(value(c)) }
}

func anyPair[T any](left, right search[T], holds func(a, b T) bool) func(context) bool {
	return func(c context) bool {
		return left(c, func(a T) bool { return right(c, func(b T) bool { return holds(a, b) }) })
	}
}

func union(left, right nodeSet) nodeSet {
	return func(c context, yield func(dom.Node) bool) bool {
		return yieldAll(c.doc.Sort(append(left.all(c), right.all(c)...)), yield)
	}
}
