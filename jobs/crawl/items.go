package crawl

import (
	"context"
	"fmt"
	"regexp"

	"trawl.example/trawl/jobs/fetch"
	"trawl.example/trawl/model"
)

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
