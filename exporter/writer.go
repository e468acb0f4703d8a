package exporter

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync/atomic"
	"time"

	"trawl.example/trawl/exporter/format"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// maxWarnings bounds the different warnings that a feed keeps.
const maxWarnings = 5

// writer is the one goroutine that reads a feed's items and closes its batches.
type writer struct {
	*feed
	Config
	courier  *courier
	accept   *filter
	closers  []trigger
	arrivals chan struct{}
	latest   *atomic.Pointer[[]store.ItemBlock]

	// cursor is the index of the next record, and counts are as of it.
	cursor  int64
	counts  model.FeedCounts
	settled model.FeedMark
	batch   *openBatch

	// unsaved holds the closed batches whose rows are not yet committed.
	unsaved []model.Batch
	changed bool
	savedAt time.Time
}

// unread yields the committed items from the cursor on. Only a feed that has fallen behind asks the database.
func (w *writer) unread(ctx context.Context) iter.Seq2[model.Record, error] {
	latest, from := w.latest.Load(), w.cursor
	if latest == nil || from < (*latest)[0].From {
		return w.Store.Records(ctx, w.Run.ID, from)
	}
	return func(yield func(model.Record, error) bool) {
		for _, block := range *latest {
			if !block.Yield(from, yield) {
				return
			}
		}
	}
}

// drain reads every item committed so far.
func (w *writer) drain(ctx context.Context) error {
	for record, err := range w.unread(ctx) {
		if err == nil {
			err = w.take(ctx, record)
		}
		if err == nil {
			err = context.Cause(ctx)
		}
		if err == nil && w.saveIsDue(record) {
			err = w.save(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) take(ctx context.Context, record model.Record) error {
	w.changed = true
	accepted, err := w.accept.accepts(ctx, record)
	switch {
	case accepted:
		if err := w.add(ctx, record); err != nil {
			return err
		}
	case err != nil:
		w.fault(ctx, record, err)
	default:
		w.counts.Rejected++
	}
	w.cursor = record.Index + 1
	if w.batch == nil {
		w.settle()
		return context.Cause(ctx)
	}
	if !accepted || w.batch.last.Index != record.Index {
		return w.ask(ctx, onTimer)
	}
	return w.ask(ctx, afterItem)
}

// add puts an accepted item in the open batch, or in the next if a trigger says so.
func (w *writer) add(ctx context.Context, record model.Record) error {
	if err := w.ensureOpen(ctx); err != nil {
		return err
	}
	fit, err := w.batch.out.Try(w.format.Row(record.JSON))
	if err != nil {
		w.fault(ctx, record, err)
		if w.batch.items == 0 {
			w.abandon()
		}
		return nil
	}
	if w.batch.nextBytes = fit.Bytes; w.batch.items > 0 {
		if err := w.ask(ctx, beforeItem); err != nil {
			return err
		}
		if w.batch == nil {
			return w.add(ctx, record)
		}
	}
	w.counts.Accepted++
	w.warn(ctx, record, fit)
	return w.batch.keep(record)
}

func (w *writer) ensureOpen(ctx context.Context) (err error) {
	if w.batch != nil {
		return nil
	}
	// Databases keep microseconds. Times rise even if the clock does not, because they name files.
	opened := time.Now()
	opened = opened.Add(-time.Duration(opened.Nanosecond()) % time.Microsecond)
	named := opened
	if !named.After(w.settled.LastOpened) {
		named = w.settled.LastOpened.Add(time.Microsecond)
	}
	if w.batch, err = w.openBatch(ctx, w.Config, w.settled.Batches+1, named); err == nil {
		w.batch.opened = opened
	}
	return err
}

// ask closes the open batch if a trigger fires.
func (w *writer) ask(ctx context.Context, at moment) error {
	for _, t := range w.closers {
		fires, err := t.fires(ctx, &w.batch.progress, at)
		if err != nil {
			w.fault(ctx, w.batch.last, err)
		}
		if fires {
			return w.closeBatch(ctx, t.name())
		}
	}
	return nil
}

func (w *writer) closeBatch(ctx context.Context, trigger string) error {
	b := w.batch
	if err := b.close(ctx, w.Store, w.format, trigger); err != nil {
		return fmt.Errorf("write batch %d: %w", b.row.Number, err)
	}
	if b.spoiled != nil {
		w.log(model.LogError, "batch %d has no file: %v", b.row.Number, b.spoiled)
	} else {
		w.route(&b.row)
	}
	w.batch, w.unsaved, w.changed = nil, append(w.unsaved, b.row), true
	w.settled.Batches, w.settled.LastOpened = b.row.Number, b.row.OpenedAt
	w.settle()
	return nil
}

// route gives a batch that has just closed its first state.
func (w *writer) route(row *model.Batch) {
	switch {
	case w.outside() && w.Run.Kind == model.KindTest:
		row.State, row.Note = model.BatchHeld, heldForTest
	case w.Deliver == deliverValid:
		row.State, row.Note = model.BatchHeld, heldUntilValid
	case w.outside():
		row.State = model.BatchDelivering
	default:
		row.State, row.DeliveredAt = model.BatchDelivered, row.ClosedAt
	}
}

func (w *writer) settle() { w.settled.Cursor, w.settled.Counts = w.cursor, w.counts }

func (w *writer) abandon() {
	if w.batch != nil {
		w.batch.draft.Abort()
		w.batch = nil
	}
}

// fault counts an item that the feed could not handle as asked. The first is logged.
func (w *writer) fault(ctx context.Context, record model.Record, err error) {
	if ctx.Err() != nil {
		return
	}
	if w.counts.Errors++; w.counts.Errors == 1 {
		w.counts.FirstError = store.Storable(fmt.Sprintf("%.500s (item %d, from %.200s)", err, record.Index+1, record.URL))
		w.log(model.LogError, "%s", w.counts.FirstError)
	}
}

func (w *writer) warn(ctx context.Context, record model.Record, fit format.Fit) {
	switch {
	case fit.Garbled:
		w.fault(ctx, record, errors.New(fit.Warning))
	case fit.Warning != "" && len(w.counts.Warnings) < maxWarnings && !slices.Contains(w.counts.Warnings, fit.Warning):
		w.counts.Warnings = append(w.counts.Warnings, fit.Warning)
		w.log(model.LogWarning, "%s", fit.Warning)
	}
}

func (w *writer) log(level, text string, args ...any) { w.logFor(w.feed, level, text, args...) }
