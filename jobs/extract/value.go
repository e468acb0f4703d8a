package extract

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/html"

	"trawl.example/trawl/jobs/extract/dom"
	"trawl.example/trawl/model"
)

// readFields makes an object of a row, hidden fields included. Expressions also see the fields of outer.
func (r *reader) readFields(list *fieldList, row match, outer model.Object) model.Object {
	if list == nil {
		return nil
	}
	object := make(model.Object, 0, len(list.fields))
	for _, f := range list.fields {
		earlier := object
		if len(outer) > 0 {
			earlier = append(outer.Without(object.Names()...), object...)
		}
		object = append(object, model.Member{Name: f.name, Value: r.readField(f, row, earlier)})
	}
	return object
}

// readField runs all of a field's steps.
func (r *reader) readField(f *field, row match, earlier model.Object) any {
	faults := len(r.out.Unconverted)
	value := r.readSource(f, row, earlier)
	if value != nil && f.expr != nil {
		value = r.computed(f, f.expr, earlier, value)
	}
	if value = r.typed(f, value); value != nil {
		return value
	}
	for _, alternative := range f.alternatives {
		mended := len(r.out.Unconverted)
		if value := r.readField(alternative, row, earlier); value != nil {
			r.out.Unconverted = slices.Delete(r.out.Unconverted, faults, mended)
			return value
		}
	}
	return f.fallback
}

// readSource runs the steps up to join. It is nil when nothing matched.
func (r *reader) readSource(f *field, row match, earlier model.Object) any {
	if f.copiesKey && row.json.IsObject() {
		return r.copyKey(f.selector, row.json)
	}
	base := len(r.values)
	take := func(m match) bool {
		r.gather(f, m, earlier)
		return f.many || len(r.values) == base
	}
	switch {
	case f.selector != nil:
		r.find(f.selector, row, f.many, take)
	case f.fields != nil:
		take(row)
	case f.source != nil:
		r.gatherGiven(f, r.computed(f, f.source, earlier, nil))
	default:
		r.gatherGiven(f, f.constant)
	}
	gathered := r.values[base:]
	r.values = r.values[:base]
	return f.combine(gathered)
}

// copyKey is the short way for the commonest field of an API, whose rows come by the hundred thousand.
func (r *reader) copyKey(s *selector, row gjson.Result) any {
	value := model.FromJSON(r.members.get(row, s.source.JSON))
	if r.outcomes[s.index] |= tried; value != nil {
		r.outcomes[s.index] |= matched
	}
	return value
}

func (r *reader) gather(f *field, m match, earlier model.Object) {
	switch {
	case f.fields != nil:
		object := f.fields.shown(r.readFields(f.fields, m, earlier))
		r.values = append(r.values, object)
	case m.doc == nil:
		r.values = f.rewrites.apply(r.values, model.FromJSON(m.json), f.many)
	default:
		text := nodeValue(m.doc, m.node, f.valueType.reads)
		if text == "" && (f.expr != nil || f.rewrites.any()) {
			// An element without a link may hold the text that the field makes one of.
			text = m.node.Text()
		}
		if text != "" {
			r.values = f.rewrites.apply(r.values, text, f.many)
		}
	}
}

// gatherGiven takes a constant, or what an expression gave.
func (r *reader) gatherGiven(f *field, value any) {
	list, isList := value.([]any)
	switch {
	case isList && f.many:
		for _, element := range list {
			r.values = f.rewrites.apply(r.values, element, true)
		}
	case value != nil:
		r.values = f.rewrites.apply(r.values, value, f.many)
	}
}

func (f *field) combine(gathered []any) any {
	switch {
	case len(gathered) == 0:
		return nil
	case !f.many:
		return gathered[0]
	case f.join == nil:
		return slices.Clone(gathered)
	}
	var texts []string
	for _, value := range gathered {
		if value != nil {
			texts = append(texts, model.Text(value))
		}
	}
	return strings.Join(texts, *f.join)
}

// computed runs a field's expression. A selection that it gives is read as the field's own matches would be.
func (r *reader) computed(f *field, e *expression, earlier model.Object, value any) any {
	result := r.evaluate(e, earlier, value)
	if selected, ok := result.(*selection); ok {
		values := selected.values(f.valueType.reads)
		return (&field{many: f.many}).combine(values)
	}
	converted, err := r.pageValue().digits.ToValue(result, value, earlier)
	r.fail(e.wrap(err))
	return converted
}

// reading is what a rule takes from an element.
type reading int

const (
	readsText reading = iota
	readsLink
	readsMarkup
)

// nodeValue is what a rule takes from a node. It is "" for a node that is left out.
func nodeValue(doc *dom.Document, n dom.Node, reads reading) string {
	switch {
	case reads == readsLink && !n.IsElement():
		// Two spaces in a file's name are two in its address.
		return strings.TrimSpace(n.Content())
	case reads == readsLink:
		return linkOf(doc, n)
	case reads == readsMarkup && n.IsElement() && (!doc.XML || !holdsOnlyText(n)):
		return tidyMarkup(doc.Markup(n))
	}
	return n.Text()
}

// linkOf also knows the forms that feeds use: <link>URL</link> and <enclosure url="URL"/>.
func linkOf(doc *dom.Document, element dom.Node) string {
	if link := strings.TrimSpace(cmp.Or(element.Get("href"), element.Get("src"))); link != "" {
		return link
	}
	if doc.XML {
		return cmp.Or(element.Get("url"), element.Text())
	}
	if text := element.Text(); (strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://")) && !strings.Contains(text, " ") {
		return text
	}
	return ""
}

// holdsOnlyText spots a feed's description, whose text is itself the HTML.
func holdsOnlyText(n dom.Node) bool {
	return n.FirstChild != nil && n.FirstChild == n.LastChild && n.FirstChild.Type == html.TextNode
}

// tidyMarkup collapses whitespace, except in markup where it has meaning.
func tidyMarkup(markup string) string {
	if strings.Contains(markup, "<pre") || strings.Contains(markup, "<textarea") || strings.Contains(markup, "<script") {
		return markup
	}
	return dom.Collapse(markup)
}
