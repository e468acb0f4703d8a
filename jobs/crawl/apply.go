package crawl

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"trawl.example/trawl/jobs/fetch"
	"trawl.example/trawl/jobs/fetch/weburl"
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
			if fresh, err := c.seen.Add(ctx, target, nil); err != nil {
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

func (c *crawler) takeLinks(ctx context.Context, r *result) error {
	if len(r.Links) == 0 {
		return nil
	}
	depth := r.task.Request.Depth
	if !r.task.Request.Sitemap {
		depth++
	}
	c.warnIfEndless(depth, r.url)
	distinct := c.reach.secrets.Distinct()
	for i := range r.Links {
		link := &r.Links[i]
		link.Depth, link.Referrer = depth, r.url
		link.URL, link.Body = fetch.HideInURL(c.reach.secrets, link.URL), c.reach.secrets.Hide(link.Body)
		if len(distinct) > 0 {
			link.Data = model.MapText(link.Data, distinct.Hide).(model.Object)
			link.FingerprintData = model.MapText(link.FingerprintData, distinct.Hide).(model.Object)
		}
	}
	links, err := c.stages.Tasks(ctx, r.Links)
	if err != nil {
		return pageError{err}
	}
	for i := range links {
		if err := c.takeLink(ctx, &links[i], r.url); err != nil {
			return err
		}
	}
	return nil
}

// warnIfEndless names the place where a crawl may have entered a calendar without end.
// It cannot stop there, for a long listing looks the same.
func (c *crawler) warnIfEndless(depth int, url string) {
	const suspectDepth = 1000
	if depth > suspectDepth && !c.warnedOfDepth && c.settings.MaxDepth == nil {
		c.warnedOfDepth = true
		c.log.add(model.LogWarning, fmt.Sprintf("%s is %d links from the start. If these links never end, "+
			"set crawl.max_depth, or exclude them in their follow rule.", url, suspectDepth))
	}
}

func (c *crawler) takeLink(ctx context.Context, link *model.Request, from string) error {
	switch host := weburl.Host(link.URL); {
	// A spider with no start URL has no domains, and stays on each page's host.
	case !c.domains.has(host) && (len(c.domains) > 0 || host != weburl.Host(from)):
		c.counters.Offsite++
		return nil
	case link.Store:
		return c.storeLink(ctx, *link)
	case c.settings.MaxDepth != nil && link.Depth > *c.settings.MaxDepth:
		seen, err := c.seen.Has(ctx, fingerprint(link))
		if !seen {
			c.progress.Cut = model.ReasonMaxDepth
		}
		return err
	}
	_, err := c.enqueue(ctx, link)
	return err
}

func fingerprint(request *model.Request) store.Key { return store.KeyOf(weburl.Canonical(request)) }

// enqueue queues a request unless the run has seen it.
func (c *crawler) enqueue(ctx context.Context, request *model.Request) (bool, error) {
	fresh, err := c.seen.Add(ctx, fingerprint(request), nil)
	if fresh {
		// A copy, so that one waiting link does not keep all of its page's in memory.
		c.queue.push(new(*request))
	} else {
		c.counters.Duplicates++
	}
	return fresh, err
}

// takeItems passes a page's items through the chain, but none beyond max_items,
// so that the report covers exactly what the feeds hold.
func (c *crawler) takeItems(ctx context.Context, items []model.Item) error {
	for len(items) > 0 && c.itemsLeft() > 0 {
		count := min(int64(len(items)), c.itemsLeft())
		kept, err := c.stages.Items(ctx, items[:count])
		if err != nil {
			return pageError{err}
		}
		if err := c.addItems(kept); err != nil {
			return pageError{err}
		}
		items = items[count:]
	}
	if len(items) > 0 {
		c.progress.Cut = model.ReasonMaxItems
	}
	return nil
}

// itemsLeft never cuts a page of a frontier's reader, for another run could only read it whole.
func (c *crawler) itemsLeft() int64 {
	if c.settings.MaxItems == 0 || c.progress.Ending != nil || c.progress.Consumed {
		return 1 << 62
	}
	return c.settings.MaxItems - c.counters.Items
}

// addItems puts items into the next checkpoint.
func (c *crawler) addItems(items []model.Item) (err error) {
	for _, item := range items {
		c.scratch = item.Fields.AppendJSON(c.scratch[:0])
		if len(c.reach.secrets) > 0 {
			c.scratch = c.hideInURLs(c.scratch)
		}
		switch {
		case len(c.scratch) > model.MaxItemSize:
			err = fmt.Errorf("an item takes %d bytes, and the limit is %s", len(c.scratch), model.Size(model.MaxItemSize))
			c.scratch = nil
		case c.itemsLeft() == 0:
			c.progress.Cut = model.ReasonMaxItems
		default:
			c.saver.next.Items.Add(item.Type, model.WithoutPassword(item.URL), c.scratch)
			c.counters.Items++
		}
	}
	return err
}

var urlInJSON = regexp.MustCompile(`https?://[^"\\\s/]+/[^"\\\s]*`)

// hideInURLs keeps a key that a site repeats in its links out of the items. Other text stays
// as it is, because a secret such as a user name may well be data too.
func (c *crawler) hideInURLs(fields []byte) []byte {
	return urlInJSON.ReplaceAllFunc(fields, func(url []byte) []byte { return []byte(fetch.HideInURL(c.reach.secrets, string(url))) })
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
