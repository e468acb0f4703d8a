package format

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"trawl.example/trawl/model"
)

// projection is a feed's fields. It works on JSON text, so that no value is decoded.
type projection struct {
	// places gives the positions that an item's field takes in the row.
	places map[string][]int
	// titles are the row's names, and keys the same as JSON with a colon.
	titles, keys []string
}

func newProjection(path string, fields []model.Column, problems *model.Problems) projection {
	p := projection{places: map[string][]int{}}
	for i, field := range fields {
		title := cmp.Or(field.As, field.Name)
		switch at := fmt.Sprintf("%s[%d]", path, i); {
		case field.Name == "":
			problems.Add(at, "a field needs a name")
		case slices.Contains(p.titles, title):
			problems.Add(at, "two fields are written as %q; rename one with as", title)
		}
		p.places[field.Name] = append(p.places[field.Name], i)
		p.titles = append(p.titles, title)
		p.keys = append(p.keys, string(model.AppendJSON(nil, title))+":")
	}
	return p
}

// apply leaves out a field that the item lacks.
func (p projection) apply(item string) string {
	if len(p.keys) == 0 {
		return item
	}
	values, size := make([]string, len(p.keys)), 2
	for key, value := range gjson.Parse(item).ForEach {
		for _, place := range p.places[key.Str] {
			values[place] = value.Raw
			size += len(p.keys[place]) + len(value.Raw) + 1
		}
	}
	row := append(make([]byte, 0, size), '{')
	for i, value := range values {
		if value == "" {
			continue
		}
		if len(row) > 1 {
			row = append(row, ',')
		}
		row = append(append(row, p.keys[i]...), value...)
	}
	return string(append(row, '}'))
}
