package schema

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"trawl.example/trawl/model"
)

// These bound a proposal made from JSON rows of any shape.
const (
	proposedFields = 200
	proposedInAll  = 2000
	proposedDepth  = 6
)

// Proposal learns a schema from examples. It asks only for what all of them show, and guesses
// no ranges or lists of values, which the next ordinary item would break.
type Proposal struct {
	root   observed
	fields int
}

// observed sums up the values seen at one place.
type observed struct {
	name            string
	types           []any
	objects, filled int
	texts           int
	format          string
	emptyText       bool
	members         []*observed
	elements        *observed
	// doubted says that items which were not seen may have nothing here.
	doubted bool
}

// Add learns from one item.
func (p *Proposal) Add(fields model.Object) { p.add(&p.root, fields, 0) }

// Doubt is for examples that are only a sample. The schema then lets the fields that
// may be unfilled, and everything nested in any field, be absent or empty.
func (p *Proposal) Doubt(mayBeUnfilled func(field string) bool) {
	for _, field := range p.root.members {
		field.doubt()
		field.doubted = mayBeUnfilled(field.name)
	}
}

func (o *observed) doubt() {
	o.doubted = true
	for _, member := range o.members {
		member.doubt()
	}
	if o.elements != nil {
		o.elements.doubt()
	}
}

// Schema gives the schema so far.
func (p *Proposal) Schema() model.Object { return p.root.schema() }

func (p *Proposal) add(o *observed, value any, depth int) {
	kind := "null"
	switch value := value.(type) {
	case bool:
		kind = "boolean"
	case json.Number:
		kind = "number"
	case string:
		kind = "string"
		o.addText(value)
	case []any:
		kind = "array"
		p.addElements(o, value, depth)
	case model.Object:
		kind = "object"
		p.addMembers(o, value, depth)
	}
	if !slices.Contains(o.types, any(kind)) {
		o.types = append(o.types, kind)
	}
}

func (p *Proposal) addElements(o *observed, elements []any, depth int) {
	if depth >= proposedDepth {
		return
	}
	for _, element := range elements {
		if o.elements == nil {
			o.elements = &observed{}
		}
		p.add(o.elements, element, depth+1)
	}
}

func (p *Proposal) addMembers(o *observed, members model.Object, depth int) {
	if o.objects++; depth >= proposedDepth {
		return
	}
	for _, member := range members {
		i := slices.IndexFunc(o.members, func(known *observed) bool { return known.name == member.Name })
		if i < 0 && len(o.members) < proposedFields && p.fields < proposedInAll {
			i, p.fields = len(o.members), p.fields+1
			o.members = append(o.members, &observed{name: strings.Clone(member.Name)})
		}
		// A null member counts as absent.
		if i >= 0 && member.Value != nil {
			o.members[i].filled++
			p.add(o.members[i], member.Value, depth+1)
		}
	}
}

func (o *observed) addText(text string) {
	if o.texts++; o.texts == 1 {
		o.format = formatOf(text)
	} else if o.format != "" && o.format != formatOf(text) {
		o.format = ""
	}
	o.emptyText = o.emptyText || text == ""
}

// plainURL is narrower than the uri format, so that whatever it passes the validator passes too.
var plainURL = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^https?://[\w.-]+(?::\d+)?(?:[/?](?:[!"$&-~]|%[\da-fA-F]{2})*)?$`)
})

func formatOf(text string) string {
	for format, layout := range map[string]string{"date": time.DateOnly, "date-time": time.RFC3339} {
		if t, err := time.Parse(layout, text); err == nil && t.Format(layout) == text {
			return format
		}
	}
	if plainURL().MatchString(text) {
		return "uri"
	}
	return ""
}

func (o *observed) schema() model.Object {
	rules := model.Object{}
	add := func(when bool, name string, value any) {
		if when {
			rules = append(rules, model.Member{Name: name, Value: value})
		}
	}
	if len(o.types) == 1 {
		add(true, "type", o.types[0])
	}
	add(len(o.types) > 1, "type", o.types)
	add(o.format != "" && !o.doubted, "format", o.format)
	add(o.texts > 0 && o.format == "" && !o.emptyText && !o.doubted, "minLength", json.Number("1"))
	var required []any
	var properties model.Object
	for _, member := range o.members {
		properties = append(properties, model.Member{Name: member.name, Value: member.schema()})
		if member.filled >= o.objects && !member.doubted {
			required = append(required, member.name)
		}
	}
	add(len(required) > 0, "required", required)
	add(len(properties) > 0, "properties", properties)
	if o.elements != nil {
		add(true, "items", o.elements.schema())
	}
	return rules
}
