package definition

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"trawl.example/trawl/model"
)

// place is where a value stands in the document.
type place struct {
	path, key string
	line      int
}

func (p place) member(e entry) place {
	return place{path: strings.TrimPrefix(p.path+"."+e.key, "."), key: e.key, line: e.line}
}

func (p place) element(i int, e entry) place {
	return place{path: p.path + "[" + strconv.Itoa(i) + "]", key: p.key, line: e.line}
}

// decoder fills Go values from nodes. It records each fault and carries on.
type decoder struct{ problems model.Problems }

func (d *decoder) refuse(at place, format string, args ...any) {
	if len(d.problems) <= maxProblems {
		d.problems = append(d.problems, model.Problem{Path: at.path, Line: at.line, Message: fmt.Sprintf(format, args...)})
	}
}

func (d *decoder) decode(n *node, target reflect.Value, at place) {
	switch kind := target.Kind(); {
	case n.kind == nullNode:
	case kind == reflect.Interface:
		target.Set(reflect.ValueOf(d.value(n, at)))
	case kind == reflect.Pointer:
		d.decodePointer(n, target, at)
	case kind == reflect.Struct:
		d.decodeStruct(n, target, at)
	case kind == reflect.Map || target.Type() == objectType:
		d.decodeMap(n, target, at)
	case kind == reflect.Slice:
		d.decodeList(n, target, at)
	case n.kind != scalarNode:
		d.refuse(at, "expected one value, but found %v; if it is text, put it in quotes", n)
	default:
		if err := setScalar(target, n.text, at.key); err != nil {
			d.refuse(at, "%v", err)
		}
	}
}

func (d *decoder) decodePointer(n *node, target reflect.Value, at place) {
	value := reflect.New(target.Type().Elem())
	if value.Type().Elem() == renderType && n.kind == scalarNode {
		on, err := parseBool(n.text)
		if err != nil {
			d.refuse(at, "%v, or options such as {wait_for: CSS}", err)
		}
		if on {
			target.Set(value)
		}
		return
	}
	before := len(d.problems)
	if d.decode(n, value.Elem(), at); len(d.problems) == before || value.Elem().Kind() == reflect.Struct {
		target.Set(value)
	}
}

func (d *decoder) decodeStruct(n *node, target reflect.Value, at place) {
	keys := keysOf(target.Type())
	if short, ok := shorthands[target.Type()]; ok && n.kind == scalarNode {
		n = &node{kind: objectNode, entries: []entry{{key: short, line: at.line, value: &node{kind: scalarNode, text: n.text}}}}
	}
	if n.kind != objectNode {
		d.refuse(at, "expected keys such as %s: …, but found %v", keys[0].name, n)
		return
	}
	for _, e := range d.members(n, at) {
		if e.value.cutOff != "" {
			d.refuse(at.member(e), "YAML reads %q as a comment; put the selector in quotes, or a space after the # of a comment", e.value.cutOff)
		}
		if i := slices.IndexFunc(keys, func(k key) bool { return k.name == e.key }); i >= 0 {
			d.decode(e.value, target.FieldByIndex(keys[i].field.Index), at.member(e))
		} else if len(d.problems) <= maxProblems {
			d.refuse(at.member(e), "unknown key %.60q; %s", e.key, keyHint(e, keys))
		}
	}
}

// members gives an object's entries without those whose key came before.
func (d *decoder) members(n *node, at place) []entry {
	lines := make(map[string]int, len(n.entries))
	return slices.DeleteFunc(slices.Clone(n.entries), func(e entry) bool {
		first, repeated := lines[e.key]
		if repeated {
			d.refuse(at.member(e), "the key %q is already set on line %d; keep only one", e.key, first)
		} else {
			lines[e.key] = e.line
		}
		return repeated
	})
}

func (d *decoder) decodeMap(n *node, target reflect.Value, at place) {
	switch {
	case n.kind != objectNode:
		d.refuse(at, "expected names with values, as in {name: value}, but found %v", n)
	case len(n.entries) == 0:
	case target.Type() == objectType:
		target.Set(reflect.ValueOf(d.value(n, at)))
	default:
		texts := map[string]string{}
		for _, e := range d.members(n, at) {
			var text string
			d.decode(e.value, reflect.ValueOf(&text).Elem(), at.member(e))
			texts[e.key] = text
		}
		target.Set(reflect.ValueOf(texts))
	}
}

func (d *decoder) decodeList(n *node, target reflect.Value, at place) {
	entries := n.entries
	named, renamed := n.has("name"), n.has("as")
	switch {
	case n.kind == listNode:
	case n.kind == objectNode && target.Type() == columnsType && (!named || !renamed || len(entries) != 2):
		entries = d.columns(n, at)
	case n.kind == objectNode && target.Type() == fieldsType && at.key != "or" && !named:
		d.refuse(at, "expected a list of fields, each with its name, as in [{name: title, css: h1}]")
		return
	default:
		entries = []entry{{line: at.line, value: n}}
	}
	for i, e := range entries {
		if e.value.kind == nullNode {
			d.refuse(at.element(i, e), "this entry is empty; fill it in or remove it")
		}
		target.Set(reflect.Append(target, reflect.Zero(target.Type().Elem())))
		d.decode(e.value, target.Index(i), at.element(i, e))
	}
}

// columns rewrites Scrapy's {field: heading} as a list of {name, as}.
func (d *decoder) columns(n *node, at place) []entry {
	columns := d.members(n, at)
	for i, e := range columns {
		name := entry{key: "name", line: e.line, value: &node{kind: scalarNode, text: e.key}}
		columns[i].value = &node{kind: objectNode, entries: []entry{name, {key: "as", line: e.line, value: e.value}}}
	}
	return columns
}

// value reads a node as a scraped value.
func (d *decoder) value(n *node, at place) any {
	switch n.kind {
	case listNode:
		list := make([]any, len(n.entries))
		for i, e := range n.entries {
			list[i] = d.value(e.value, at.element(i, e))
		}
		return list
	case objectNode:
		object := model.Object{}
		for _, e := range d.members(n, at) {
			object = append(object, model.Member{Name: e.key, Value: d.value(e.value, at.member(e))})
		}
		return object
	}
	return n.scalar()
}
