package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"trawl.example/trawl/jobs/pipeline/meeting"
	"trawl.example/trawl/jobs/pipeline/schema"
	"trawl.example/trawl/model"
)

const defaultThreshold = 0.9

func compileValidate(c *compiler, s *step) starter {
	var rules *schema.Schema
	if s.Schema != nil {
		var err error
		rules, err = schema.Compile(s.Schema)
		c.problems.Check(s.path+".schema", err)
	}
	for key, value := range map[string]*float64{"threshold": s.Threshold, "max_drop": s.MaxDrop} {
		if value != nil && (*value < 0 || *value > 1) {
			c.problems.Add(s.path+"."+key, "%g is not a share; write one from 0 to 1, such as 0.9 for 90%%", *value)
		}
	}
	afterDiff := slices.ContainsFunc(c.def.Pipeline.Items[:s.index], func(other model.Stage) bool {
		return other.Use == useDiff && s.overlaps(other)
	})
	return stateless(func(s *stage) hooks {
		v := &validator{stage: s, schema: rules, afterDiff: afterDiff}
		if rules != nil {
			v.described, v.required = rules.Fields()
		}
		v.required = slices.Concat(s.Required, v.required)
		s.validator = v
		return hooks{items: v.items, view: v.view}
	})
}

type validator struct {
	stage               *stage
	schema              *schema.Schema
	described, required []string
	afterDiff           bool
}

// typeChecks counts what one validate stage found in one item type.
type typeChecks struct {
	Type          string
	Items, Passed int64
	Fields        []*fieldChecks
}

type fieldChecks struct {
	Name    string
	Invalid int64
	Errors  []model.Fault
}

// view hides what diff added, and lets the meeting schema check events too.
func (v *validator) view(fields model.Object) model.Object {
	if v.schema != nil && v.schema.ForMeetings && meeting.IsEvent(fields) {
		return meeting.FromEvent(fields)
	}
	if !v.afterDiff {
		return fields
	}
	if slices.Contains(v.required, idField) {
		return fields.Without(changeField, previousField)
	}
	return fields.Without(marks...)
}

func (v *validator) items(_ context.Context, p *page, items []model.Item) ([]model.Item, error) {
	type finding struct {
		item   model.Item
		broken []schema.Violation
	}
	findings := make([]finding, 0, len(items))
	p.onSuccess(func() error {
		for _, f := range findings {
			v.record(f.item, f.broken)
		}
		return nil
	})
	return v.stage.each(p, items, func(item *model.Item) (string, error) {
		seen := model.Item{Type: item.Type, URL: item.URL, Fields: v.view(item.Fields)}
		broken := v.check(seen.Fields)
		findings = append(findings, finding{seen, broken})
		if v.stage.Drop && len(broken) > 0 {
			return sentence(broken[0].Field, broken[0].Kind), nil
		}
		return "", nil
	})
}

// sentence puts the field before a fault, unless that names a place within it.
func sentence(field, kind string) string {
	if strings.HasPrefix(kind, field+".") || strings.HasPrefix(kind, field+"[]") {
		return kind
	}
	return field + " " + kind
}

func (v *validator) check(fields model.Object) (broken []schema.Violation) {
	if v.schema != nil {
		broken = v.schema.Check(fields)
	}
	for _, name := range v.stage.Required {
		missing := schema.Violation{Field: name, Kind: schema.Missing}
		if !model.Filled(lookup(fields, name)) && !slices.Contains(broken, missing) {
			broken = append(broken, missing)
		}
	}
	return broken
}

func (v *validator) checksOf(itemType string) *typeChecks {
	for _, checks := range v.stage.Checks {
		if checks.Type == itemType {
			return checks
		}
	}
	return nil
}

func (v *validator) record(item model.Item, broken []schema.Violation) {
	itemType := v.stage.run.state.Tally.of(item.Type).Type
	checks := v.checksOf(itemType)
	if checks == nil {
		checks = &typeChecks{Type: itemType}
		v.stage.Checks = append(v.stage.Checks, checks)
	}
	checks.Items++
	if len(broken) == 0 || !v.stage.Drop {
		checks.Passed++
	}
	var counted []*fieldChecks
	for _, violation := range broken {
		field := checks.field(violation.Field)
		if !slices.Contains(counted, field) {
			counted = append(counted, field)
			field.Invalid++
		}
		v.stage.run.state.Notes.add(&field.Errors, violation.Kind, 1, func() model.FaultSample { return sampleOf(item, violation.Field) })
	}
}

// field counts against the item as a whole what there is no room to count by name.
func (t *typeChecks) field(name string) *fieldChecks {
	for _, field := range t.Fields {
		if field.Name == name {
			return field
		}
	}
	if name != model.WholeItem && (len(t.Fields) >= fieldsOfType || len(name) > longestName) {
		return t.field(model.WholeItem)
	}
	t.Fields = append(t.Fields, &fieldChecks{Name: strings.Clone(name)})
	return t.Fields[len(t.Fields)-1]
}

func (v *validator) describe(list *fieldList) {
	for _, name := range v.required {
		list.named(name).Required = true
	}
	for _, name := range v.described {
		list.named(name)
	}
	checks := v.checksOf(list.counts.Type)
	if checks == nil {
		return
	}
	for _, checked := range checks.Fields {
		field := list.named(checked.Name)
		field.Valid = min(field.Valid, share(checks.Items-checked.Invalid, checks.Items))
		field.Errors = append(field.Errors, cloneFaults(checked.Errors)...)
	}
}

func (v *validator) shareFailures() (failures []string) {
	threshold := *cmp.Or(v.stage.Threshold, new(defaultThreshold))
	for _, checks := range v.stage.Checks {
		for _, field := range checks.Fields {
			if valid := share(checks.Items-field.Invalid, checks.Items); valid < threshold {
				commonest := slices.MaxFunc(field.Errors, func(a, b model.Fault) int { return cmp.Compare(a.Count, b.Count) })
				failures = append(failures, fmt.Sprintf("%s.%s is valid in %s of %s, and %s is needed: %s.", checks.Type, field.Name,
					Percent(valid), model.Count(checks.Items, "item"), Percent(threshold), sentence(field.Name, commonest.Kind)))
			}
		}
	}
	return failures
}

func (v *validator) countFailures() (failures []string) {
	s, run := v.stage, v.stage.run
	counted := run.state.Tally.count(s.touches)
	var seen, passed int64
	for _, checks := range s.Checks {
		seen, passed = seen+checks.Items, passed+checks.Passed
	}
	if v.afterDiff {
		seen, passed = counted, counted-(seen-passed)
	}
	noun := strings.TrimSpace(strings.Join(s.Types, " or ") + " item")
	switch {
	case seen == 0 && run.expectsItems():
		failures = append(failures, fmt.Sprintf("There was no %s to validate; set crawl.allow_empty if that is normal.", noun))
	case passed < s.MinItems && run.coversSite():
		failures = append(failures, fmt.Sprintf("The run has %s, and min_items is %d.", model.Count(passed, noun), s.MinItems))
	}
	if now, before, where := run.counts(s.touches); s.MaxDrop != nil && run.coversSite() && share(before-now, before) > *s.MaxDrop {
		failures = append(failures, fmt.Sprintf("The run has %s where %s had %s, a fall of more than max_drop, %s.",
			model.Count(now, noun), where, humanize.Comma(before), Percent(*s.MaxDrop)))
	}
	return failures
}
