package crawl

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"trawl.example/trawl/exporter"
	"trawl.example/trawl/jobs/frontier"
	"trawl.example/trawl/jobs/pipeline"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
	"trawl.example/trawl/model/store/keyindex"
)

// crawler is one worker's turn at a run. One goroutine owns it and sees pages one at a
// time, so a checkpoint always falls between pages and no state runs ahead of a done mark.
type crawler struct {
	engine *Engine
	store  *store.Store
	lease  store.Lease
	// run is as it was claimed; other goroutines read it.
	run *model.Run
	log *runLog

	*program
	reach    reach
	visitor  *visitor
	stages   *pipeline.Pipeline
	exporter *exporter.Exporter
	session  *frontier.Session

	queue    queue
	seen     *store.KeySet
	keys     *store.RunKeys
	counters model.Counters
	progress progress
	began    time.Time
	saver    saver
	scratch  []byte

	warnedOfDepth bool
}

// progress is the engine's own state in a checkpoint.
type progress struct {
	Seq     int64         `json:"seq"`
	Visits  int64         `json:"visits"`
	Elapsed time.Duration `json:"elapsed"`
	// Seeded is the place in the start list, or in the parent's failed requests.
	Seeded   int64 `json:"seeded"`
	SeedsEnd bool  `json:"seeds_end"`
	Consumed bool  `json:"consumed"`
	// Cut is the limit that has left something out.
	Cut        string `json:"cut,omitempty"`
	FirstError string `json:"first_error,omitempty"`
	// FirstMissing names the first page that was gone or barred.
	FirstMissing string `json:"first_missing,omitempty"`
	// Gap names a lost page that would have led to others.
	Gap string `json:"gap,omitempty"`
	// Ending is set once no more pages will be fetched.
	Ending *ending `json:"ending,omitempty"`
}

// The parts of a run that keep state.
const (
	enginePart   = "engine"
	cookiesPart  = "cookies"
	pipelinePart = "pipeline"
	frontierPart = "frontier"
)

func newCrawler(e *Engine, run *model.Run, lease store.Lease) *crawler {
	return &crawler{
		engine: e, store: e.config.Store, lease: lease, run: run, counters: run.Counters, began: time.Now(),
		keys: e.config.Store.RunKeys(lease, keyindex.Config{Folder: e.config.Scratch}),
		log:  &runLog{logger: e.config.Logger.With("spider", run.Spider, "run", run.ID)},
	}
}

// work takes the run to its end. The held context outlasts ordered, so that a cancelled run
// is still wound up. An error means that the run has not ended.
func (c *crawler) work(held, ordered context.Context) error {
	defer c.close()
	err := c.open(held)
	if err == nil && c.progress.Ending == nil {
		err = c.crawl(ordered)
	}
	if errors.Is(context.Cause(ordered), errCancelled) && !c.saver.broken() && !outage(err) {
		c.progress.Ending, ordered, err = &cancelled, held, nil
	}
	if end, ok := errors.AsType[*ending](err); ok && ordered.Err() == nil {
		c.progress.Ending, err = end, nil
	}
	if err != nil {
		return errors.Join(err, c.saveBeforeLeaving(held))
	}
	return c.finish(ordered)
}

// open compiles the run and restores its last checkpoint.
func (c *crawler) open(ctx context.Context) (err error) {
	if c.saver.states, err = c.store.States(ctx, c.run.ID); err != nil {
		return err
	}
	state, resumed := c.saver.states[enginePart]
	if resumed {
		if err := json.Unmarshal(state, &c.progress); err != nil {
			return err
		}
		c.began = c.began.Add(-c.progress.Elapsed)
		c.log.add(model.LogInfo, "Resumed from the last checkpoint.")
	}
	if c.run.Crashes >= 2*maxCrashes {
		// Even winding the run up has crashed.
		return &crashed
	}
	if c.program, c.reach, err = c.engine.load(ctx, c.run, func(line string) { c.log.add(model.LogInfo, line) }); err != nil {
		if resumed && c.run.Origin == model.FromCommandLine && c.run.Control != model.ControlCancel {
			// A secret that is missing from this shell must not cost the run.
			return err
		}
		return endIfRefused(err, model.ReasonDefinition)
	}
	c.log.secrets = c.reach.secrets
	for _, step := range []func(context.Context) error{c.openQueue, c.openFeeds, c.openFrontier} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	if c.visitor, err = c.newVisitor(c.saver.states[cookiesPart]); err != nil {
		return failed(model.ReasonDefinition, err)
	}
	return c.openStages(ctx)
}

func (c *crawler) openQueue(ctx context.Context) (err error) {
	if c.seen, err = c.keys.Set(ctx, "seen"); err != nil {
		return err
	}
	c.queue = queue{hosts: map[string]*hostQueue{}, seq: c.progress.Seq}
	c.queue.load = func(ctx context.Context, after store.Place, limit int) ([]store.Pending, error) {
		return c.store.PendingAfter(context.WithoutCancel(ctx), c.run.ID, after, limit)
	}
	return nil
}

func (c *crawler) openFeeds(ctx context.Context) (err error) {
	config := c.engine.feedConfig(c.run, c.reach)
	config.Lease, config.Log = c.lease, c.log.add
	if _, resumed := c.saver.states[enginePart]; !resumed && c.run.Control != model.ControlCancel {
		if err := c.feeds.Preflight(ctx, config); errors.Is(err, model.ErrConflict) {
			return failed(model.ReasonFeedClash, err)
		} else if err != nil {
			return failed(model.ReasonFeedFolder, err)
		}
	}
	c.exporter, err = c.feeds.Start(ctx, config)
	return err
}

func (c *crawler) openStages(ctx context.Context) (err error) {
	c.stages, err = c.pipeline.Start(ctx, pipeline.Config{
		Store: c.store, Run: c.run, State: c.saver.states[pipelinePart], Now: c.now,
		Targets: c.reach.targets, Log: c.log.add, Keys: c.keys, Login: c.login,
	})
	if err != nil {
		c.stages = nil
		return endUnlessOutage(err, model.ReasonPipeline)
	}
	return nil
}

// startUp runs the startup chain, and crawls from then on as the spider that it gave.
func (c *crawler) startUp(ctx context.Context) error {
	changed, err := c.stages.Startup(ctx)
	if err != nil {
		return endUnlessOutage(err, model.ReasonPipeline)
	}
	if changed == c.def {
		return nil
	}
	spider, problems := c.compileSpider(changed, true)
	if len(problems) > 0 {
		return failed(model.ReasonPipeline, fmt.Errorf("the startup chain gave a faulty spider:\n%w", problems))
	}
	cookies := c.visitor.client.State()
	if cookies == nil {
		cookies = c.saver.states[cookiesPart]
	}
	c.spider = spider
	if c.reach, err = c.engine.reachOf(ctx, c.run, c.program); err != nil {
		return err
	}
	visitor, err := c.newVisitor(cookies)
	if err != nil {
		return failed(model.ReasonPipeline, err)
	}
	c.visitor.client.Close()
	visitor.logins.stages = c.visitor.logins.stages
	c.visitor = visitor
	c.saver.setState(cookiesPart, cookies)
	return nil
}

func (c *crawler) close() {
	if c.exporter != nil {
		c.exporter.Stop()
	}
	if c.visitor != nil {
		c.visitor.client.Close()
	}
	c.keys.Close()
}
