package xpath

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"trawl.example/trawl/jobs/extract/dom"
)

// maxTokens also bounds how deeply an expression nests.
const maxTokens = 4096

const ncName = `[\pL_][\pL\pN\pM_.-]*`

var tokenPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"[^"]*"|'[^']*'|\d+\.?\d*|\.\d+|//|::|\.\.|[!<>]=|(?:` + ncName + `:|\*:)?(?:` + ncName + `|\*)|\S`)
})

// parser compiles as it reads. After a fault it has no more tokens, and so winds down.
type parser struct {
	tokens []string
	// positional says that the predicate being read calls position() or last().
	positional bool
	err        error
}

func newParser(source string) *parser {
	p := &parser{tokens: tokenPattern().FindAllString(source, maxTokens+1)}
	if len(p.tokens) > maxTokens {
		p.fail("it has more than %d parts", maxTokens)
	}
	return p
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err, p.tokens = fmt.Errorf(format, args...), nil
	}
}

func (p *parser) peek() string { return p.peekAt(0) }

func (p *parser) peekAt(i int) string {
	if i < len(p.tokens) {
		return p.tokens[i]
	}
	return ""
}

func (p *parser) next() string {
	token := p.peek()
	p.tokens = p.tokens[min(1, len(p.tokens)):]
	return token
}

func (p *parser) take(token string) bool { return p.peek() == token && p.next() != "" }

func (p *parser) need(token string) {
	if !p.take(token) {
		p.fail("a %s is missing before %q", token, strings.Join(p.tokens[:min(4, len(p.tokens))], ""))
	}
}

func (p *parser) expression() expr { return p.operation(0) }

func (p *parser) operation(level int) expr {
	if level == len(precedence) {
		return p.operand()
	}
	e := p.operation(level + 1)
	for slices.Contains(precedence[level], p.peek()) {
		e = binary(p.next(), e, p.operation(level+1))
	}
	return e
}

func (p *parser) operand() expr {
	if p.take("-") {
		return binary("*", number(-1), p.operand())
	}
	e := p.path()
	for p.take("|") {
		e = expr{nodes: union(p.nodesOf(e), p.nodesOf(p.path()))}
	}
	return e
}

func (p *parser) nodesOf(e expr) nodeSet {
	if e.nodes == nil {
		p.fail("a string, number or boolean stands where nodes are needed")
		return contextNode.nodes
	}
	return e.nodes
}

func (p *parser) path() expr {
	if p.peek() == "/" && !startsStep(p.peekAt(1)) {
		p.next()
		return expr{nodes: fromRoot(nil)}
	}
	if p.peek() == "/" || p.peek() == "//" {
		return expr{nodes: fromRoot(p.moreSteps(nil))}
	}
	if startsStep(p.peek()) && (p.peekAt(1) != "(" || nodeTypes[p.peek()] != nil) {
		return expr{nodes: p.moreSteps(steps{p.step()}).from}
	}
	e := p.primary()
	if predicates, rest := p.predicates(), p.moreSteps(nil); predicates != nil || rest != nil {
		return expr{nodes: filtered(p.nodesOf(e), predicates, rest)}
	}
	return e
}

func startsStep(token string) bool {
	return token == "." || token == ".." || token == "@" || isName(token)
}

func isName(token string) bool {
	first, _ := utf8.DecodeRuneInString(token)
	return unicode.IsLetter(first) || first == '_' || first == '*'
}

func (p *parser) primary() expr {
	switch token := p.next(); {
	case token == "(":
		defer p.need(")")
		return p.expression()
	case len(token) > 1 && (token[0] == '"' || token[0] == '\''):
		text := token[1 : len(token)-1]
		return expr{text: func(context) string { return text }, literal: text}
	case readNumber(token) >= 0:
		return number(readNumber(token))
	case isName(token):
		return p.call(token)
	case token == "":
		p.fail("it ends too soon")
	case token == `"` || token == "'":
		p.fail("a quote is not closed")
	default:
		p.fail("%q was not expected", token)
	}
	return contextNode
}

func number(value float64) expr {
	return expr{number: func(context) float64 { return value }, literal: value}
}

func (p *parser) predicates() (all []predicate) {
	outer := p.positional
	for p.take("[") {
		p.positional = false
		e := p.expression()
		p.need("]")
		all = append(all, newPredicate(e, p.positional))
	}
	p.positional = outer
	return all
}

func (p *parser) moreSteps(path steps) steps {
	for p.peek() == "/" || p.peek() == "//" {
		deep, s := p.next() == "//", p.step()
		switch {
		case deep && s.axis == axes["child"] && s.positional == nil:
			s.axis = axes["descendant"]
		case deep:
			path = append(path, &step{axis: axes["descendant-or-self"], test: nodeTypes["node"]})
		}
		path = append(path, s)
	}
	return path
}

func (p *parser) step() *step {
	switch {
	case p.take("."):
		return newStep(axes["self"], nodeTypes["node"], p.predicates())
	case p.take(".."):
		return newStep(axes["parent"], nodeTypes["node"], p.predicates())
	}
	name := "child"
	if p.take("@") {
		name = "attribute"
	} else if p.peekAt(1) == "::" {
		if name = p.next(); axes[name] == nil {
			p.fail("%s:: is not an axis; for text write /text(), and for an attribute /@name", name)
			name = "child"
		}
		p.next()
	}
	return newStep(axes[name], p.nodeTest(name == "attribute"), p.predicates())
}

func (p *parser) nodeTest(ofAttributes bool) func(*dom.Document, dom.Node) bool {
	name := p.next()
	if !isName(name) {
		p.fail("a name is missing before %q", name)
	}
	if test := nodeTypes[name]; test != nil && p.take("(") {
		p.need(")")
		return test
	}
	return nameTest(name, ofAttributes)
}
