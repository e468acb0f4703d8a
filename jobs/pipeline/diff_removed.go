package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"iter"

	"trawl.example/trawl/jobs/pipeline/meeting"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// The search for removed items reports to the engine, which may then checkpoint, this often.
const (
	sweepItems = 500
	sweepBytes = 4 << 20
)

// sweep emits the earlier items that this run did not see.
func (d *differ) sweep(ctx context.Context, emit func([]model.Item) error) error {
	for saved := d.stage.Diff; saved.Swept < len(d.earlier); saved.Swept, saved.After = saved.Swept+1, (store.Key{}) {
		if err := d.sweepSource(ctx, d.earlier[saved.Swept], emit); err != nil {
			return err
		}
	}
	return nil
}

func (d *differ) sweepSource(ctx context.Context, from *earlier, emit func([]model.Item) error) error {
	var batch []model.Item
	count, size := 0, 0
	flush := func() error {
		if count == 0 {
			return nil
		}
		items := batch
		batch, count, size = nil, 0, 0
		return emit(items)
	}
	for gone, err := range d.unseen(ctx, from) {
		var items []model.Item
		if err == nil {
			// Once an item is counted, it must reach the batch even if the run is stopping.
			items, err = d.vanished(context.WithoutCancel(ctx), gone, from.Imported)
		}
		if store.Outage(err) {
			// The item may be counted and not emitted, so no checkpoint may follow.
			return err
		}
		if err != nil {
			return cmp.Or(flush(), err)
		}
		d.stage.Diff.After, batch = gone.Key, append(batch, items...)
		if count, size = count+1, size+len(gone.Value); count >= sweepItems || size >= sweepBytes {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	return flush()
}

// unseen yields the entries of a source that neither this run nor a newer source has.
// It goes in key order, in which this run's set reads each part of its index once.
func (d *differ) unseen(ctx context.Context, from *earlier) iter.Seq2[store.KeyValue, error] {
	set, after := d.snapshot, d.stage.Diff.After
	if from.Imported {
		set = d.found
	}
	return func(yield func(store.KeyValue, error) bool) {
		for key, err := range from.entries.SortedKeys(ctx) {
			old, gone := store.KeyValue{Key: key}, false
			if err = cmp.Or(err, ctx.Err()); err == nil && bytes.Compare(key[:], after[:]) > 0 {
				var known bool
				if known, err = d.knows(ctx, set, from, key); !known && err == nil {
					old.Value, gone, err = from.entries.Get(ctx, key)
				}
			}
			if (gone || err != nil) && !yield(old, err) {
				return
			}
		}
	}
}

func (d *differ) knows(ctx context.Context, set *store.KeySet, from *earlier, key store.Key) (bool, error) {
	known, err := set.Has(key)
	if known || err != nil || from == d.earlier[0] {
		return known, err
	}
	_, newest, err := d.recall(ctx, key, key)
	return newest != from, err
}

// vanished gives what comes out for an item that is gone. A meeting stays, cancelled,
// in every run until it would have started, so that calendars keep showing it.
func (d *differ) vanished(ctx context.Context, gone store.KeyValue, imported bool) ([]model.Item, error) {
	e, key, kind := decodeEntry(gone.Value), gone.Key, model.ChangeRemoved
	fields := parseObject(e.Seen)
	if imported {
		key = ofType(e.Type, key)
	}
	if e.ID == "" {
		e.ID = d.newID(key, fields)
	}
	if d.meetings {
		if start, dated := d.source.Start(fields); !dated || start.Before(d.stage.run.config.Now()) {
			return nil, nil
		}
		if meeting.Cancelled(fields) {
			kind = model.ChangeUnchanged
		}
	}
	items := d.bringBack(ctx, e, kind)
	if d.meetings {
		e.Seen, e.Final = model.Text(d.source.Cancel(fields, d.stage.run.config.Now())), ""
		if len(items) > 0 {
			e.Final = model.Text(items[0].Fields)
		}
		if _, err := d.snapshot.Add(key, e.encode()); err != nil {
			return nil, err
		}
	}
	if kind == model.ChangeUnchanged && d.stage.Emit == emitChanges {
		items = nil
	}
	d.stage.Report.Out += int64(len(items))
	return items, d.record(key, d.change(e, kind, fields, nil))
}

// bringBack gives an earlier item as it was delivered, with its new change. Later filters judge
// it; a later stage that changes fields runs only if the item has not been through it.
func (d *differ) bringBack(ctx context.Context, e entry, kind model.ChangeKind) []model.Item {
	restore := func(text string) []model.Item {
		fields := parseObject(text)
		if d.meetings {
			fields = d.source.Cancel(fields, d.stage.run.config.Now())
		}
		if !d.ocdLater || !meeting.IsEvent(fields) {
			fields = mark(fields, e.ID, model.Change{Kind: kind})
		}
		return []model.Item{{Type: e.Type, URL: e.URL, Fields: fields}}
	}
	items := restore(e.Seen)
	// The kept form is of no use once an ocd stage has been added or taken away.
	useFinal := e.Final != "" && meeting.IsEvent(parseObject(e.Final)) == (d.ocdEarlier || d.ocdLater)
	for _, s := range d.stage.run.items[d.stage.index+1:] {
		if s.Use == useFilter || !useFinal && (s.Use == useDefaults || s.Use == useMeeting || s.Use == useOCD) {
			// A filter that fails is counted, and must not hide a removal.
			if out, err := s.applyToItems(ctx, &page{}, items); err == nil {
				items = out
			}
		}
		if useFinal && s.index == d.lastShaper && len(items) > 0 {
			items = restore(e.Final)
		}
	}
	return items
}
