package crawl

import (
	"context"
	"fmt"

	"trawl.example/trawl/jobs/fetch"
	"trawl.example/trawl/jobs/fetch/weburl"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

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
		seen, err := c.seen.Has(fingerprint(link))
		if !seen {
			c.progress.Cut = model.ReasonMaxDepth
		}
		return err
	}
	_, err := c.enqueue(link)
	return err
}

func fingerprint(request *model.Request) store.Key { return store.KeyOf(weburl.Canonical(request)) }

// enqueue queues a request unless the run has seen it.
func (c *crawler) enqueue(request *model.Request) (bool, error) {
	fresh, err := c.seen.Add(fingerprint(request), nil)
	if fresh {
		// A copy, so that one waiting link does not keep all of its page's in memory.
		c.queue.push(new(*request))
	} else {
		c.counters.Duplicates++
	}
	return fresh, err
}
