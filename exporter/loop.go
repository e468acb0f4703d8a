package exporter

import (
	"context"
	"errors"
	"time"

	"trawl.example/trawl/model"
)

const (
	// saveEvery is how often an open batch's row follows its file.
	saveEvery = 250 * time.Millisecond
	// Small batches that close in a burst share a commit, so that they leave the database to the crawl.
	burstTime    = 50 * time.Millisecond
	burstBatches = 64
)

// run follows the crawl until an ending comes, and then closes the last batch.
func (w *writer) run(ctx context.Context, ending *ending) error {
	defer w.abandon()
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	for {
		if err := w.catchUp(ctx); err != nil {
			return err
		}
		timer.Reset(w.idleTime())
		select {
		case <-w.arrivals:
		case <-timer.C:
		case <-ending.known:
			return w.end(ctx, ending.Status)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (w *writer) catchUp(ctx context.Context) error {
	if err := w.drain(ctx); err != nil {
		return err
	}
	if w.batch != nil {
		if err := w.ask(ctx, onTimer); err != nil {
			return err
		}
	}
	if len(w.unsaved) > 0 || w.changed && time.Since(w.savedAt) >= saveEvery {
		return w.save(ctx)
	}
	return nil
}

// idleTime is how long the feed has nothing to do if no item comes.
func (w *writer) idleTime() time.Duration {
	idle := time.Hour
	if w.changed {
		idle = saveEvery - time.Since(w.savedAt)
	}
	if w.batch != nil && w.Batch.Duration > 0 {
		idle = min(idle, w.Batch.Duration.Std()-time.Since(w.batch.opened))
	}
	return idle
}

// saveIsDue is asked after every record, so it seldom reads the clock.
func (w *writer) saveIsDue(record model.Record) bool {
	if len(w.unsaved) > 0 {
		return len(w.unsaved) >= burstBatches || time.Since(w.savedAt) >= burstTime
	}
	return record.Index%64 == 0 && time.Since(w.savedAt) >= saveEvery
}

func (w *writer) end(ctx context.Context, status model.Status) error {
	if err := w.drain(ctx); err != nil {
		return err
	}
	// After a failure, an empty file would say that the site had nothing.
	if w.StoreEmpty && w.settled.Batches == 0 && (status == model.Succeeded || status == model.Partial) {
		if err := w.ensureOpen(ctx); err != nil {
			return err
		}
	}
	if w.batch != nil {
		if err := w.closeBatch(ctx, endTrigger); err != nil {
			return err
		}
	}
	return w.save(ctx)
}

// save commits the feed's counts and batches. Only then may a closed batch be published.
func (w *writer) save(ctx context.Context) error {
	rows := w.unsaved
	if w.batch != nil {
		rows = append(rows, w.batch.row)
	}
	stats := model.FeedStats{RunID: w.Run.ID, Feed: w.Name, FeedCounts: w.counts, Settled: w.settled}
	if err := w.Store.SaveFeed(ctx, w.Lease, stats, rows); err != nil {
		if errors.Is(err, model.ErrLeaseLost) {
			err = errors.Join(err, w.removeLeftovers(ctx, w.Lease.Token, w.settled.Batches+1-len(w.unsaved)))
		}
		return err
	}
	if len(w.unsaved) > 0 {
		wake(w.courier.waiting)
	}
	w.unsaved, w.changed, w.savedAt = nil, false, time.Now()
	return nil
}

// wake never blocks: one signal that waits is as good as many.
func wake(signal chan struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
