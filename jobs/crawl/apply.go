package crawl

import (
	"context"
	"errors"
	"fmt"

	"trawl.example/trawl/jobs/fetch"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// pageError costs a page, where any other error stops the run.
type pageError struct{ error }

func (e pageError) Unwrap() error { return e.error }

var errDuplicate = errors.New("redirected to a page already seen")

// apply brings one attempt's result into the run's state.
func (c *crawler) apply(ctx context.Context, r *result) error {
	c.queue.release(r.task)
	c.counters.Bytes += int64(r.bytes)
	if err := errors.Join(r.err, r.lostFile); outage(err) {
		return err
	}
	if r.again {
		c.counters.Retries++
		c.queue.delay(r.task, r.wait)
		return nil
	}
	before := c.counters.Items
	if r.err == nil {
		err := c.takePage(ctx, r)
		if lost, ok := errors.AsType[pageError](err); ok && !outage(err) && ctx.Err() == nil {
			r.err = lost.error
		} else if err != nil {
			return err
		} else {
			r.err = r.lostFile
		}
	}
	c.queue.finish(r.task)
	c.record(r, int(c.counters.Items-before))
	return nil
}

func (c *crawler) takePage(ctx context.Context, r *result) error {
	if r.redirected != nil {
		// The page that redirects led to gives its items once: here, or under its own request.
		if target := fingerprint(r.redirected); target != fingerprint(r.task.Request) {
			if fresh, err := c.seen.Add(target, nil); err != nil {
				return err
			} else if !fresh {
				return pageError{errDuplicate}
			}
		}
	}
	c.counters.Extracted += int64(len(r.Items))
	c.stages.Observe(r.url, &r.Extraction)
	if err := c.takeLinks(ctx, r); err != nil {
		return err
	}
	return c.takeItems(ctx, r.Items)
}

// record counts a request's outcome, and lists it.
func (c *crawler) record(r *result, items int) {
	request := r.task.Request
	visit := model.Visit{
		URL: model.WithoutPassword(request.URL), Method: request.Method, Page: request.Page, Referrer: model.WithoutPassword(request.Referrer),
		Status: r.status, Bytes: r.bytes, Took: r.took, Attempts: r.task.attempts, Items: items,
	}
	if r.err != nil && items > 0 {
		// A page that gave items and lost a file must not be read again, unless a user asks.
		c.acknowledge(request, nil)
		request = new(*request)
		request.Receipt = ""
	}
	var failure error
	switch {
	case r.err == nil:
		visit.Outcome = model.OutcomeParsed
		c.counters.Pages++
	case errors.Is(r.err, errDuplicate):
		visit.Outcome = model.OutcomeDuplicate
		c.counters.Duplicates++
	case r.status != 0 && isGone(r.err):
		visit.Outcome = model.OutcomeGone
		c.counters.Gone++
		c.noteGap(request, fmt.Sprintf("%s answered %d", visit.URL, r.status))
	case errors.Is(r.err, fetch.ErrBarred), errors.Is(r.err, fetch.ErrOffsite):
		visit.Outcome, visit.Error = model.OutcomeBarred, c.log.clean(r.err.Error())
		c.counters.Barred++
		c.noteGap(request, visit.URL+": "+visit.Error)
	default:
		visit.Outcome, visit.Error, failure = model.OutcomeFailed, c.log.clean(r.err.Error()), r.err
		c.noteFailure(*request, visit)
	}
	c.saver.next.Visits = append(c.saver.next.Visits, visit)
	c.acknowledge(request, failure)
}

// noteGap remembers a missing page that would have led to others, or else the first of all.
func (c *crawler) noteGap(request *model.Request, what string) {
	if page, _ := c.pageType(request.Page); c.progress.Gap == "" && (request.Sitemap || page.LeadsOn()) {
		c.progress.Gap = what
	}
	if c.progress.FirstMissing == "" {
		c.progress.FirstMissing = what
	}
}

func (c *crawler) noteFailure(request model.Request, visit model.Visit) {
	c.counters.Errors++
	c.saver.next.Failed = append(c.saver.next.Failed, store.FailedRequest{Request: request, Visit: visit})
	line := visit.URL + ": " + visit.Error
	c.log.add(model.LogError, line)
	if c.progress.FirstError == "" {
		c.progress.FirstError = line
	}
}
