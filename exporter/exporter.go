package exporter

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"trawl.example/trawl/exporter/storage"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// lookTime bounds the wait for a storage before a run's first page.
const lookTime = 10 * time.Second

// Config is what the feeds of one run work with.
type Config struct {
	Store *store.Store
	// Lease is needed only by Start.
	Lease store.Lease
	// Run is only read.
	Run     *model.Run
	Own     *storage.Own
	Targets storage.Targets
	// Log may be called from any goroutine.
	Log func(level, message string)
	// FirstRetry is the wait after a delivery's first failure. Defaults to half a second.
	FirstRetry time.Duration
}

func (c Config) logFor(f *feed, level, text string, args ...any) {
	if c.Log != nil {
		c.Log(level, fmt.Sprintf("feed %s: ", f.Name)+fmt.Sprintf(text, args...))
	}
}

// Preflight refuses a run whose first file exists already and may not be replaced, with
// model.ErrConflict, one with a feed that no attempt could deliver, and a command-line
// run with a folder that it cannot write in.
// A storage that does not answer is no clash: it may be back when a batch closes.
func (p *Plan) Preflight(ctx context.Context, c Config) error {
	if problems := p.sharedNames(c.Targets.Folder); len(problems) > 0 {
		return model.Refuse(model.ErrConflict, "%s", problems[0].Message)
	}
	if err := p.checkFolders(ctx, c); err != nil {
		return err
	}
	look, cancel := context.WithTimeout(ctx, lookTime)
	defer cancel()
	for _, f := range p.feeds {
		if !f.outside() || c.Run.Kind == model.KindTest {
			continue
		}
		uri := f.target.uri(1, firstTime)
		if err := c.Targets.Allows(ctx, uri); err != nil {
			return fmt.Errorf("the feed %s cannot be delivered to %w", f.Name, err)
		}
		if !f.target.named || f.Overwrite || f.target.template.Uses("batch_time") {
			continue
		}
		exists, err := c.Targets.Exists(look, uri)
		if err != nil {
			c.logFor(f, model.LogWarning, "cannot tell whether its file exists: %v", err)
		}
		if exists {
			return model.Refuse(model.ErrConflict, "%s exists already; %s", model.WithoutPassword(uri), f.clashAdvice())
		}
	}
	return context.Cause(ctx)
}

// checkFolders spares a command a crawl that it could not deliver. A server's run goes ahead:
// its data may be gone tomorrow, and its batches can be delivered again from the dashboard.
func (p *Plan) checkFolders(ctx context.Context, c Config) error {
	for i, f := range p.feeds {
		if c.Run.Origin == model.FromCommandLine && f.target.named {
			if err := c.Targets.CheckFolder(ctx, p.FirstURI(i)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *feed) clashAdvice() string {
	if f.at == "-o" {
		return "remove it, choose another name, or use -O to replace it"
	}
	return fmt.Sprintf("remove it, put %%(time)s in the uri of the feed %s, or give the feed overwrite: true", f.Name)
}

// Exporter runs the feeds of one run.
type Exporter struct {
	config  Config
	writers []*writer
	ending  ending
	// latest holds the items of the last checkpoint that had any.
	latest atomic.Pointer[[]store.ItemBlock]

	// ctx lasts until Stop or the first fault, which is its cause.
	ctx     context.Context
	cancel  context.CancelCauseFunc
	running sync.WaitGroup
	failed  chan error
}

// ending is set once, before known closes.
type ending struct {
	Ending
	known chan struct{}
	once  sync.Once
}

var errStopped = fmt.Errorf("the feeds were stopped: %w", context.Canceled)

// Start resumes each feed after its last closed batch. The feeds run until Stop, whatever becomes of ctx.
func (p *Plan) Start(ctx context.Context, c Config) (*Exporter, error) {
	saved, err := c.Store.FeedStats(ctx, c.Run.ID)
	if err != nil {
		return nil, fmt.Errorf("resume the feeds: %w", err)
	}
	marks := map[string]model.FeedMark{}
	for _, stats := range saved {
		marks[stats.Feed] = stats.Settled
	}
	e := &Exporter{config: c, ending: ending{known: make(chan struct{})}, failed: make(chan error, 1)}
	e.ctx, e.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	for _, f := range p.feeds {
		e.startFeed(f, marks[f.Name])
	}
	return e, nil
}

func (e *Exporter) startFeed(f *feed, mark model.FeedMark) {
	w := &writer{
		feed: f, Config: e.config, accept: f.filter(), closers: f.triggers(), arrivals: make(chan struct{}, 1), latest: &e.latest,
		courier: &courier{feed: f, Config: e.config, waiting: make(chan struct{}, 1), crawled: e.ending.known},
		cursor:  mark.Cursor, counts: mark.Counts, settled: mark, savedAt: time.Now(),
	}
	e.writers = append(e.writers, w)
	written := make(chan struct{})
	e.spawn(f, func(ctx context.Context) error {
		defer close(written)
		w.takeOver(ctx)
		return w.run(ctx, &e.ending)
	})
	if f.outside() {
		e.spawn(f, func(ctx context.Context) error { return w.courier.run(ctx, written) })
	}
}

// spawn runs work beside the others. Its error stops them all, and the run.
func (e *Exporter) spawn(f *feed, work func(context.Context) error) {
	e.running.Go(func() {
		err := work(e.ctx)
		if err == nil || e.ctx.Err() != nil {
			return
		}
		e.cancel(fmt.Errorf("feed %s: %w", f.Name, err))
		if cause := context.Cause(e.ctx); !errors.Is(cause, context.Canceled) {
			select {
			case e.failed <- cause:
			default:
			}
		}
	})
}

// Committed gives the feeds the items of each checkpoint, in order. It never blocks.
func (e *Exporter) Committed(items []store.ItemBlock) {
	if len(items) == 0 {
		return
	}
	e.latest.Store(&items)
	for _, w := range e.writers {
		wake(w.arrivals)
	}
}

// Failed gives a fault that must stop the run, such as a full disk or a lost lease.
func (e *Exporter) Failed() <-chan error { return e.failed }

// Stop ends all work, and waits for it. Open batches are dropped, for a resume to rebuild.
func (e *Exporter) Stop() {
	e.cancel(errStopped)
	e.running.Wait()
}
