package mirror

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/html"

	"trawl.example/trawl/jobs/extract/propose"
	"trawl.example/trawl/model"
	"trawl.example/trawl/templates/editor"
)

// Picked is the result of a click.
type Picked struct {
	Edits []editor.Edit
	// Path leads to the owner of the selector.
	Path editor.Path
	// Added is the field that the click made, if any.
	Added *model.Field
}

// Add makes a field of what has the number. It joins the rule that the key near is part of, or else the first.
func (s *Survey) Add(number int, near string) (Picked, error) {
	lists := slices.DeleteFunc(slices.Clone(s.places), func(p place) bool { return p.role != asFieldList })
	lists = append(lists, place{path: s.path.To("items", 0, "fields"), rows: s.page.whole()})
	list := lists[max(0, slices.IndexFunc(lists, func(p place) bool { return strings.HasPrefix(near, p.path[:len(p.path)-1].String()) }))]
	field, err := s.page.field(list, number)
	if i := slices.IndexFunc(list.fields, func(f model.Field) bool { return f.Name == field.Name }); err != nil || i >= 0 {
		return Picked{Path: list.path.To(i)}, err
	}
	return Picked{[]editor.Edit{editor.Add(list.path, field)}, list.path.To(len(list.fields)), &field}, nil
}

// Aim points the selector of an owner at what has the number.
func (s *Survey) Aim(number int, owner string) (Picked, error) {
	i := slices.IndexFunc(s.places, func(p place) bool { return p.path.String() == owner && p.role != asFieldList })
	if i < 0 {
		return Picked{}, model.Refuse(model.ErrBadInput, "this selector cannot be picked on the page; type it instead")
	}
	at := s.places[i]
	each, err := s.page.selector(at, number)
	edits := []editor.Edit{}
	for _, key := range []struct{ name, value string }{{"css", each.CSS}, {"xpath", each.XPath}, {"json", each.JSON}, {"jsonld", ""}, {"split", each.Split}} {
		if key.value == "" {
			edits = append(edits, editor.Remove(at.path.To(key.name)))
		} else {
			// Setting comes first, so that the owner is never left empty.
			edits = slices.Insert(edits, 0, editor.Set(at.path.To(key.name), key.value))
		}
	}
	return Picked{Edits: edits, Path: at.path}, err
}

func (p *Page) selector(at place, number int) (model.Each, error) {
	if at.role == asRows && p.IsJSON() {
		_, list := jsonPath(p.JSON, number)
		return model.Each{Selector: model.Selector{JSON: list}}, nil
	}
	if at.role == asField || p.IsJSON() {
		field, err := p.field(at, number)
		return model.Each{Selector: field.Selector}, err
	}
	n, err := p.element(number)
	switch {
	case err != nil:
		return model.Each{}, err
	case at.role == asRows:
		return p.picker.Rows(n), nil
	}
	link, err := p.picker.Link(nodes(at.rows), n)
	return model.Each{Selector: link}, err
}

func (p *Page) field(at place, number int) (model.Field, error) {
	if at.rows == nil {
		return model.Field{}, model.Refuse(model.ErrBadInput, "the rows of this rule do not show on this page; pick its rows first, or type the selector")
	}
	if !p.IsJSON() {
		n, err := p.element(number)
		if err != nil {
			return model.Field{}, err
		}
		return p.picker.Field(nodes(at.rows), n, at.fields)
	}
	i := slices.IndexFunc(at.rows, func(row match) bool { return holds(row.json, number) })
	if i < 0 {
		return model.Field{}, model.Refuse(model.ErrBadInput, "that value lies outside the rows; click one inside a row")
	}
	path, _ := jsonPath(at.rows[i].json, number)
	return propose.JSONField(path, at.fields), nil
}

func (p *Page) element(number int) (*html.Node, error) {
	if number < 0 || number >= len(p.elements) {
		return nil, model.Refuse(model.ErrBadInput, "that is not on the page; fetch it again")
	}
	return p.elements[number], nil
}

func nodes(matches []match) (list []*html.Node) {
	for _, m := range matches {
		list = append(list, m.Node.Node)
	}
	return list
}

func holds(value gjson.Result, offset int) bool {
	return value.Index <= offset && offset < value.Index+len(value.Raw)
}

// jsonPath leads from a value to the one at an offset, and to the last list of objects on the way.
func jsonPath(value gjson.Result, offset int) (path, list string) {
	var steps []string
	for path, list = "@this", "@this"; ; path = strings.Join(steps, ".") {
		if value.IsArray() && value.Get("0").IsObject() {
			list = path
		}
		outer := value
		outer.ForEach(func(key, inner gjson.Result) bool {
			if outer.Type == gjson.JSON && holds(inner, offset) {
				value, steps = inner, append(steps, gjson.Escape(key.String()))
			}
			return value.Index == outer.Index
		})
		if value.Index == outer.Index {
			return path, list
		}
	}
}
