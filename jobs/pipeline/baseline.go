package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"trawl.example/trawl/model"
)

const (
	// smallestBaseline is the least count that a run can be too far below.
	smallestBaseline = 20

	// Drift is measured against the median of this many good runs.
	recentRuns = 5
	// A count drifts when it loses this share, and a fill rate when it loses this much.
	sharpFall = 0.3
	// A rate this high drifts when it reaches zero.
	noticeableRate = 0.1
	// fewItems can go missing by chance.
	fewItems       = 3
	driftSentences = 3
)

// findBaseline picks the baseline once, so that a resumed run keeps comparing with the same one.
func (p *Pipeline) findBaseline(ctx context.Context) error {
	if p.config.State == nil {
		good, err := p.config.Store.GoodRuns(ctx, p.config.Run, 1)
		if len(good) > 0 {
			p.baseline, p.state.Baseline = &good[0], good[0].ID
		}
		return err
	}
	var err error
	p.baseline, err = p.earlierRun(ctx, p.state.Baseline)
	return err
}

// earlierRun gives nil for a run that has been deleted.
func (p *Pipeline) earlierRun(ctx context.Context, id int64) (*model.Run, error) {
	if id == 0 {
		return nil, nil
	}
	run, err := p.config.Store.RunWithoutBatches(ctx, id)
	if errors.Is(err, model.ErrNotFound) {
		return nil, nil
	}
	return run, err
}

// counts gives the number of items of some types, now and in the baseline. Without one, as on a
// machine that is new for every run, the files that diff compares with stand in for it.
func (p *Pipeline) counts(include func(itemType string) bool) (now, before int64, where string) {
	if p.baseline != nil {
		return p.state.Tally.count(include), countOf(p.baseline.Report, include), fmt.Sprintf("run %d", p.baseline.ID)
	}
	for _, s := range p.items {
		excluded := func(t *typeTally) bool { return s.touches(t.Type) && !include(t.Type) }
		if s.differ != nil && s.Diff.Imported > 0 && !slices.ContainsFunc(p.state.Tally.Types, excluded) {
			now, before, where = now+p.state.Tally.count(s.touches), before+s.Diff.Imported, s.Diff.Counts.With
		}
	}
	return now, before, where
}

// doubt says why a run that did nothing wrong is still too unlike its baseline to be believed.
func (p *Pipeline) doubt(report model.Report) string {
	// A type with a max_drop has passed that test already.
	unlimited := func(itemType string) bool {
		return !slices.ContainsFunc(p.items, func(s *stage) bool { return s.MaxDrop != nil && s.touches(itemType) })
	}
	if now, before, where := p.counts(unlimited); before >= smallestBaseline && 2*now < before {
		return fmt.Sprintf("The run has %s, under half of the %s in %s. Accept it if that is right, or set max_drop.",
			model.Count(now, "item"), humanize.Comma(before), where)
	}
	// With its key gone, every item would be called removed and new.
	for _, s := range p.items {
		if s.differ != nil && s.Diff.Imported > 0 && s.Keyless > 0 && s.Keyless == p.state.Tally.count(s.touches) {
			return fmt.Sprintf("No item has the key of those in %s.", s.Diff.Counts.With)
		}
	}
	for _, field := range report.Fields {
		isKey := func(s *stage) bool { return s.differ != nil && s.touches(field.Type) && s.differ.reliesOn(field.Name) }
		if was := field.Previous; was != nil && 2*field.Filled < was.Filled && was.Filled >= 0.5 &&
			countOf(report, func(t string) bool { return t == field.Type }) > 0 && slices.ContainsFunc(p.items, isKey) {
			return fmt.Sprintf("The key %s.%s is filled in %s of items, against %s in run %d. Accept the run if that is right.",
				field.Type, field.Name, Percent(field.Filled), Percent(was.Filled), p.baseline.ID)
		}
	}
	return ""
}

// drift says what fell sharply against recent good runs.
func (p *Pipeline) drift(ctx context.Context, ending Ending, report model.Report) (string, error) {
	if p.baseline == nil || !p.coversSite() || ending.Status == model.Cancelled {
		return "", nil
	}
	recent, err := p.config.Store.GoodRuns(ctx, p.config.Run, recentRuns)
	if err != nil {
		return "", err
	}
	// Accepting a run says that what came before it is no longer usual.
	if i := slices.IndexFunc(recent, func(run model.Run) bool { return run.Report.Accepted }); i >= 0 {
		recent = recent[:i+1]
	}
	var falls []string
	// A limit such as max_pages explains a low count.
	if !slices.Contains(model.LimitReasons, ending.Reason) {
		falls = countFalls(report, recent)
	}
	falls = append(falls, fillFalls(report, recent)...)
	if more := len(falls) - driftSentences; more > 0 {
		falls = append(falls[:driftSentences], fmt.Sprintf("The report shows %d more.", more))
	}
	return strings.Join(falls, " "), nil
}

func countFalls(report model.Report, recent []model.Run) (falls []string) {
	fall := func(noun string, include func(string) bool) {
		now := float64(countOf(report, include))
		usual := median(recent, func(r model.Report) (float64, bool) { return float64(countOf(r, include)), true })
		if lost := usual - now; lost > 0 && lost >= sharpFall*usual && (lost >= fewItems || now == 0) {
			falls = append(falls, fmt.Sprintf("%s fell to %.0f from a usual %.0f.", noun, now, usual))
		}
	}
	if fall("Items", anyType); len(falls) == 0 {
		for _, entry := range report.Types {
			fall("Items of type "+entry.Type, func(t string) bool { return t == entry.Type })
		}
	}
	return falls
}

func fillFalls(report model.Report, recent []model.Run) (falls []string) {
	for _, field := range report.Fields {
		items := float64(countOf(report, func(t string) bool { return t == field.Type }))
		usual := median(recent, func(r model.Report) (float64, bool) {
			i := slices.IndexFunc(r.Fields, func(f model.FieldReport) bool { return f.Type == field.Type && f.Name == field.Name })
			if i < 0 {
				return 0, false
			}
			return r.Fields[i].Filled, true
		})
		lost := usual - field.Filled
		sharp := lost >= sharpFall-1e-9 || field.Filled == 0 && usual >= noticeableRate
		if sharp && items > 0 && (lost*items >= fewItems-1e-9 || lost == 1) {
			falls = append(falls, fmt.Sprintf("%s.%s is filled in %s of items, down from a usual %s.",
				field.Type, field.Name, Percent(field.Filled), Percent(usual)))
		}
	}
	return falls
}

// median takes the higher of two middle values, so that one poor run does not become the norm.
func median(runs []model.Run, measure func(model.Report) (float64, bool)) float64 {
	var values []float64
	for i := range runs {
		if value, ok := measure(runs[i].Report); ok {
			values = append(values, value)
		}
	}
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[len(values)/2]
}
