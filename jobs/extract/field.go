package extract

import (
	"cmp"
	"slices"

	"trawl.example/trawl/model"
)

// field is a compiled model.Field.
type field struct {
	name string
	// at names the field in the report.
	at place

	// The source is a selector, a constant or an expression; or else fields groups the row itself.
	selector *selector
	constant any
	source   *expression
	fields   *fieldList
	// many takes every match, for a list or for join.
	many bool
	// copiesKey says that the source is a JSON key's value as it stands.
	copiesKey bool

	rewrites     rewrites
	join         *string
	expr         *expression
	valueType    valueType
	alternatives []*field
	fallback     any
}

type fieldList struct {
	fields []*field
	hidden []string
}

// shown leaves the hidden fields out of an object.
func (l *fieldList) shown(object model.Object) model.Object {
	if l == nil || len(l.hidden) == 0 {
		return object
	}
	return object.Without(l.hidden...)
}

// place is where in a rule a field stands.
type place struct {
	itemType string
	// name is the path of names that leads to it, as in seller.town.
	name string
	row  *selector
	// inData says that it is part of a follow rule, whose expressions call earlier fields data.
	inData bool
}

// fields is nil when there are none.
func (c *compiler) fields(path string, sources []model.Field, at place) *fieldList {
	if len(sources) == 0 {
		return nil
	}
	list, named := &fieldList{}, map[string]bool{}
	list.fields = compileEach(path, sources, func(path string, source model.Field) *field {
		if source.Name == "" {
			c.Add(path, "a field needs a name")
		} else if named[source.Name] {
			c.Add(path+".name", "another field is already named %q; for a second source, use or", source.Name)
		}
		if named[source.Name] = true; source.Hidden {
			list.hidden = append(list.hidden, source.Name)
		}
		inner := at
		if inner.name = source.Name; at.name != "" {
			inner.name = at.name + "." + source.Name
		}
		f := c.field(path, source, inner, nil)
		if f.fallback == nil && source.All && source.Join == nil {
			f.fallback = []any{}
		}
		return f
	})
	return list
}

// field compiles a field, or one of the alternatives of the field first.
func (c *compiler) field(path string, source model.Field, at place, first *field) *field {
	f := &field{name: source.Name, at: at, constant: source.Value, join: source.Join, fallback: source.Default}
	f.many = source.All || source.Join != nil
	f.valueType = c.valueType(path, source)
	if first != nil {
		f.inherit(first, source)
	}
	f.rewrites = c.rewrites(path, source)
	c.fieldSource(path, f, source)
	f.copiesKey = source.Selector == model.Selector{JSON: source.JSON} && source.JSON != "" && f.selector.plainKey &&
		!f.many && f.fields == nil && !f.rewrites.any()
	f.alternatives = compileEach(path+".or", source.Or, func(path string, alternative model.Field) *field {
		if len(alternative.Fields) == 0 && alternative.Selector != (model.Selector{}) {
			alternative.Fields = source.Fields
		}
		return c.field(path, alternative, at, f)
	})
	return f
}

// inherit gives an alternative the shape and the type of its field, where it names none.
func (f *field) inherit(first *field, source model.Field) {
	if !f.many {
		f.many, f.join = first.many, first.join
	}
	if source.Type == "" && source.Value == nil {
		f.valueType = first.valueType
		f.valueType.format = cmp.Or(source.Format, first.valueType.format)
		f.valueType.formatInherited = source.Format == ""
	}
}

func (c *compiler) fieldSource(path string, f *field, source model.Field) {
	f.selector = c.selector(path, source.Selector, f.at.row)
	inner := f.at
	inner.row = cmp.Or(f.selector, f.at.row)
	f.fields = c.fields(path+".fields", source.Fields, inner)

	names := []string{"item"}
	if f.at.inData {
		names = append(names, "data")
	}
	switch {
	case f.constant != nil && (f.selector != nil || f.fields != nil):
		c.Add(path+".value", "value is a constant, so it takes no selector or fields; for a value when nothing matches, use default")
	case f.selector != nil || f.constant != nil || f.fields != nil:
		f.expr = c.expression(path+".expr", source.Expr, slices.Concat(names, []string{"value"})...)
	case source.Expr != "":
		f.source = c.expression(path+".expr", source.Expr, names...)
	case source.Default == nil && len(source.Or) == 0:
		c.Add(path, `the field needs a source: css, xpath, json, jsonld, value or expr; the row itself is xpath: "."`)
	}
}
