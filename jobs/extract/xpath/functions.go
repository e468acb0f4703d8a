package xpath

import (
	"maps"
	"math"
	"slices"
	"strings"

	"trawl.example/trawl/jobs/extract/dom"
	"trawl.example/trawl/model"
)

// function takes from least to most arguments. One that may have none reads the context node.
type function struct {
	least, most int
	compile     func(p *parser, args []expr) expr
}

var functions = map[string]function{
	"position": ofPlace(func(c context) int { return c.position }),
	"last":     ofPlace(func(c context) int { return c.size }),
	"count":    total(func(dom.Node) float64 { return 1 }),
	"sum":      total(nodeNumber),

	"name":          ofFirstNode(nameOf),
	"local-name":    ofFirstNode(func(n dom.Node) string { return dom.LocalName(nameOf(n)) }),
	"namespace-uri": ofFirstNode(namespaceOf),

	"string":           ofText(0, 1, func(t []string) string { return t[0] }),
	"normalize-space":  ofText(0, 1, normalizeSpace),
	"lower-case":       ofText(1, 1, func(t []string) string { return strings.ToLower(t[0]) }),
	"upper-case":       ofText(1, 1, func(t []string) string { return strings.ToUpper(t[0]) }),
	"concat":           ofText(2, maxTokens, func(t []string) string { return strings.Join(t, "") }),
	"substring-before": ofText(2, 2, func(t []string) string { return t[0][:max(0, strings.Index(t[0], t[1]))] }),
	"substring-after":  ofText(2, 2, substringAfter),
	"translate":        ofText(3, 3, translate),
	"substring":        {2, 3, substring},
	"string-length":    {0, 1, stringLength},

	"contains":    ofTwoTexts(strings.Contains),
	"starts-with": ofTwoTexts(strings.HasPrefix),
	"ends-with":   ofTwoTexts(strings.HasSuffix),
	"matches":     {2, 3, matches},
	"re:test":     {2, 3, matches},
	"has-class":   {1, maxTokens, hasClass},

	"boolean": {1, 1, func(_ *parser, args []expr) expr { return expr{truth: args[0].asTruth()} }},
	"not":     {1, 1, not},
	"true":    {0, 0, func(*parser, []expr) expr { return expr{truth: func(context) bool { return true }} }},
	"false":   {0, 0, func(*parser, []expr) expr { return expr{truth: func(context) bool { return false }} }},

	"number":  {0, 1, func(_ *parser, args []expr) expr { return expr{number: args[0].asNumber()} }},
	"floor":   ofNumber(math.Floor),
	"ceiling": ofNumber(math.Ceil),
	"round":   ofNumber(round),
}

func (p *parser) call(name string) expr {
	var args []expr
	p.need("(")
	for more := p.peek() != ")"; more; more = p.take(",") {
		args = append(args, p.expression())
	}
	p.need(")")
	switch f, known := functions[name]; {
	case !known:
		p.fail("there is no function %s(); %s", name, model.Suggest(name, slices.Sorted(maps.Keys(functions))))
	case len(args) < f.least || len(args) > f.most:
		p.fail("%s() cannot take %d arguments", name, len(args))
	case len(args) == 0:
		return f.compile(p, []expr{contextNode})
	default:
		return f.compile(p, args)
	}
	return contextNode
}

func ofPlace(read func(context) int) function {
	return function{0, 0, func(p *parser, _ []expr) expr {
		p.positional = true
		return expr{number: func(c context) float64 { return float64(read(c)) }}
	}}
}

func total(worth func(dom.Node) float64) function {
	return function{1, 1, func(p *parser, args []expr) expr {
		set := p.nodesOf(args[0])
		return expr{number: func(c context) (sum float64) {
			set(c, func(n dom.Node) bool {
				sum += worth(n)
				return true
			})
			return sum
		}}
	}}
}

func ofFirstNode(read func(dom.Node) string) function {
	return function{0, 1, func(p *parser, args []expr) expr {
		set := p.nodesOf(args[0])
		return expr{text: func(c context) string { return read(set.first(c)) }}
	}}
}

func texts(args []expr) func(context) []string {
	readers := make([]func(context) string, len(args))
	for i, arg := range args {
		readers[i] = arg.asText()
	}
	return func(c context) []string {
		all := make([]string, len(readers))
		for i, read := range readers {
			all[i] = read(c)
		}
		return all
	}
}

func ofText(least, most int, compute func([]string) string) function {
	return function{least, most, func(_ *parser, args []expr) expr {
		read := texts(args)
		return expr{text: func(c context) string { return compute(read(c)) }}
	}}
}

func ofTwoTexts(holds func(a, b string) bool) function {
	return function{2, 2, func(_ *parser, args []expr) expr {
		a, b := args[0].asText(), args[1].asText()
		return expr{truth: func(c context) bool { return holds(a(c), b(c)) }}
	}}
}

func ofNumber(compute func(float64) float64) function {
	return function{1, 1, func(_ *parser, args []expr) expr {
		read := args[0].asNumber()
		return expr{number: func(c context) float64 { return compute(read(c)) }}
	}}
}

func round(number float64) float64 { return math.Floor(number + 0.5) }

func not(_ *parser, args []expr) expr {
	holds := args[0].asTruth()
	return expr{truth: func(c context) bool { return !holds(c) }}
}
