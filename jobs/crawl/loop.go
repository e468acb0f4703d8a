package crawl

import (
	"context"
	"sync"
	"time"

	"trawl.example/trawl/model"
)

const (
	checkpointEvery = 100 * time.Millisecond
	testRunPages    = 10
	// Requests that wait for their host's turn hold no slot of crawl.concurrency,
	// so more than that many are handed out, and slow hosts crowd out no others.
	handedOutPerSlot = 16
)

// crawl fetches pages until the run has an ending, which it returns as its error.
func (c *crawler) crawl(ctx context.Context) error {
	if c.run.Crashes > maxCrashes || c.run.Crashes == maxCrashes && c.counters.Visits() == 0 {
		return &crashed
	}
	if err := c.between(ctx, func() error { return c.startUp(ctx) }); err != nil {
		return err
	}
	lanes, err := c.store.Lanes(ctx, c.run.ID)
	if err != nil {
		return err
	}
	c.queue.perHost = handedOutPerHost(min(c.settings.PerHost, c.settings.Concurrency))
	c.queue.restore(lanes)

	workers := startWorkers(ctx, c.visitor, c.settings.Concurrency*handedOutPerSlot)
	defer workers.stop()
	// A cancel leaves the state of scripts between two pages, and cuts short only a script that is stuck.
	lingering, stop := model.Linger(ctx, checkpointEvery)
	defer stop()
	ticker := time.NewTicker(checkpointEvery)
	defer ticker.Stop()
	for {
		if err := c.advance(ctx, workers); err != nil {
			return err
		}
		select {
		case result := <-workers.results:
			err = c.between(ctx, func() error { return c.apply(lingering, result) })
		case now := <-ticker.C:
			err = c.tick(ctx, now)
		case outcome := <-c.saver.writing:
			err = c.saved(outcome)
		case err = <-c.exporter.Failed():
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
		if err != nil {
			return err
		}
	}
}

// handedOutPerHost is more than may be in flight, so that a fast host is kept busy while its
// pages are read. Up to the default of two it is no more, which keeps priorities strict.
func handedOutPerHost(inFlight int) int { return max(inFlight, 2*inFlight-2) }

// between runs a step that changes state. One that is cut short leaves the state
// somewhere between two pages, and then it must not be saved for a resume.
func (c *crawler) between(ctx context.Context, step func() error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	c.saver.dirty = true
	err := step()
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	c.saver.torn = err != nil
	return err
}

func (c *crawler) tick(ctx context.Context, now time.Time) error {
	if limit := c.settings.MaxDuration.Std(); limit > 0 && now.Sub(c.began) >= limit {
		return c.conclude(model.ReasonMaxDuration)
	}
	c.queue.wake(now)
	if c.saver.writing == nil && (c.saver.dirty || c.log.waiting()) {
		return c.startCheckpoint(ctx)
	}
	return nil
}

// advance hands out what requests it can, or returns the run's ending.
func (c *crawler) advance(ctx context.Context, workers *workers) error {
	if err := c.checkpointIfFull(ctx); err != nil {
		return err
	}
	if c.wantsSeeds() {
		if err := c.between(ctx, func() error { return c.seed(ctx) }); err != nil {
			return err
		}
	}
	if c.queue.pending == 0 && c.progress.SeedsEnd {
		return c.conclude(c.progress.Cut)
	}
	if limit := c.settings.MaxItems; limit > 0 && c.counters.Items >= limit {
		return c.conclude(model.ReasonMaxItems)
	}
	room := c.pagesLeft()
	if room <= 0 && c.queue.active == 0 {
		return c.conclude(model.ReasonMaxPages)
	}
	for int64(c.queue.active) < min(room, int64(cap(workers.tasks))) {
		t, err := c.queue.next(ctx)
		if t == nil {
			return err
		}
		workers.give(t, c.queue.active)
	}
	return nil
}

// pagesLeft is how many more pages the run may fetch.
func (c *crawler) pagesLeft() int64 {
	limit := c.settings.MaxPages
	if c.run.Kind == model.KindTest && (limit == 0 || limit > testRunPages) {
		limit = testRunPages
	}
	if limit == 0 {
		return 1 << 62
	}
	return limit - c.counters.Pages - c.counters.Errors - c.counters.Gone
}

// workers fetch and extract pages side by side. They are kept for the whole crawl,
// because growing a new goroutine's stack for each page costs as much as parsing a small one.
type workers struct {
	tasks   chan *task
	results chan *result
	spawn   func()
	count   int
	stop    func()
}

func startWorkers(ctx context.Context, v *visitor, most int) *workers {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	w := &workers{tasks: make(chan *task, most), results: make(chan *result, most)}
	w.spawn = func() {
		running.Go(func() {
			for t := range w.tasks {
				if ctx.Err() == nil {
					w.results <- v.visit(ctx, t)
				}
			}
		})
	}
	w.stop = func() {
		cancel()
		close(w.tasks)
		running.Wait()
	}
	return w
}

// give hands over a task, of which there are now so many active.
func (w *workers) give(t *task, active int) {
	if w.count < active {
		w.count++
		w.spawn()
	}
	t.attempts++
	w.tasks <- t
}
