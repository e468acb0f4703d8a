package extract

import (
	"strings"

	"github.com/tidwall/gjson"

	"trawl.example/trawl/jobs/extract/dom"
)

// match is a node of a document or a JSON value. The zero match is the whole page.
type match struct {
	doc  *dom.Document
	node dom.Node
	json gjson.Result
}

func (m match) isPage() bool { return m.doc == nil && !m.json.Exists() }

// find yields what s matches in row, until yield returns false. With step, a JSON array gives its elements.
func (r *reader) find(s *selector, row match, step bool, yield func(match) bool) {
	r.outcomes[s.index] |= tried
	note := func(m match) bool {
		r.outcomes[s.index] |= matched
		return yield(m) && r.err == nil
	}
	switch {
	case r.err != nil:
	case s.jsonld != "":
		for _, object := range r.linkedData(s, row) {
			if !r.findJSON(s, object, step, note) {
				return
			}
		}
	case !s.readsMarkup():
		r.findJSON(s, r.asJSON(s, row), step, note)
	case s.source.JSON == "":
		r.findMarkup(s, row, note)
	case r.isJSON(row):
		r.findJSON(s, r.asJSON(s, row), true, func(text match) bool { return r.findMarkup(s, text, note) })
	default:
		r.findMarkup(s, row, func(holder match) bool { return r.findJSON(s, r.asJSON(s, holder), step, note) })
	}
}

// findJSON reports whether to go on.
func (r *reader) findJSON(s *selector, value gjson.Result, step bool, yield func(match) bool) bool {
	switch {
	case s.source.JSON == "":
	case s.plainKey && value.IsObject() && value.Raw == r.json.Raw:
		value = r.pageMembers.get(value, s.source.JSON)
	case s.plainKey && value.IsObject():
		value = r.members.get(value, s.source.JSON)
	case s.source.JSON == "@this":
	default:
		// A modifier or a literal makes new JSON, which gjson does not check.
		if value = value.Get(s.source.JSON); value.Type == gjson.JSON && strings.ContainsAny(s.source.JSON, "@!{[") && !validJSON(value.Raw) {
			value = gjson.Result{}
		}
	}
	if !step || !value.IsArray() {
		return value.Type == gjson.Null || yield(match{json: value})
	}
	return r.members.elements(value, func(element gjson.Result) bool { return yield(match{json: element}) })
}

// findMarkup reports whether to go on.
func (r *reader) findMarkup(s *selector, row match, yield func(match) bool) (more bool) {
	// CSS finds nothing in a text or an attribute, unless that holds HTML.
	if row.doc == nil || s.css != nil {
		row = r.asMarkup(row)
	}
	more = true
	each := func(n dom.Node) bool {
		more = yield(match{doc: row.doc, node: n})
		return more
	}
	switch {
	case row.doc == nil:
	case s.css != nil:
		s.css.Select(row.doc, row.node.Node, each)
	default:
		s.xpath.Select(row.doc, row.node, each)
	}
	return more
}

func (r *reader) isJSON(row match) bool {
	return row.doc == nil && (row.json.Exists() || r.format == formatJSON)
}

// asMarkup gives row as an element, parsing it if it is text. Its doc is nil where that cannot be.
func (r *reader) asMarkup(row match) match {
	var doc *dom.Document
	switch {
	case row.isPage():
		doc = r.document()
	case row.doc != nil && row.node.IsElement():
		return row
	case row.doc != nil:
		doc = r.fragment(row.node.Content())
	case row.json.Type == gjson.String:
		doc = r.fragment(row.json.Str)
	}
	if doc == nil {
		return match{}
	}
	return match{doc: doc, node: doc.Root()}
}

// fragment parses HTML from inside the page. A row's fields all ask for the same text in turn.
func (r *reader) fragment(text string) *dom.Document {
	if r.lastFragment == nil || r.lastFragmentText != text {
		doc, err := dom.ParseHTML([]byte(text))
		r.fail(err)
		r.lastFragment, r.lastFragmentText = doc, text
	}
	return r.lastFragment
}

// asJSON gives row as JSON, parsing it if it is a node.
func (r *reader) asJSON(s *selector, row match) gjson.Result {
	if row.isPage() {
		return r.json
	}
	if row.doc == nil {
		return row.json
	}
	value, known := r.embedded[row.node]
	if !known {
		if r.embedded == nil {
			r.embedded = map[dom.Node]gjson.Result{}
		}
		value = embeddedJSON(row.node.Content())
		r.embedded[row.node] = value
	}
	if !value.Exists() {
		r.outcomes[s.index] |= metBadJSON
	}
	return value
}
