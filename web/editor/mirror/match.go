package mirror

import (
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/html"

	"trawl.example/trawl/jobs/extract/css"
	"trawl.example/trawl/jobs/extract/dom"
	"trawl.example/trawl/jobs/extract/xpath"
	"trawl.example/trawl/model"
)

// match is a node of the document, or else a JSON value.
type match struct {
	dom.Node
	json gjson.Result
}

// finder gives the matches in one row: all of them, or only the first.
type finder func(row match, all bool) []match

func (p *Page) whole() []match {
	if p.IsJSON() {
		return []match{{json: p.JSON}}
	}
	return []match{{Node: p.Document.Root()}}
}

// finder is nil for a selector that is faulty, or that reads what the copy does not show, such as JSON-LD.
func (p *Page) finder(s model.Selector) finder {
	switch s {
	case model.Selector{}:
	case model.Selector{JSON: s.JSON}:
		if p.IsJSON() {
			return jsonFinder(s.JSON)
		}
	case model.Selector{CSS: s.CSS}:
		if compiled, err := css.Compile(s.CSS); err == nil && !p.IsJSON() {
			return nodeFinder(func(row dom.Node, yield func(dom.Node) bool) { compiled.Select(p.Document, row.Node, yield) })
		}
	case model.Selector{XPath: s.XPath}:
		if compiled, err := xpath.Compile(s.XPath); err == nil && !p.IsJSON() {
			return nodeFinder(func(row dom.Node, yield func(dom.Node) bool) { compiled.Select(p.Document, row, yield) })
		}
	}
	return nil
}

func nodeFinder(selectFrom func(row dom.Node, yield func(dom.Node) bool)) finder {
	return func(row match, all bool) (found []match) {
		selectFrom(row.Node, func(n dom.Node) bool {
			found = append(found, match{Node: n})
			return all
		})
		return found
	}
}

func jsonFinder(path string) finder {
	return func(row match, all bool) (found []match) {
		value := row.json
		if path != "@this" {
			value = value.Get(path)
		}
		if value.Type == gjson.Null {
			return nil
		}
		if !all || !value.IsArray() {
			return []match{{json: value}}
		}
		for _, element := range value.Array() {
			found = append(found, match{json: element})
		}
		return found
	}
}

// number gives the number of what shows a match in the copy. A computed value has none.
func (p *Page) number(m match) (int, bool) {
	if p.IsJSON() {
		offset := m.json.Index - p.JSON.Index
		return m.json.Index, offset >= 0 && offset < len(p.JSON.Raw) && strings.HasPrefix(p.JSON.Raw[offset:], m.json.Raw)
	}
	n := m.Node.Node
	for n != nil && n.Type != html.ElementNode {
		n = n.Parent
	}
	number, shown := p.numbers[p.Document.Original(n)]
	return number, shown
}
