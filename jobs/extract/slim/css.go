package slim

import (
	"regexp"
	"slices"
	"strings"

	"trawl.example/trawl/jobs/extract/css"
)

// The pseudo-classes whose reach is known. Any other keeps the page whole.
var (
	readsSiblings = strings.Fields(`first-child last-child only-child nth-child nth-last-child
		first-of-type last-of-type only-of-type nth-of-type nth-last-of-type`)
	readsContent   = strings.Fields("contains containsown matches matchesown empty")
	readsItself    = strings.Fields("root checked link input")
	holdsSelectors = strings.Fields("not is where has")

	pseudoClass   = regexp.MustCompile(`(?s)^:([\w-]+)(?:\((.*)\))?$`)
	attributeTest = regexp.MustCompile(`^\[([\w-]+)(?:[~|^$*]?=["']?([\w./:-]+)["']?)?\]$`)
)

// addCSS takes in a selector list. One that is not from the top reads its row, and adds no chain.
func (p *patterns) addCSS(source string, fromTop bool) bool {
	selector, err := css.Compile(source)
	return err == nil && !slices.ContainsFunc(selector.Chains, func(c css.Chain) bool { return !p.addCompounds(c.Steps, fromTop) })
}

func (p *patterns) addCompounds(compounds []css.Step, fromTop bool) bool {
	var chain []step
	for i, compound := range compounds {
		// From a row, this leads out to the row's siblings if the row itself fits the first step.
		if compound.JoinsSiblings() && !fromTop && i == 1 && !p.addHazard(chain[0]) {
			return false
		}
		p.positional = p.positional || fromTop && compound.JoinsSiblings()
		content, known := p.readPseudoClasses(compound)
		chain = append(chain, stepFor(compound))
		if !known || fromTop && (content || i+1 == len(compounds)) && !p.addChain(chain) {
			return false
		}
	}
	return true
}

func stepFor(compound css.Step) step {
	s := step{afterSibling: compound.JoinsSiblings()}
	if plainWord.MatchString(compound.Tag) {
		s.tag = strings.ToLower(compound.Tag)
	}
	for _, test := range compound.Tests {
		if match := attributeTest.FindStringSubmatch(test); match != nil {
			s.require(match[1], match[2])
		} else if attribute, ok := map[byte]string{'.': "class", '#': "id"}[test[0]]; ok {
			s.require(attribute, test[1:])
		}
	}
	return s
}

// readPseudoClasses reports whether a compound tests its element's content, and
// whether it is known to test nothing else but tags and attributes that stay.
func (p *patterns) readPseudoClasses(compound css.Step) (content, known bool) {
	for _, test := range compound.Tests {
		match := pseudoClass.FindStringSubmatch(test)
		if match == nil {
			if test[0] == ':' {
				return false, false
			}
			continue
		}
		switch name := strings.ToLower(match[1]); {
		case slices.Contains(readsSiblings, name):
			p.positional = true
		case slices.Contains(readsContent, name):
			content = true
		case slices.Contains(holdsSelectors, name):
			reads, known := p.readInner(match[2], name == "has")
			if content = content || reads; !known {
				return false, false
			}
		case !slices.Contains(readsItself, name):
			return false, false
		}
	}
	return content, true
}

// readInner reads the selectors in a pseudo-class's brackets. Those of :has start at the element.
func (p *patterns) readInner(source string, has bool) (content, known bool) {
	selector, err := css.Compile(source)
	if err != nil {
		return false, false
	}
	for _, chain := range selector.Chains {
		for i, compound := range chain.Steps {
			reads, known := p.readPseudoClasses(compound)
			if !known || has && compound.JoinsSiblings() || !has && reads && i+1 < len(chain.Steps) {
				return false, false
			}
			content, p.positional = content || reads, p.positional || compound.JoinsSiblings()
		}
	}
	return content || has, true
}
