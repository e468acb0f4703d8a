package css

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// maxNesting bounds :not(:has(...)) and the like.
const maxNesting = 16

// Compile reads a comma-separated list of selectors.
func Compile(source string) (*Selector, error) {
	selector, err := compile(source, nesting{})
	if err == nil {
		return selector, nil
	}
	if path := strings.TrimLeft(source, " (."); strings.HasPrefix(path, "/") {
		return nil, fmt.Errorf("%q is XPath, not CSS; use the key xpath", source)
	}
	return nil, fmt.Errorf("%q is not a CSS selector: %w", source, err)
}

// nesting says where a list stands: at the top, or in the brackets of a pseudo-class.
type nesting struct {
	depth int
	// relative starts each selector at :scope, as :has() does.
	relative bool
}

func compile(source string, in nesting) (*Selector, error) {
	if in.depth > maxNesting {
		return nil, fmt.Errorf("its brackets nest more than %d deep", maxNesting)
	}
	p := parser{scanner: scanner{rest: source}, nesting: in}
	s := &Selector{}
	for more := true; more; more = p.take(",") {
		chain, err := p.chain()
		if err != nil {
			return nil, err
		}
		for _, variant := range variants(chain) {
			s.add(variant)
		}
		if len(s.Steps) > maxSteps {
			return nil, fmt.Errorf("it has more than %d parts; split it between several rules", maxSteps)
		}
	}
	return s, nil
}

// variants follows Scrapy in reading "a ::text" as the text of a itself too,
// and likewise "a ::attr(href)".
func variants(chain []Step) [][]Step {
	last := chain[len(chain)-1]
	if last.Combinator != ' ' || last.Tag != "" || len(last.Tests) > 0 || !last.Text && last.Attribute == "" {
		return [][]Step{chain}
	}
	own := slices.Clone(chain[:len(chain)-1])
	own[len(own)-1].Text, own[len(own)-1].Attribute = last.Text, last.Attribute
	return [][]Step{own, chain}
}

func (s *Selector) add(chain []Step) {
	byCombinator := map[byte]*steps{0: &s.first, ' ': &s.inner, '>': &s.child, '+': &s.adjacent, '~': &s.sibling}
	var bit steps
	for _, step := range chain {
		bit = 1 << len(s.Steps)
		*byCombinator[step.Combinator] |= bit
		s.Steps = append(s.Steps, step)
	}
	s.last |= bit
	switch last := chain[len(chain)-1]; {
	case last.Text:
		s.texts |= bit
	case last.Attribute != "":
		s.attributes |= bit
	default:
		s.elements |= bit
	}
}

type parser struct {
	scanner
	nesting
}

// chain reads one selector, up to a comma or the end.
func (p *parser) chain() ([]Step, error) {
	var chain []Step
	combinator := p.combinator()
	if p.relative && !strings.HasPrefix(p.rest, ":scope") || combinator != ' ' {
		chain = append(chain, Step{Scope: true})
	} else {
		combinator = 0
	}
	for {
		step, err := p.compound()
		if err != nil {
			return nil, err
		}
		step.Combinator = combinator
		chain = append(chain, step)
		if p.skipSpace(); p.rest == "" || p.rest[0] == ',' {
			return chain, nil
		}
		if step.Text || step.Attribute != "" {
			return nil, errors.New("::text and ::attr() must come last")
		}
		combinator = p.combinator()
	}
}

func (p *parser) compound() (step Step, err error) {
	start := p.rest
	p.tag(&step)
	for err == nil && p.rest != "" && !strings.ContainsRune(spaces+",>+~", rune(p.rest[0])) {
		if p.take("::") {
			return step, p.pseudoElement(&step)
		}
		err = p.simple(&step)
	}
	if err == nil && p.rest == start {
		err = errors.New("a part is missing; expected a tag, .class, #id or [attribute]")
	}
	return step, err
}

// tag reads a name, which in XML may be prefix|name, prefix\:name or *|name.
func (p *parser) tag(step *Step) {
	switch {
	case p.take("*|"):
		if !p.take("*") {
			name := p.name()
			step.Tests, step.tests = []string{"*|" + name}, []test{hasLocalName(name)}
		}
	case !p.take("*"):
		if step.Tag = p.name(); step.Tag != "" && p.take("|") {
			step.Tag += ":" + p.name()
		}
	}
}

func (p *parser) pseudoElement(step *Step) error {
	name := p.name()
	argument, err := p.enclosed('(', ')')
	switch {
	case err != nil:
		return err
	case p.depth > 0:
		return errors.New("::text and ::attr() cannot stand inside brackets")
	case strings.EqualFold(name, "text") && argument == "":
		step.Text = true
	case strings.EqualFold(name, "attr") && unquote(argument) != "":
		step.Attribute = strings.Replace(unquote(argument), "|", ":", 1)
	default:
		return fmt.Errorf("::%s is not known; use ::text or ::attr(name)", name)
	}
	return nil
}

// simple reads one .class, #id, [attribute] or :pseudo-class.
func (p *parser) simple(step *Step) error {
	start := p.rest
	var name, argument string
	var err error
	switch {
	case p.take("."), p.take("#"):
		p.name()
	case p.take(":"):
		name = strings.ToLower(p.name())
		argument, err = p.enclosed('(', ')')
	case p.rest[0] == '[':
		argument, err = p.enclosed('[', ']')
	default:
		err = fmt.Errorf("%.20q was not expected", p.rest)
	}
	if err != nil || name == "scope" {
		step.Scope = true
		return err
	}
	source := start[:len(start)-len(p.rest)]
	passes, err := p.compileTest(source, name, argument)
	step.Tests, step.tests = append(step.Tests, source), append(step.tests, passes)
	return err
}
