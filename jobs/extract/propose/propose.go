// Package propose guesses a spider from one page: its repeating rows, their fields,
// and its links to detail pages and to the next page.
package propose

import (
	"cmp"
	"strings"

	"golang.org/x/net/html"

	"trawl.example/trawl/jobs/extract"
	"trawl.example/trawl/jobs/extract/css"
	"trawl.example/trawl/jobs/extract/dom"
	"trawl.example/trawl/jobs/fetch/weburl"
	"trawl.example/trawl/model"
)

const (
	maxOthers = 4
	// maxSampled is how many rows a guess looks at.
	maxSampled = 60
)

// Proposal is a first draft, for its user to correct.
type Proposal struct {
	// Definition has a name, the page as its start, and one page type.
	Definition *model.Definition
	// Rows is how many items the page gives.
	Rows int
	// DetailLink is CSS, relative to a row, for the link to its own page, if it has one.
	DetailLink string
	// Others are the lists that came next in line.
	Others []model.ItemRule
}

type page struct {
	extract.Opened
	texts  map[*html.Node]string
	chrome map[*html.Node]bool
	// linked holds the targets of the links that are fields already.
	linked map[string]bool
}

func open(resp *model.Response) (*page, error) {
	opened, err := extract.Open(resp)
	return &page{Opened: opened, texts: map[*html.Node]string{}, chrome: map[*html.Node]bool{}, linked: map[string]bool{}}, err
}

// Spider proposes a spider for a page. A page without a list gives one item.
func Spider(resp *model.Response) (Proposal, error) {
	p, err := open(resp)
	if err != nil {
		return Proposal{}, err
	}
	var proposal Proposal
	listing := model.Page{Name: "listing"}
	if p.Document == nil {
		listing.Items, listing.Follow, proposal.Rows = p.fromJSON()
	} else {
		listing.Items, listing.Follow = []model.ItemRule{p.fromMarkup(&proposal)}, p.nextLink()
	}
	name := strings.Map(nameRune, strings.TrimPrefix(weburl.Host(resp.URL), "www."))
	proposal.Definition = &model.Definition{
		Name: cmp.Or(strings.Trim(name, "-"), "spider"), Start: []model.Start{{URL: resp.URL}}, Pages: []model.Page{listing},
	}
	return proposal, nil
}

func nameRune(r rune) rune {
	if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
		return r
	}
	return '-'
}

func (p *page) fromMarkup(proposal *Proposal) model.ItemRule {
	var rules []model.ItemRule
	for _, l := range p.lists() {
		fields := p.fieldsOf(l)
		if len(fields) == 0 {
			continue
		}
		if len(rules) == 0 {
			proposal.Rows, proposal.DetailLink = len(l.rows), p.detailLink(l, fields)
		}
		if rules = append(rules, model.ItemRule{Each: &l.each, Fields: fields}); len(rules) > maxOthers {
			break
		}
	}
	// A page's own description of its list outlasts its layout, provided that it covers the list.
	if rule, count := p.linkedList(); count > 1 && count >= proposal.Rows {
		rules = append([]model.ItemRule{rule}, rules...)
		proposal.Rows, proposal.DetailLink = count, ""
	}
	if len(rules) == 0 {
		proposal.Rows = 1
		return model.ItemRule{Fields: p.details()}
	}
	proposal.Others = rules[1:]
	return rules[0]
}

// Detail proposes the fields of a page that describes one thing.
func Detail(resp *model.Response) []model.Field {
	p, err := open(resp)
	if err != nil {
		return nil
	}
	if p.Document == nil {
		return p.jsonFields(model.Selector{}, p.JSON)
	}
	return p.details()
}

func (p *page) text(n *html.Node) string {
	text, known := p.texts[n]
	if !known {
		text = dom.Node{Node: n}.Text()
		p.texts[n] = text
	}
	return text
}

// all gives what CSS matches from a node, through the engine's own selectors.
func (p *page) all(from *html.Node, source string) (found []*html.Node) {
	if selector, err := css.Compile(source); err == nil {
		selector.Select(p.Document, from, func(n dom.Node) bool {
			found = append(found, n.Node)
			return true
		})
	}
	return found
}

// firsts gives the first match in each row, or nil for a row without one.
func (p *page) firsts(rows []*html.Node, source string) []*html.Node {
	found := make([]*html.Node, len(rows))
	if selector, err := css.Compile(source); err == nil {
		for i, row := range rows {
			selector.Select(p.Document, row, func(n dom.Node) bool {
				found[i] = n.Node
				return false
			})
		}
	}
	return found
}

func (p *page) root() *html.Node { return p.Document.Root().Node }
