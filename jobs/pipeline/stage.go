package pipeline

import (
	"context"
	"fmt"
	"slices"

	"trawl.example/trawl/model"
)

// hooks are what a started stage does. Any may be nil.
type hooks struct {
	initialise func(context.Context) error
	spider     func(context.Context, model.Object) (model.Object, error)
	tasks      func(context.Context, []model.Request) ([]model.Request, error)
	// items leaves its input as it is, and changes its own state only through page.onSuccess.
	items    func(context.Context, *page, []model.Item) ([]model.Item, error)
	finalise func(context.Context) ([]model.Item, error)
	// save brings the stage's progress up to date before a checkpoint.
	save func()
	// view gives an item as the report should see it at this stage.
	view func(model.Object) model.Object
}

// progress is the part of a stage that survives a resume.
type progress struct {
	Report model.StageReport
	// Active holds from a successful initialise until finalise.
	Active bool
	// Off marks a stage that is passed over because its initialise failed.
	Off    bool            `json:",omitempty"`
	Script *scriptProgress `json:",omitempty"`
	Checks []*typeChecks   `json:",omitempty"`
	Diff   *diffProgress   `json:",omitempty"`
	// Keyless counts the items that had no value in any field of the key.
	Keyless int64 `json:",omitempty"`
}

// stage is a step at work in one run.
type stage struct {
	*step
	*progress
	hooks
	run *Pipeline
	// validator and differ are set for those kinds, which the verdict needs.
	validator *validator
	differ    *differ
}

// page is one page's passage through the items chain.
type page struct {
	// held are the unchanged items that a diff holds back. Later validation still covers them.
	held []model.Item
	// quiet is set while held items pass, since a stage's counts leave them out.
	quiet bool
	// out is what left the last stage.
	out     []model.Item
	pending []func() error
}

// onSuccess puts work off until the whole chain has passed, so that a page
// that fails leaves no trace in keys or in the report.
func (p *page) onSuccess(work func() error) { p.pending = append(p.pending, work) }

func (p *page) succeed(out []model.Item) error {
	p.out = out
	for _, work := range p.pending {
		if err := work(); err != nil {
			return err
		}
	}
	return nil
}

// apply runs one of a stage's hooks, and counts what went in and came out.
func apply[T any](ctx context.Context, s *stage, url string, in []T, work func() ([]T, error)) ([]T, error) {
	if s.Off {
		return in, nil
	}
	s.Report.In += int64(len(in))
	out, err := work()
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		if err = s.failed(url, err); err != nil {
			return nil, err
		}
		out = in
	}
	s.Report.Out += int64(len(out))
	return out, nil
}

// failed counts an error, and gives nil if the stage is to be passed over.
func (s *stage) failed(url string, err error) error {
	s.Report.Errors++
	s.run.state.Notes.add(&s.Report.Faults, err.Error(), 1, func() model.FaultSample { return model.FaultSample{URL: url} })
	// These two fail only when their storage does, and to pass them over would give wrong data.
	if s.OnError == "skip" && s.Use != useUnique && s.Use != useDiff {
		return nil
	}
	return s.wrap(err)
}

func (s *stage) wrap(err error) error { return fmt.Errorf("%s (%s): %w", s.path, s.Use, err) }

func (s *stage) dropped(reason string, count int, sample func() model.FaultSample) {
	s.Report.Dropped += int64(count)
	s.run.state.Notes.add(&s.Report.Reasons, reason, int64(count), sample)
}

// each makes an items hook of work on one item. Work drops an item by giving a reason.
func (s *stage) each(p *page, items []model.Item, work func(*model.Item) (dropped string, err error)) ([]model.Item, error) {
	out := slices.Clone(items)
	kept := 0
	for i := range out {
		if item := &out[i]; s.touches(item.Type) {
			reason, err := work(item)
			if err != nil {
				return nil, err
			}
			if reason != "" {
				if !p.quiet {
					s.dropped(reason, 1, func() model.FaultSample { return sampleOf(items[i], "") })
				}
				continue
			}
		}
		out[kept] = out[i]
		kept++
	}
	return out[:kept], nil
}

// mapping makes the hooks of a stage that only changes each item's fields.
func (s *stage) mapping(change func(model.Item) model.Object) hooks {
	return hooks{items: func(_ context.Context, p *page, items []model.Item) ([]model.Item, error) {
		return s.each(p, items, func(item *model.Item) (string, error) {
			item.Fields = change(*item)
			return "", nil
		})
	}}
}

func (s *stage) applyToItems(ctx context.Context, p *page, items []model.Item) ([]model.Item, error) {
	if len(items) == 0 {
		return nil, nil
	}
	return apply(ctx, s, items[0].URL, items, func() ([]model.Item, error) { return s.items(ctx, p, items) })
}

// applyToHeld takes held items through the stages that neither keep state nor call a script's function.
func (s *stage) applyToHeld(ctx context.Context, p *page) {
	switch {
	case len(p.held) == 0 || s.Use == useUnique || s.Use == useDiff:
	case s.Use == useScript:
		p.held = slices.DeleteFunc(slices.Clone(p.held), func(item model.Item) bool { return s.touches(item.Type) })
	default:
		p.quiet = true
		// Held items are never delivered, so a filter's error on them costs only their validation.
		p.held, _ = s.items(ctx, p, p.held)
		p.quiet = false
	}
}
