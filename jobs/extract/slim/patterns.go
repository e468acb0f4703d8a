package slim

import (
	"bytes"
	"regexp"
	"strings"
)

// patterns says which elements may matter. It errs only towards keeping: a selector
// becomes a chain of steps, each an ancestor or an earlier sibling of the next, and each
// tests no more than a tag name and one attribute. A set of steps is a bit for each.
type patterns struct {
	steps []step
	// firsts begin a chain. An element at a step of lasts is kept whole.
	firsts, lasts uint64
	// afterSiblings follow a sibling at the step before, and all others an ancestor.
	afterSiblings uint64
	// tested are the steps with an attribute test.
	tested uint64
	// hazards belong to no chain. A wanted element that fits one makes the whole page wanted.
	hazards uint64
	// positional says that the siblings of what is kept must stay, if only as empty tags.
	positional bool
}

type step struct {
	// tag is empty for any.
	tag       string
	attribute string
	// holds is text that the attribute's value must hold.
	holds        []byte
	afterSibling bool
}

func (p *patterns) add(s Selector) bool {
	if s.CSS != "" && !p.addCSS(s.CSS, true) || s.XPath != "" && !p.addXPath(s.XPath) {
		return false
	}
	return p.staysWithin(s.Within)
}

// staysWithin reports whether selectors look only into the row that they start from.
func (p *patterns) staysWithin(selectors []Selector) bool {
	for _, s := range selectors {
		// A predicate on the row itself may count its siblings.
		p.positional = p.positional || strings.Contains(s.XPath, "[")
		if s.CSS != "" && !p.addCSS(s.CSS, false) || s.XPath != "" && !goesDown(s.XPath) || !p.staysWithin(s.Within) {
			return false
		}
	}
	return true
}

func (p *patterns) addChain(chain []step) bool {
	p.firsts |= 1 << len(p.steps)
	p.lasts |= 1 << (len(p.steps) + len(chain) - 1)
	return p.addSteps(chain...)
}

func (p *patterns) addHazard(s step) bool {
	p.hazards |= 1 << len(p.steps)
	return p.addSteps(s)
}

func (p *patterns) addSteps(steps ...step) bool {
	for _, s := range steps {
		if s.attribute != "" {
			p.tested |= 1 << len(p.steps)
		}
		if s.afterSibling {
			p.afterSiblings |= 1 << len(p.steps)
		}
		p.steps = append(p.steps, s)
	}
	return len(p.steps) <= 64
}

// reached gives those of the steps that a parent's next child fits, for which the step before has been reached.
func (p *patterns) reached(parent *element, fits uint64) uint64 {
	return fits & (parent.reach<<1&^p.afterSiblings | parent.children<<1&p.afterSiblings | p.firsts)
}

// plainWord is text that reads the same in a selector and in a page's source.
var plainWord = regexp.MustCompile(`^[\w./:-]+$`)

// require gives the step an attribute test, unless it has a narrower one.
func (s *step) require(attribute, value string) {
	if !plainWord.MatchString(value) {
		value = ""
	}
	if plainWord.MatchString(attribute) && (s.attribute == "" || len(value) > len(s.holds)) {
		s.attribute, s.holds = strings.ToLower(attribute), []byte(value)
	}
}

func (s *step) passes(name, value []byte) bool {
	// A character reference may spell anything.
	return string(name) == s.attribute && (bytes.Contains(value, s.holds) || bytes.IndexByte(value, '&') >= 0)
}

// mayBeIn is false only if none of a tag's attributes can pass the step's test.
func (s *step) mayBeIn(attributes []byte) bool {
	return bytes.Contains(attributes, s.holds) || bytes.IndexByte(attributes, '&') >= 0
}
