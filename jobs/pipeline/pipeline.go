package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"trawl.example/trawl/exporter/storage"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// Config is what a run lends its pipeline.
type Config struct {
	Store *store.Store
	// Run is only read.
	Run *model.Run
	// State is nil at first, and on a resume what Pipeline.State last gave.
	State   []byte
	Now     func() time.Time
	Targets storage.Targets
	Log     func(level, message string)
	// Keys has the sets that the engine checkpoints together with State.
	Keys *store.RunKeys
	// Login signs in. The stage's templates are expanded already.
	Login func(ctx context.Context, stage model.Stage) error
}

// Pipeline is the chains of one run. One goroutine calls its methods, and may checkpoint between
// any two calls. If its context cuts a page's chain short, a script's state may be ahead
// of the page, and must not be saved for a resume.
type Pipeline struct {
	plan   *Plan
	config Config
	state  state
	// baseline is the last complete run with the same params, or nil.
	baseline              *model.Run
	startup, items, tasks []*stage
}

// state is all that survives a resume.
type state struct {
	Baseline int64
	// StartedUp says that the startup chain has run. Spider is its result, if it changed anything.
	StartedUp bool
	Spider    model.Object `json:",omitempty"`
	Stages    []*progress
	Tally     tally
	Notes     notebook
	// Failure is the first error of a finalise.
	Failure string `json:",omitempty"`
}

// Start initialises every stage, or restores them on a resume. If one fails,
// those before it are finalised.
func (p *Plan) Start(ctx context.Context, config Config) (*Pipeline, error) {
	run := &Pipeline{plan: p, config: config}
	if err := run.restore(ctx); err != nil {
		return nil, err
	}
	for _, s := range run.stages() {
		if err := s.open(ctx); err != nil {
			if config.State == nil {
				err = errors.Join(err, run.abandon(context.WithoutCancel(ctx)))
			}
			return nil, err
		}
	}
	return run, nil
}

func (p *Pipeline) stages() []*stage { return slices.Concat(p.startup, p.items, p.tasks) }

func (p *Pipeline) restore(ctx context.Context) error {
	if p.config.State != nil {
		if err := json.Unmarshal(p.config.State, &p.state); err != nil {
			return fmt.Errorf("read the pipeline's saved state: %w", err)
		}
	}
	count := 0
	bind := func(steps []*step) (stages []*stage) {
		for _, s := range steps {
			if count == len(p.state.Stages) {
				p.state.Stages = append(p.state.Stages, &progress{Report: model.StageReport{Path: s.path, Use: s.Use}})
			}
			stages = append(stages, &stage{step: s, progress: p.state.Stages[count], run: p})
			count++
		}
		return stages
	}
	p.startup, p.items, p.tasks = bind(p.plan.startup), bind(p.plan.items), bind(p.plan.tasks)
	p.state.Tally.open(p.plan)
	return p.findBaseline(ctx)
}

func (s *stage) open(ctx context.Context) (err error) {
	if s.hooks, err = s.start(ctx, s); err != nil {
		return s.wrap(err)
	}
	if s.run.config.State != nil {
		return nil
	}
	if s.initialise != nil {
		if err = s.initialise(context.WithoutCancel(ctx)); err != nil {
			s.Off = true
			return s.failed("", fmt.Errorf("initialise: %w", err))
		}
	}
	s.Active = true
	return nil
}

// abandon finalises the stages of a run that could not start.
func (p *Pipeline) abandon(ctx context.Context) error {
	var errs []error
	for _, s := range p.stages() {
		_, err := s.close(ctx)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// Tasks runs a page's new requests through the tasks chain. With an error it gives none.
func (p *Pipeline) Tasks(ctx context.Context, tasks []model.Request) (_ []model.Request, err error) {
	for _, s := range p.tasks {
		if len(tasks) == 0 {
			break
		}
		tasks, err = apply(ctx, s, tasks[0].Referrer, tasks, func() ([]model.Request, error) { return s.tasks(ctx, tasks) })
	}
	return tasks, err
}

// Items runs a page's items through the items chain, and counts them in the report.
// With an error it gives none, and no stage remembers their keys.
func (p *Pipeline) Items(ctx context.Context, items []model.Item) ([]model.Item, error) {
	return p.itemsFrom(ctx, 0, hideSecrets(p.config.Targets.Secrets, items))
}

func (p *Pipeline) itemsFrom(ctx context.Context, first int, items []model.Item) (_ []model.Item, err error) {
	var passage page
	for _, s := range p.items[first:] {
		if s.Use == useValidate || s.Use == useDiff {
			input, held := items, passage.held
			passage.onSuccess(func() error {
				p.state.Tally.add(s.index, input, s.view)
				p.state.Tally.add(s.index, held, s.view)
				return nil
			})
		}
		s.applyToHeld(ctx, &passage)
		if items, err = s.applyToItems(ctx, &passage, items); err != nil {
			return nil, err
		}
	}
	if err := passage.succeed(items); err != nil {
		return nil, err
	}
	p.state.Tally.add(len(p.items), items, nil)
	if slices.ContainsFunc(p.items, func(s *stage) bool { return s.Use == useScript }) {
		// A script may have made an address of text in which a short secret was left.
		items = hideSecrets(p.config.Targets.Secrets, items)
	}
	return items, nil
}

// Observe notes a page's unconverted values and which selectors matched.
func (p *Pipeline) Observe(pageURL string, x *model.Extraction) {
	p.state.Tally.observe(pageURL, x, &p.state.Notes, p.config.Targets.Secrets)
}

// Counted is the number of items for validation and drift, which is taken before diff.
func (p *Pipeline) Counted() int64 { return p.state.Tally.count(anyType) }

func anyType(string) bool { return true }

// State gives what Config.State needs to resume from this moment.
func (p *Pipeline) State() ([]byte, error) {
	for _, s := range p.stages() {
		if s.save != nil {
			s.save()
		}
	}
	return json.Marshal(&p.state)
}
