package extract

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"go.starlark.net/starlark"

	"trawl.example/trawl/jobs/extract/dom"
	"trawl.example/trawl/jobs/script"
)

// selection is Scrapy's SelectorList, and each of its elements is a selection of one.
type selection struct {
	opaque
	doc   *dom.Document
	nodes []dom.Node
	// reading guards the document's indexes. One made at the top of a script is shared by all pages.
	reading *sync.Mutex
}

// newSelection holds a document's root, or nothing if there is no document.
func newSelection(doc *dom.Document) *selection {
	s := &selection{opaque: "selection", doc: doc, reading: new(sync.Mutex)}
	if doc != nil {
		s.nodes = []dom.Node{doc.Root()}
	}
	return s
}

func (s *selection) of(nodes []dom.Node) *selection {
	return &selection{s.opaque, s.doc, nodes, s.reading}
}

func (s *selection) String() string             { return fmt.Sprintf("<selection of %d>", len(s.nodes)) }
func (s *selection) Truth() starlark.Bool       { return len(s.nodes) > 0 }
func (s *selection) Len() int                   { return len(s.nodes) }
func (s *selection) Index(i int) starlark.Value { return s.of(s.nodes[i : i+1]) }
func (s *selection) Iterate() starlark.Iterator { return &selectionIterator{selection: s} }

func (s *selection) Slice(start, end, step int) starlark.Value {
	var nodes []dom.Node
	for i := start; step > 0 && i < end || step < 0 && i > end; i += step {
		nodes = append(nodes, s.nodes[i])
	}
	return s.of(nodes)
}

type selectionIterator struct {
	selection *selection
	next      int
}

func (*selectionIterator) Done() {}

func (it *selectionIterator) Next(value *starlark.Value) bool {
	if it.next == it.selection.Len() {
		return false
	}
	*value = it.selection.Index(it.next)
	it.next++
	return true
}

var selectionMethods = map[string]method[*selection]{
	"css":           (*selection).search,
	"xpath":         (*selection).search,
	"get":           (*selection).get,
	"extract_first": (*selection).get,
	"getall":        (*selection).getAll,
	"extract":       (*selection).getAll,
	"text":          (*selection).text,
	"re":            (*selection).re,
	"re_first":      (*selection).re,
}

func (s *selection) AttrNames() []string {
	return append(slices.Sorted(maps.Keys(selectionMethods)), "attrib")
}

func (s *selection) Attr(name string) (starlark.Value, error) {
	if name != "attrib" {
		return selectionMethods[name].bind(name, s), nil
	}
	attributes := new(starlark.Dict)
	if len(s.nodes) > 0 && s.nodes[0].IsElement() {
		for _, a := range s.nodes[0].Attr {
			_ = attributes.SetKey(starlark.String(dom.AttributeName(a)), starlark.String(a.Val)) // A new dict takes any text key.
		}
	}
	return attributes, nil
}

func (s *selection) search(call arguments) (starlark.Value, error) {
	q, err := queryOf(call)
	if err != nil {
		return nil, err
	}
	return s.find(q)
}

// find searches from each node in turn, as Scrapy does.
func (s *selection) find(q query) (*selection, error) {
	search, err := q.compile()
	if err != nil {
		return nil, err
	}
	s.reading.Lock()
	defer s.reading.Unlock()
	var found []dom.Node
	for _, from := range s.nodes {
		search(s.doc, from, func(n dom.Node) bool {
			found = append(found, n)
			return true
		})
	}
	return s.of(found), nil
}

func (s *selection) get(call arguments) (starlark.Value, error) {
	var fallback starlark.Value = starlark.None
	if err := call.unpack("default?", &fallback); err != nil || len(s.nodes) == 0 {
		return fallback, err
	}
	return starlark.String(s.doc.Markup(s.nodes[0])), nil
}

func (s *selection) getAll(call arguments) (starlark.Value, error) {
	all := make([]starlark.Value, len(s.nodes))
	for i, n := range s.nodes {
		all[i] = starlark.String(s.doc.Markup(n))
	}
	return starlark.NewList(all), call.unpack()
}

func (s *selection) text(call arguments) (starlark.Value, error) {
	return starlark.String(s.firstText()), call.unpack()
}

// firstText is what a field would give: the text of the first node that has any.
func (s *selection) firstText() (text string) {
	for i := 0; text == "" && i < len(s.nodes); i++ {
		text = s.nodes[i].Text()
	}
	return text
}

// re gives every group of every match in one list, and re_first the first of them.
func (s *selection) re(call arguments) (starlark.Value, error) {
	var source string
	var fallback starlark.Value = starlark.None
	if err := call.unpack("regex", &source, "default?", &fallback); err != nil {
		return nil, err
	}
	pattern, err := cachedRegexp(source)
	if err != nil {
		return nil, err
	}
	var found []any
	for _, n := range s.nodes {
		for _, groups := range pattern.FindAllStringSubmatch(s.doc.Markup(n), -1) {
			for _, group := range groups[min(1, len(groups)-1):] {
				found = append(found, group)
			}
		}
	}
	switch {
	case call.name == "re":
		return script.FromValue(found), nil
	case len(found) > 0:
		return script.FromValue(found[0]), nil
	}
	return fallback, nil
}

// values are those that a rule would take from the nodes.
func (s *selection) values(reads reading) (values []any) {
	for _, n := range s.nodes {
		if value := nodeValue(s.doc, n, reads); value != "" {
			values = append(values, value)
		}
	}
	return values
}
