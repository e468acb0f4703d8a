package crawl

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"trawl.example/trawl/jobs/frontier"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// frontierStep is how many links are read at once.
const frontierStep = 1000

func (c *crawler) openFrontier(ctx context.Context) (err error) {
	// A test run leaves the frontier as it is.
	if c.frontier == nil || c.run.Kind == model.KindTest {
		return nil
	}
	c.session, err = c.frontier.Open(ctx, frontier.Config{
		Store: c.store, Lease: c.lease, Run: c.run, State: c.saver.states[frontierPart],
		Dial: c.reach.guard.DialContext, Secrets: c.reach.secrets, Warn: func(line string) { c.log.add(model.LogWarning, line) },
	})
	// A run that has begun waits for a remote frontier to come back; a new one has nothing to lose.
	if _, resumed := c.saver.states[enginePart]; err != nil && !resumed && ctx.Err() == nil && !errors.Is(err, model.ErrLeaseLost) && !store.Outage(err) {
		return failed(model.ReasonFrontier, err)
	}
	return endIfRefused(err, model.ReasonFrontier)
}

// readsFrontier reports whether the run's first requests still come from its frontier.
func (c *crawler) readsFrontier() bool {
	return c.frontier.Consumes() && c.run.Kind != model.KindRetry && c.progress.Seeded == 0
}

// frontierAhead is how few requests may wait before more links are read: the run takes
// another slot only when it is short of work, and leaves the rest to other runs.
func (c *crawler) frontierAhead() int64 { return int64(c.settings.Concurrency) }

func (c *crawler) nextLinks(ctx context.Context) ([]model.Request, error) {
	switch {
	case c.session != nil:
		return c.session.Next(ctx, frontierStep)
	case c.progress.Consumed:
		return nil, nil
	}
	return c.frontier.Peek(ctx, c.store, testRunPages)
}

func (c *crawler) seedFromFrontier(ctx context.Context) error {
	links, err := c.nextLinks(ctx)
	if err != nil {
		return endIfRefused(err, model.ReasonFrontier)
	}
	for i := range links {
		c.progress.Consumed = true
		queued, err := c.enqueue(&links[i])
		if err != nil {
			return err
		}
		if !queued {
			c.acknowledge(&links[i], nil)
		}
	}
	if len(links) > 0 {
		return nil
	}
	if c.progress.Consumed || c.run.Kind == model.KindFollowUp {
		c.progress.SeedsEnd = true
		return nil
	}
	return c.seedStarts()
}

// acknowledge tells the frontier what became of a request, if it came from there.
func (c *crawler) acknowledge(request *model.Request, failure error) {
	if request.Receipt != "" && c.session != nil {
		c.session.Done(request.Receipt, failure)
	}
}

func (c *crawler) storeLink(ctx context.Context, link model.Request) error {
	if link.Method != "" && link.Method != http.MethodGet || link.Body != "" {
		c.log.add(model.LogWarning, fmt.Sprintf("A frontier holds only GET requests, so this run sends the %s to %s itself.", link.Method, link.URL))
		link.Store = false
		return c.takeLink(ctx, &link, link.Referrer)
	}
	if c.frontier == nil {
		return pageError{errors.New("there is no frontier to store a link in; add frontier: {name: NAME}")}
	}
	if c.session != nil {
		if err := c.session.Put(ctx, link); err != nil {
			return pageError{err}
		}
	}
	c.counters.Stored++
	return nil
}
