package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"trawl.example/trawl/jobs/pipeline"
	"trawl.example/trawl/model"
)

// printReport writes a report for a terminal.
func printReport(w io.Writer, report model.Report) {
	p := reportPrinter{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)}
	defer p.table.Flush()
	p.verdict(report)
	for _, entry := range report.Types {
		p.itemType(entry, report.FieldsOf(entry.Type))
	}
	p.selectors(report.Selectors)
	p.stages(report.Stages)
	p.changes(report.Changes)
}

type reportPrinter struct{ table *tabwriter.Writer }

// row writes cells in columns.
func (p reportPrinter) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = harmless(cell)
	}
	fmt.Fprintln(p.table, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
}

func (p reportPrinter) line(format string, args ...any) { p.row(fmt.Sprintf(format, args...)) }

func (p reportPrinter) verdict(report model.Report) {
	if report.Passed {
		p.line("The report passed.")
	} else {
		p.line("The report did not pass.")
	}
	for _, failure := range report.Failures {
		p.line("  %s", failure)
	}
	for _, warning := range report.Warnings {
		p.line("  Warning: %s", warning)
	}
}

func (p reportPrinter) itemType(entry model.TypeReport, fields []model.FieldReport) {
	count := fmt.Sprint(entry.Items)
	if entry.Previous != nil && *entry.Previous != entry.Items {
		count += fmt.Sprintf(", was %d", *entry.Previous)
	}
	p.row()
	p.row(fmt.Sprintf("%s (%s)", entry.Type, count), "filled", "valid")
	for _, field := range fields {
		was := model.FieldShares{Filled: field.Filled, Valid: field.Valid}
		if field.Previous != nil {
			was = *field.Previous
		}
		p.row("  "+field.Name, shareAndChange(field.Filled, was.Filled), shareAndChange(field.Valid, was.Valid))
	}
	if entry.MoreFields {
		p.line("  and more fields")
	}
	for _, field := range fields {
		p.faults(field.Name+": ", field.Errors)
		p.faults(field.Name+" did not convert: ", field.Unconverted)
	}
}

func shareAndChange(now, before float64) string {
	text := pipeline.Percent(now)
	if was := pipeline.Percent(before); was != text {
		return fmt.Sprintf("%s (was %s)", text, was)
	}
	return text
}

func (p reportPrinter) faults(prefix string, faults []model.Fault) {
	for _, fault := range faults {
		example := ""
		if len(fault.Samples) > 0 && fault.Samples[0].Value != "" {
			example = fmt.Sprintf(", as in %q", fault.Samples[0].Value)
		}
		if len(fault.Samples) > 0 && fault.Samples[0].URL != "" {
			example += " on " + fault.Samples[0].URL
		}
		p.line("  %s%s (%d)%s", prefix, fault.Kind, fault.Count, example)
	}
}

func (p reportPrinter) selectors(selectors []model.SelectorReport) {
	if len(selectors) > 0 {
		p.row()
		p.line("Selectors that never matched")
	}
	for _, selector := range selectors {
		p.line("  %s: %s, first tried on %s", selector.Path, selector.Selector, selector.URL)
		if selector.Hint != "" {
			p.line("    %s", selector.Hint)
		}
	}
}

func (p reportPrinter) stages(stages []model.StageReport) {
	if len(stages) == 0 {
		return
	}
	name := func(s model.StageReport) string { return strings.TrimPrefix(s.Path, "pipeline.") + " " + s.Use }
	p.row()
	p.row("Stages", "in", "out", "dropped", "errors")
	for _, s := range stages {
		p.row("  "+name(s), fmt.Sprint(s.In), fmt.Sprint(s.Out), fmt.Sprint(s.Dropped), fmt.Sprint(s.Errors))
	}
	for _, s := range stages {
		p.faults(name(s)+" dropped: ", s.Reasons)
		p.faults(name(s)+" failed: ", s.Faults)
	}
}

func (p reportPrinter) changes(counts *model.ChangeCounts) {
	if counts == nil {
		return
	}
	p.row()
	if !counts.Compared {
		p.line("There was nothing to compare with: %d new.", counts.New)
		return
	}
	p.line("Since %s: %d new, %d changed, %d unchanged, %d removed.", counts.With, counts.New, counts.Changed, counts.Unchanged, counts.Removed)
}
