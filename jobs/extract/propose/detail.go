package propose

import (
	"slices"
	"strings"

	"golang.org/x/net/html"

	"trawl.example/trawl/model"
)

// details proposes fields for the one thing that a page is about.
func (p *page) details() []model.Field {
	var d draft
	if kind, objects := p.linkedData(); len(objects) == 1 {
		d = p.jsonFields(model.Selector{JSONLD: kind}, objects...)
	}
	if !slices.ContainsFunc(d, func(f model.Field) bool { return f.Name == "name" || f.Name == "headline" }) {
		p.addFirst(&d, "title", "h1", "title")
	}
	if !slices.ContainsFunc(d, func(f model.Field) bool { return strings.HasSuffix(f.Name, "price") }) {
		p.addFirst(&d, "price", "[itemprop=price]", "[class*=price]")
	}
	p.addFirst(&d, "date", "time")
	p.addFirst(&d, "description", "[itemprop=description]", "[class*=description]", "main p:not([class])")
	p.addLabelled(&d)
	if !d.has("url") {
		d.add(model.Field{Name: "url", Expr: "page.url"})
	}
	return d
}

func (d draft) has(name string) bool {
	return slices.ContainsFunc(d, func(f model.Field) bool { return f.Name == name })
}

// addFirst makes a field of the first element in the page's content that one of the selectors finds.
func (p *page) addFirst(d *draft, name string, selectors ...string) {
	for _, css := range selectors {
		for _, n := range p.all(p.root(), css) {
			if !d.has(name) && p.text(n) != "" && !p.inChrome(n) {
				p.addText(d, cssField(name, p.within(p.root(), n), ""), []string{p.text(n)})
			}
		}
	}
}

// addLabelled takes the pairs of a specification table or a definition list. They are found
// by their labels, since another page may list them in another order.
func (p *page) addLabelled(d *draft) {
	for _, value := range p.all(p.root(), "th:first-child + td:last-child, dt + dd") {
		label := value.PrevSibling
		for label.Type != html.ElementNode {
			label = label.PrevSibling
		}
		name := p.text(label)
		css := label.Data + `:contains("` + name + `") + ` + value.Data
		if len(*d) < 2*maxFields && name != "" && !p.inChrome(value) && p.firsts([]*html.Node{p.root()}, css)[0] == value {
			p.addText(d, cssField(name, css, ""), values([]*html.Node{value}, p.text))
		}
	}
}
