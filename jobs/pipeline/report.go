package pipeline

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"trawl.example/trawl/model"
)

// mostSentences bounds the failures and the warnings of a report.
const mostSentences = 30

// Report describes the data so far. The rules on counts wait for Finish.
func (p *Pipeline) Report() model.Report {
	report := p.describe()
	p.judge(&report, false)
	return report
}

func (p *Pipeline) describe() model.Report {
	report := model.Report{Items: p.Counted(), Fields: []model.FieldReport{}}
	var before model.Report
	if p.baseline != nil {
		before = p.baseline.Report
		report.Baseline = &model.Baseline{Run: p.baseline.ID, Items: before.Items}
	}
	for _, counts := range p.state.Tally.Types {
		entry := model.TypeReport{Type: counts.Type, Items: counts.Items, MoreFields: counts.MoreFields}
		if p.baseline != nil {
			entry.Previous = new(countOf(before, func(t string) bool { return t == counts.Type }))
		}
		report.Types = append(report.Types, entry)
		report.Fields = append(report.Fields, p.describeFields(counts, before.FieldsOf(counts.Type))...)
	}
	for _, selector := range p.state.Tally.Selectors {
		if !selector.Matched {
			report.Selectors = append(report.Selectors, selector.SelectorReport)
		}
	}
	for _, s := range slices.Concat(p.startup, p.tasks, p.items) {
		s.describe(&report)
	}
	return report
}

func countOf(report model.Report, include func(itemType string) bool) (items int64) {
	for _, entry := range report.Types {
		if include(entry.Type) {
			items += entry.Items
		}
	}
	return items
}

// fieldList builds the report's fields of one type.
type fieldList struct {
	counts *typeTally
	fields []model.FieldReport
	byName map[string]int
}

// named finds a field, or adds it as never filled.
func (l *fieldList) named(name string) *model.FieldReport {
	i, known := l.byName[name]
	if !known {
		i, l.byName[name] = len(l.fields), len(l.fields)
		l.fields = append(l.fields, model.FieldReport{Type: l.counts.Type, Name: name, Valid: share(l.counts.Rows, l.counts.Rows)})
	}
	return &l.fields[i]
}

func (p *Pipeline) describeFields(counts *typeTally, before []model.FieldReport) []model.FieldReport {
	list := fieldList{counts: counts, byName: map[string]int{}}
	declared := p.plan.output.of(counts.Type)
	if counts.fieldsAt < len(p.items) {
		declared = p.items[counts.fieldsAt].declared(counts.Type)
	}
	for _, name := range declared.Fields {
		// A script may have removed a declared field on purpose.
		if !declared.open || counts.Rows == 0 {
			list.named(name)
		}
	}
	for _, counted := range counts.Fields {
		field := list.named(counted.Name)
		field.Filled, field.Unconverted = share(counted.Filled, counts.Rows), cloneFaults(counted.Unconverted)
	}
	for _, s := range p.items {
		if s.validator != nil && s.touches(counts.Type) {
			s.validator.describe(&list)
		}
	}
	for _, old := range before {
		// A key that a site's JSON has lost is news; a field that the definition has lost is not.
		if _, listed := list.byName[old.Name]; listed || declared.open && old.Filled > 0 && !counts.MoreFields {
			list.named(old.Name).Previous = &model.FieldShares{Filled: old.Filled, Valid: old.Valid}
		}
	}
	return list.fields
}

// declared is what the definition says of the fields that the report sees at this stage.
func (s *stage) declared(itemType string) shape {
	known := s.input.of(itemType)
	if s.view == nil {
		return known
	}
	// With this value in _type, the view takes the example for an event.
	example := make(model.Object, len(known.Fields))
	for i, name := range known.Fields {
		example[i] = model.Member{Name: name, Value: "event"}
	}
	known.Fields = s.view(example).Names()
	return known
}

func (s *stage) describe(report *model.Report) {
	entry := s.Report
	entry.Reasons, entry.Faults = cloneFaults(entry.Reasons), cloneFaults(entry.Faults)
	report.Stages = append(report.Stages, entry)
	if s.differ != nil {
		s.differ.describe(report)
	}
	if s.Keyless > 0 {
		report.Warnings = append(report.Warnings, s.keylessWarning())
	}
	if entry.Errors > 0 && s.OnError == "skip" {
		report.Warnings = append(report.Warnings,
			fmt.Sprintf("%s (%s) was passed over %s: %s.", s.path, s.Use, model.Count(entry.Errors, "time"), entry.Faults[0].Kind))
	}
}

func (s *stage) keylessWarning() string {
	items, key := model.Count(s.Keyless, "item"), "id"
	if len(s.Key) > 0 {
		key = strings.Join(s.Key, ", ")
	}
	switch s.Use {
	case useMeeting:
		return fmt.Sprintf("%s had no start that could be read, and so got no id; give the field type: datetime.", items)
	case useUnique:
		return fmt.Sprintf("%s had no %s, so unique did not compare them.", items, key)
	}
	return fmt.Sprintf("%s had no %s, so diff went by the whole content.", items, key)
}

// judge applies the validate stages, and gives the first failure that is enforced.
func (p *Pipeline) judge(report *model.Report, ended bool) (enforced string) {
	for _, s := range p.items {
		if s.validator == nil {
			continue
		}
		failures := s.validator.shareFailures()
		if ended {
			failures = append(s.validator.countFailures(), failures...)
		}
		if enforced == "" && len(failures) > 0 && (s.Enforce == nil || *s.Enforce) {
			enforced = failures[0]
		}
		report.Failures = append(report.Failures, failures...)
	}
	report.Failures = report.Failures[:min(len(report.Failures), mostSentences)]
	report.Passed = len(report.Failures) == 0
	return enforced
}

// share is 0 of nothing. JSON rows can repeat a key, hence the cap.
func share(part, whole int64) float64 {
	if whole == 0 {
		return 0
	}
	return min(1, float64(part)/float64(whole))
}

// Percent writes a share rounded down, so that one below a threshold never reads as equal to it.
func Percent(share float64) string {
	return fmt.Sprintf("%g%%", math.Floor(share*1000+1e-9)/10)
}
