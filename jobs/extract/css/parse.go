package css

import (
	"errors"
	"fmt"
	"strings"
)

const (
	maxSteps = 64
	// maxNesting bounds :not(:has(...)) and the like.
	maxNesting = 16
)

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
	for steps, more := 0, true; more; more = p.take(",") {
		chain, err := p.chain()
		if err != nil {
			return nil, err
		}
		s.Chains, steps = append(s.Chains, deepened(chain)), steps+len(chain.Steps)
		if steps > maxSteps {
			return nil, fmt.Errorf("it has more than %d parts; split it between several rules", maxSteps)
		}
	}
	return s, nil
}

// deepened follows Scrapy in reading "a ::text" as the text of a itself too, and likewise "a ::attr(href)".
func deepened(chain Chain) Chain {
	last := chain.Steps[len(chain.Steps)-1]
	if last.Combinator == ' ' && last.Tag == "" && len(last.Tests) == 0 && !last.Scope && chain.hasPseudoElement() {
		chain.Steps, chain.deep = chain.Steps[:len(chain.Steps)-1], true
	}
	return chain
}

type parser struct {
	scanner
	nesting
}

// chain reads one selector, up to a comma or the end.
func (p *parser) chain() (chain Chain, err error) {
	combinator := p.combinator()
	if p.relative && !strings.HasPrefix(p.rest, ":scope") || combinator != ' ' {
		chain.Steps = []Step{{Scope: true}}
	} else {
		combinator = 0
	}
	for {
		step, err := p.compound(&chain)
		if err != nil {
			return chain, err
		}
		step.Combinator = combinator
		chain.Steps = append(chain.Steps, step)
		if p.skipSpace(); p.rest == "" || p.rest[0] == ',' {
			return chain, nil
		}
		if chain.hasPseudoElement() {
			return chain, errors.New("::text and ::attr() must come last")
		}
		combinator = p.combinator()
	}
}

func (p *parser) compound(in *Chain) (step Step, err error) {
	start := p.rest
	p.tag(&step)
	for err == nil && p.rest != "" && !strings.ContainsRune(spaces+",>+~", rune(p.rest[0])) {
		if p.take("::") {
			return step, p.pseudoElement(in)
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

func (p *parser) pseudoElement(of *Chain) error {
	name := p.name()
	argument, err := p.enclosed('(', ')')
	switch {
	case err != nil:
		return err
	case p.depth > 0:
		return errors.New("::text and ::attr() cannot stand inside brackets")
	case strings.EqualFold(name, "text") && argument == "":
		of.Text = true
	case strings.EqualFold(name, "attr") && unquote(argument) != "":
		of.Attribute = strings.Replace(unquote(argument), "|", ":", 1)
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
