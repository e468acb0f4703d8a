package slim

import (
	"regexp"
	"strings"
)

var (
	xpathString = regexp.MustCompile(`"[^"]*"|'[^']*'`)
	// xpathAnchor is the first step of a path such as //div[@class="x"], and its test if that is plain.
	xpathAnchor = regexp.MustCompile(`^\.?//([a-z][a-z0-9]*|\*)` +
		`(?:\[@([a-z-]+) ?= ?["']([\w-]+)["']\]|\[contains\(@([a-z-]+), ?["']([\w-]+)["']\)\]|$|[/\[])`)
	downwardAxis = regexp.MustCompile(`\b(child|descendant|descendant-or-self|attribute|self)::`)
	// besideChild is a sibling axis straight after a step down, where all siblings are below the start too.
	besideChild = regexp.MustCompile(`((?:^|/)[\w*]+(?:\[[^\[\]]*\])*/)(?:following|preceding)-sibling::`)
	// xpathLeaves finds another axis, a path from the root, or a function that looks outside.
	xpathLeaves = regexp.MustCompile(`::|\.\.|(^|[^\w.\])*]|\b(and|or|div|mod))/|[^/@:]\*/|\b(id|lang)\s*\(`)
)

// goesDown reports whether an expression provably looks only at its context node and below.
func goesDown(expression string) bool {
	expression = xpathString.ReplaceAllString(expression, "''")
	expression = besideChild.ReplaceAllString(expression, "$1")
	// The second slash of // starts no path, and nor does one after an element named div.
	expression = strings.ReplaceAll(strings.ReplaceAll(expression, "//", "/"), "/div/", "/x/")
	return !xpathLeaves.MatchString(downwardAxis.ReplaceAllString(expression, ""))
}

// addXPath takes in a single path that names a first element anywhere, and goes down from it.
func (p *patterns) addXPath(expression string) bool {
	match := xpathAnchor.FindStringSubmatch(expression)
	if match == nil {
		return false
	}
	rest := expression[strings.Index(expression, match[1])+len(match[1]):]
	if !goesDown("self::x"+rest) || !isOnePath(rest) {
		return false
	}
	s := step{tag: strings.TrimPrefix(match[1], "*")}
	s.require(match[2]+match[4], match[3]+match[5])
	// A predicate may count the element's siblings.
	p.positional = p.positional || strings.Count(rest, "[") > min(1, len(s.attribute))
	return p.addChain([]step{s})
}

// isOnePath reports whether no operator joins a further expression on, outside of predicates.
func isOnePath(rest string) bool {
	depth := 0
	for _, c := range xpathString.ReplaceAllString(rest, "") {
		switch {
		case c == '[':
			depth++
		case c == ']':
			depth--
		case depth == 0 && strings.ContainsRune(" \t\r\n|=<>+", c):
			return false
		}
	}
	return !operatorAfterPredicate.MatchString(rest)
}

var operatorAfterPredicate = regexp.MustCompile(`[\])][\w*-]|[^/@:]\*`)
