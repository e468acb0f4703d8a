package model

import (
	"encoding/json"
	"slices"
)

// Object is a JSON object that keeps its keys in order.
//
// A scraped value, wherever Trawl says any, is exactly one of nil, bool, string,
// json.Number, []any and Object. Values are shared, so copy before changing one.
type Object []Member

// Member is one key of an Object.
type Member struct {
	Name  string
	Value any
}

// Lookup finds a member, and tells an absent one from a null.
func (o Object) Lookup(name string) (any, bool) {
	for i := range o {
		if o[i].Name == name {
			return o[i].Value, true
		}
	}
	return nil, false
}

// Get gives a member's value, or nil.
func (o Object) Get(name string) any {
	value, _ := o.Lookup(name)
	return value
}

// With gives a copy in which name has the value, in its old place or else last.
func (o Object) With(name string, value any) Object {
	changed := append(make(Object, 0, len(o)+1), o...)
	for i := range changed {
		if changed[i].Name == name {
			changed[i].Value = value
			return changed
		}
	}
	return append(changed, Member{name, value})
}

// Without gives a copy that lacks the named members.
func (o Object) Without(names ...string) Object {
	return slices.DeleteFunc(slices.Clone(o), func(m Member) bool { return slices.Contains(names, m.Name) })
}

// Names lists the keys in order.
func (o Object) Names() []string {
	names := make([]string, len(o))
	for i := range o {
		names[i] = o[i].Name
	}
	return names
}

// Text writes a scraped value for a cell, a URL or a message: text as it is,
// null as nothing, and anything else as JSON.
func Text(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	case json.Number:
		return string(value)
	}
	return string(AppendJSON(nil, value))
}

// Filled reports whether a value says anything. Zero and false do.
func Filled(value any) bool {
	switch value := value.(type) {
	case nil:
		return false
	case string:
		return value != ""
	case []any:
		return len(value) > 0
	case Object:
		return len(value) > 0
	}
	return true
}
