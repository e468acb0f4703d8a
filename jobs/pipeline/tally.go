package pipeline

import (
	"slices"
	"strings"

	"trawl.example/trawl/model"
)

// These bound the report when JSON rows or scripts bring any number of names.
const (
	mostTypes     = 50
	fieldsOfType  = 200
	fieldsInAll   = 1000
	longestName   = 200
	furtherTypes  = "(other types)"
	mostSelectors = 2000
)

// tally counts items, filled fields and selectors. Every item of every run passes through it.
type tally struct {
	Pages     int64
	Types     []*typeTally
	Fields    int
	Selectors []*selectorTally

	plan       *Plan
	bySelector map[string]*selectorTally
}

type typeTally struct {
	Type string
	// Items is taken before the stage countAt, and the rest before fieldsAt.
	Items      int64
	Rows       int64
	Fields     []fieldTally
	MoreFields bool `json:",omitempty"`

	countAt, fieldsAt int
	byName            map[string]int
}

type fieldTally struct {
	Name        string
	Filled      int64
	Unconverted []model.Fault `json:",omitempty"`
}

type selectorTally struct {
	model.SelectorReport
	Matched bool
}

// open builds what the saved state leaves out.
func (t *tally) open(plan *Plan) {
	t.plan, t.bySelector = plan, map[string]*selectorTally{}
	for _, counts := range t.Types {
		counts.open(plan)
	}
	for _, selector := range t.Selectors {
		t.bySelector[selector.Path] = selector
	}
	for _, declared := range plan.output.list {
		t.of(declared.Type)
	}
}

// open picks where the type is measured. It is counted before diff, and its fields are those
// that validation sees, else those before diff. Without either, that is the end of the chain.
func (t *typeTally) open(plan *Plan) {
	first := func(use string, from int) int {
		if i := slices.IndexFunc(plan.items[from:], func(s *step) bool { return s.Use == use && s.touches(t.Type) }); i >= 0 {
			return from + i
		}
		return len(plan.items)
	}
	t.countAt, t.fieldsAt = first(useDiff, 0), first(useValidate, 0)
	// Items that a diff holds back go no further than the next script.
	if t.fieldsAt == len(plan.items) || first(useScript, t.countAt) < t.fieldsAt && plan.items[t.countAt].Emit == emitChanges {
		t.fieldsAt = t.countAt
	}
	t.byName = make(map[string]int, len(t.Fields))
	for i := range t.Fields {
		t.byName[t.Fields[i].Name] = i
	}
}

func (t *tally) of(itemType string) *typeTally {
	for _, counts := range t.Types {
		if counts.Type == itemType {
			return counts
		}
	}
	if itemType != furtherTypes && (len(t.Types) >= mostTypes || len(itemType) > longestName) {
		return t.of(furtherTypes)
	}
	counts := &typeTally{Type: strings.Clone(itemType)}
	counts.open(t.plan)
	t.Types = append(t.Types, counts)
	return counts
}

// field gives nil for a field that the report has no room for.
func (t *tally) field(counts *typeTally, name string) *fieldTally {
	if i, known := counts.byName[name]; known {
		return &counts.Fields[i]
	}
	if len(counts.Fields) >= fieldsOfType || t.Fields >= fieldsInAll || len(name) > longestName {
		counts.MoreFields = true
		return nil
	}
	name = strings.Clone(name)
	t.Fields++
	counts.byName[name] = len(counts.Fields)
	counts.Fields = append(counts.Fields, fieldTally{Name: name})
	return &counts.Fields[len(counts.Fields)-1]
}

// add counts the items that are measured before the stage with the given index.
func (t *tally) add(at int, items []model.Item, view func(model.Object) model.Object) {
	for i := range items {
		counts, fields := t.of(items[i].Type), items[i].Fields
		if counts.countAt == at {
			counts.Items++
		}
		if counts.fieldsAt != at {
			continue
		}
		if view != nil {
			fields = view(fields)
		}
		t.addFields(counts, fields)
	}
}

func (t *tally) addFields(counts *typeTally, fields model.Object) {
	counts.Rows++
	for i := range fields {
		// Nearly every item has its fields in the order of the first.
		var field *fieldTally
		if i < len(counts.Fields) && counts.Fields[i].Name == fields[i].Name {
			field = &counts.Fields[i]
		} else {
			field = t.field(counts, fields[i].Name)
		}
		if field != nil && model.Filled(fields[i].Value) {
			field.Filled++
		}
	}
}

func (t *tally) count(include func(itemType string) bool) (items int64) {
	for _, counts := range t.Types {
		if include(counts.Type) {
			items += counts.Items
		}
	}
	return items
}

func (t *tally) observe(pageURL string, x *model.Extraction, notes *notebook, secrets model.Secrets) {
	t.Pages++
	for _, value := range x.Unconverted {
		name, cause := value.Field, value.Cause
		if top, _, nested := strings.Cut(name, "."); nested && !slices.Contains(t.plan.input.of(value.Type).Fields, name) {
			name, cause = top, name+" "+cause
		}
		if field := t.field(t.of(value.Type), name); field != nil {
			notes.add(&field.Unconverted, cause, 1, func() model.FaultSample {
				return model.FaultSample{URL: pageURL, Value: secrets.Scrub(value.Text)}
			})
		}
	}
	for i := range x.Matched {
		t.noteSelector(pageURL, &x.Matched[i])
	}
}

func (t *tally) noteSelector(pageURL string, result *model.SelectorResult) {
	selector := t.bySelector[result.Path]
	if selector == nil {
		if len(t.Selectors) >= mostSelectors {
			return
		}
		selector = &selectorTally{SelectorReport: model.SelectorReport{Path: result.Path, Selector: result.Selector, URL: model.Clip(pageURL, longestURL)}}
		t.Selectors, t.bySelector[result.Path] = append(t.Selectors, selector), selector
	}
	switch {
	case selector.Matched:
	case result.Matched:
		*selector = selectorTally{SelectorReport: model.SelectorReport{Path: selector.Path}, Matched: true}
	default:
		selector.Pages++
		if selector.Hint == "" {
			selector.Hint = model.Clip(result.Hint, longestText)
		}
	}
}
