package pipeline

import (
	"cmp"
	"context"
	"fmt"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// Ending is how the crawl went.
type Ending struct {
	Status model.Status
	Reason string
	// Incomplete is the engine's own reason why the run is not complete, if it has one.
	Incomplete string
}

// Verdict is the pipeline's last word on a run.
type Verdict struct {
	Report model.Report
	// Failure, unless empty, says why the run must fail, and Reason is its code. A report
	// can also not pass without failing the run, when its stage has enforce: false.
	Failure, Reason string
	// Incomplete is empty for a complete run.
	Incomplete string
	Drift      string
}

// Finish finalises every stage and judges the data. If the run is then complete, it emits the
// items that were removed. Emit may checkpoint: State then covers exactly what was emitted,
// and after a crash Finish goes on from there.
func (p *Pipeline) Finish(ctx context.Context, ending Ending, emit func([]model.Item) error) (Verdict, error) {
	if err := p.finalise(context.WithoutCancel(ctx), emit); err != nil {
		return Verdict{}, err
	}
	verdict := p.verdict(ending)
	if verdict.Incomplete == "" {
		for _, s := range p.items {
			if s.differ == nil {
				continue
			}
			if err := s.differ.sweep(ctx, emit); err != nil {
				return Verdict{}, s.wrap(err)
			}
		}
		verdict = p.verdict(ending)
	}
	var err error
	verdict.Drift, err = p.drift(ctx, ending, verdict.Report)
	return verdict, err
}

// finalise goes on past a stage that fails. It stops only if the database fails.
func (p *Pipeline) finalise(ctx context.Context, emit func([]model.Item) error) error {
	for _, s := range p.stages() {
		items, err := s.close(ctx)
		if err == nil && len(items) > 0 {
			items, err = p.itemsFrom(ctx, s.index+1, items)
		}
		if store.Outage(err) {
			return err
		}
		if err != nil {
			p.state.Failure = cmp.Or(p.state.Failure, err.Error())
		} else if len(items) > 0 {
			if err := emit(items); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *stage) close(ctx context.Context) ([]model.Item, error) {
	if !s.Active || s.finalise == nil {
		return nil, nil
	}
	s.Active = false
	items, err := s.finalise(ctx)
	if err != nil {
		return nil, s.failed("", fmt.Errorf("finalise: %w", err))
	}
	s.Report.Out += int64(len(items))
	return items, nil
}

func (p *Pipeline) verdict(ending Ending) Verdict {
	v := Verdict{Report: p.describe()}
	// A run that its user cut short is not judged by its counts.
	if failure := p.judge(&v.Report, ending.Status != model.Cancelled); failure != "" {
		v.Failure, v.Reason = failure, model.ReasonValidation
	}
	if v.Report.Passed && ending.Status == model.Failed && v.Report.Items == 0 {
		v.Report.Passed, v.Report.Failures = false, []string{"The run failed before it had any item."}
	}
	if p.state.Failure != "" {
		v.Failure, v.Reason = p.state.Failure, model.ReasonPipeline
	}
	if v.Incomplete = cmp.Or(ending.Incomplete, p.flaw(ending, v)); v.Incomplete == "" {
		v.Incomplete = p.doubt(v.Report)
		v.Report.Acceptable = v.Incomplete != ""
	}
	return v
}

// flaw says what, other than its size, keeps a run from being complete.
func (p *Pipeline) flaw(ending Ending, v Verdict) string {
	switch {
	case ending.Status != model.Succeeded:
		return "The run did not succeed."
	case ending.Reason != model.ReasonFinished:
		return fmt.Sprintf("The run stopped at %s.", ending.Reason)
	case !p.coversSite():
		return "The run read only a part of the site."
	case v.Reason == model.ReasonPipeline:
		return "A pipeline stage failed."
	case !v.Report.Passed:
		return "The report did not pass."
	}
	return ""
}

// coversSite is false for runs that set out to read only some pages, whose counts mean nothing.
func (p *Pipeline) coversSite() bool {
	return p.config.Run.Kind == model.KindCrawl && !p.plan.def.Consumes()
}

// expectsItems is false for a retry, and for a consumer that found its slot empty.
func (p *Pipeline) expectsItems() bool {
	return !p.plan.def.Crawl.AllowEmpty && p.config.Run.Kind != model.KindRetry && (p.coversSite() || p.state.Tally.Pages > 0)
}
