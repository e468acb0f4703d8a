package crawl

import (
	"context"

	"trawl.example/trawl/model"
)

const (
	// seedStep is how many first requests are queued between two pages.
	seedStep = 1000
	// seedAhead is how far a long start list is queued ahead of the crawl.
	seedAhead = 1_000_000
)

func (c *crawler) wantsSeeds() bool {
	if c.readsFrontier() {
		return !c.progress.SeedsEnd && c.queue.pending < c.frontierAhead()
	}
	return !c.progress.SeedsEnd && c.queue.pending < seedAhead
}

// seed queues more of the run's first requests: links from its frontier, the pages
// that its parent lost, or its start list.
func (c *crawler) seed(ctx context.Context) (err error) {
	// Duplicates add nothing, and the crawl must not sleep on an empty queue.
	for before := c.queue.pending; err == nil && !c.progress.SeedsEnd && c.queue.pending == before; {
		switch {
		case c.run.Kind == model.KindRetry:
			err = c.seedFailed(ctx)
		case c.readsFrontier():
			err = c.seedFromFrontier(ctx)
		default:
			err = c.seedStarts()
		}
	}
	return err
}

func (c *crawler) seedStarts() error {
	for range min(seedStep, c.starts.count()-c.progress.Seeded) {
		request, err := c.starts.request(c.progress.Seeded)
		if err != nil {
			return failed(model.ReasonDefinition, err)
		}
		if _, err := c.enqueue(&request); err != nil {
			return err
		}
		c.progress.Seeded++
	}
	c.progress.SeedsEnd = c.progress.Seeded == c.starts.count()
	return nil
}

func (c *crawler) seedFailed(ctx context.Context) error {
	if c.progress.Seeded == 0 {
		if err := c.markParentsSeen(ctx); err != nil {
			return err
		}
	}
	lost, err := c.store.FailedRequests(ctx, *c.run.ParentID, c.progress.Seeded, seedStep)
	if err != nil {
		return err
	}
	for i := range lost {
		c.progress.Seeded = lost[i].ID
		if lost[i].Request.Receipt != "" {
			continue // it went back to its frontier, and must not give its items twice
		}
		if _, err := c.enqueue(&lost[i].Request); err != nil {
			return err
		}
	}
	c.progress.SeedsEnd = len(lost) < seedStep
	return nil
}

// markParentsSeen keeps a retry from following links back into what its parents have read.
func (c *crawler) markParentsSeen(ctx context.Context) error {
	for run := c.run; run.Kind == model.KindRetry; {
		for visit, err := range c.store.Visits(ctx, *run.ParentID, 0) {
			if err == nil && visit.Outcome != model.OutcomeFailed && visit.Method == "" {
				_, err = c.seen.Add(fingerprint(&model.Request{URL: visit.URL}), nil)
			}
			if err == nil {
				err = c.checkpointIfFull(ctx)
			}
			if err != nil {
				return err
			}
		}
		var err error
		if run, err = c.store.RunWithoutBatches(ctx, *run.ParentID); err != nil {
			return endIfRefused(err, model.ReasonError)
		}
	}
	return nil
}
