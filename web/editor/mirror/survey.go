package mirror

import (
	"trawl.example/trawl/model"
	"trawl.example/trawl/templates/editor"
)

// mostLit bounds the matches of one selector that light up.
const mostLit = 2000

// role is what stands at a place in a page type.
type role int

const (
	asRows role = iota
	asLink
	asField
	asFieldList
)

// place is where the result of a click can go.
type place struct {
	role role
	path editor.Path
	// rows are what a selector here starts from. They are nil if the copy cannot show them.
	rows []match
	// fields are those of a list.
	fields []model.Field
}

// Survey is a page type laid over a page.
type Survey struct {
	// Matches go by the path of each selector's owner.
	Matches map[string]*editor.Matches
	page    *Page
	path    editor.Path
	places  []place
}

// Survey tries each selector of the page type at a path.
func (p *Page) Survey(path editor.Path, pageType model.Page) *Survey {
	s := &Survey{Matches: map[string]*editor.Matches{}, page: p, path: path}
	for i, rule := range pageType.Items {
		at := path.To("items", i)
		s.fields(at.To("fields"), rule.Fields, s.rows(at.To("each"), rule.Each))
	}
	for i, rule := range pageType.Follow {
		at := path.To("follow", i)
		rows := s.rows(at.To("each"), rule.Each)
		s.find(place{role: asLink, path: at, rows: rows}, rule.Selector, true)
		if len(rule.Data) > 0 {
			s.fields(at.To("data"), rule.Data, rows)
		}
	}
	return s
}

func (s *Survey) rows(path editor.Path, each *model.Each) []match {
	at := place{role: asRows, path: path, rows: s.page.whole()}
	if each == nil {
		s.places = append(s.places, at)
		return at.rows
	}
	rows := s.find(at, each.Selector, true)
	if each.Split == "" || s.page.IsJSON() {
		return rows
	}
	var lines []match
	for _, row := range rows {
		for _, line := range s.page.Document.Lines(row.Node) {
			lines = append(lines, match{Node: line})
		}
	}
	return lines
}

func (s *Survey) fields(path editor.Path, fields []model.Field, rows []match) {
	s.places = append(s.places, place{asFieldList, path, rows, fields})
	for i, field := range fields {
		s.field(path.To(i), field, rows)
	}
}

func (s *Survey) field(path editor.Path, field model.Field, rows []match) {
	inner := s.find(place{role: asField, path: path, rows: rows}, field.Selector, field.All || field.Join != nil)
	if field.Selector == (model.Selector{}) {
		inner = rows
	}
	for i, nested := range field.Fields {
		s.field(path.To("fields", i), nested, inner)
	}
	for i, other := range field.Or {
		s.field(path.To("or", i), other, rows)
	}
}

// find records and gives what a selector matches in the rows of a place.
func (s *Survey) find(at place, selector model.Selector, all bool) (found []match) {
	s.places = append(s.places, at)
	find := s.page.finder(selector)
	if find == nil || at.rows == nil {
		return nil
	}
	for _, row := range at.rows {
		found = append(found, find(row, all)...)
	}
	matches := &editor.Matches{Count: len(found), Nodes: []int{}}
	for _, m := range found[:min(len(found), mostLit)] {
		if number, shown := s.page.number(m); shown {
			matches.Nodes = append(matches.Nodes, number)
		}
	}
	s.Matches[at.path.String()] = matches
	return found
}
