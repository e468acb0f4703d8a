package pipeline

import (
	"cmp"
	"slices"

	"trawl.example/trawl/model"
)

// shape is what is known of one item type's fields.
type shape struct {
	Type   string
	Fields []string
	// open says that there may be other fields, as in JSON rows and whatever a script makes.
	open bool
}

// shapes is what is known of the items at one point of the chain.
type shapes struct {
	list      []shape
	moreTypes bool
}

func declaredShapes(def *model.Definition) shapes {
	var known shapes
	for _, page := range def.Pages {
		known.moreTypes = known.moreTypes || page.Parse != ""
		for _, rule := range page.Items {
			itemType := cmp.Or(rule.Type, model.DefaultItemType)
			if !slices.Contains(known.types(), itemType) {
				known.list = append(known.list, shape{Type: itemType})
			}
			s := &known.list[slices.Index(known.types(), itemType)]
			s.open = s.open || len(rule.Fields) == 0
			for _, field := range rule.Fields {
				if !field.Hidden {
					s.add(field.Name)
				}
			}
		}
	}
	return known
}

func (s *shape) add(names ...string) {
	for _, name := range names {
		if !slices.Contains(s.Fields, name) {
			s.Fields = append(slices.Clip(s.Fields), name)
		}
	}
}

func (known shapes) types() []string {
	names := make([]string, len(known.list))
	for i := range known.list {
		names[i] = known.list[i].Type
	}
	return names
}

func (known shapes) of(itemType string) shape {
	i := slices.Index(known.types(), itemType)
	if i < 0 {
		return shape{Type: itemType, open: true}
	}
	s := known.list[i]
	s.open = s.open || known.moreTypes
	return s
}

// reshape records what a stage does to the types that it touches.
func (c *compiler) reshape(s *step, change func(*shape)) {
	c.shapes.list = slices.Clone(c.shapes.list)
	for i := range c.shapes.list {
		if s.touches(c.shapes.list[i].Type) {
			change(&c.shapes.list[i])
		}
	}
}

// fieldsAt lists the fields that reach a stage, and says whether they are surely all.
func fieldsAt(s *step) (names []string, all bool) {
	var union shape
	for _, known := range s.input.list {
		if s.touches(known.Type) {
			union.add(known.Fields...)
			union.open = union.open || known.open
		}
	}
	return union.Fields, !union.open && !s.input.moreTypes && len(union.Fields) > 0
}

// likeliestType picks, for fields that came without a type, the candidate with the most of them.
func likeliestType(fields model.Object, candidates []shape) string {
	best, most := model.DefaultItemType, -1
	for _, candidate := range candidates {
		shared := 0
		for _, name := range candidate.Fields {
			if _, found := fields.Lookup(name); found {
				shared++
			}
		}
		if shared > most {
			best, most = candidate.Type, shared
		}
	}
	return best
}
