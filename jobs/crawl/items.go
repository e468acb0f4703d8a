package crawl

import (
	"context"
	"fmt"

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
