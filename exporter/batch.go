package exporter

import (
	"context"
	"errors"
	"time"

	"trawl.example/trawl/exporter/format"
	"trawl.example/trawl/exporter/postprocess"
	"trawl.example/trawl/exporter/storage"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// openBatch is a batch whose file is being written in Trawl's own storage.
type openBatch struct {
	progress
	row   model.Batch
	key   string
	draft *storage.Draft
	out   *output
	// kept has a bit for each record from the first, so that reading
	// the rows again cannot disagree with a filter that asks the clock.
	kept marks
	// spoiled is a script's failure. The batch then goes on counting, and ends with no file.
	spoiled error
}

func (f *feed) openBatch(ctx context.Context, c Config, number int, opened time.Time) (*openBatch, error) {
	b := &openBatch{key: f.fileKey(c.Run.ID, number, c.Lease.Token), progress: progress{opened: opened}, row: model.Batch{
		RunID: c.Run.ID, Feed: f.Name, Number: number, State: model.BatchOpen, OpenedAt: opened.UTC(),
		URI: model.WithoutPassword(f.target.uri(number, opened)), Filename: f.filename(c.Run, number, opened),
	}}
	var err error
	if b.draft, err = c.Own.Create(ctx, b.key); err != nil {
		return nil, err
	}
	if b.out, err = f.open(ctx, b.draft, b.row.Filename); err != nil {
		b.draft.Abort()
		return nil, err
	}
	return b, nil
}

// keep adds the record that was last tried.
func (b *openBatch) keep(record model.Record) error {
	if b.items == 0 {
		b.first, b.row.FromIndex = record, record.Index
	}
	b.items, b.bytes, b.last = b.items+1, b.nextBytes, record
	b.row.Items, b.row.Bytes, b.row.ToIndex = b.items, b.bytes, record.Index+1
	b.kept.set(record.Index - b.row.FromIndex)
	if b.spoiled != nil {
		return nil
	}
	return b.unlessSpoiled(b.out.Keep())
}

// unlessSpoiled keeps a fault of the user's script, and returns any other.
func (b *openBatch) unlessSpoiled(err error) error {
	if errors.Is(err, postprocess.ErrScript) || errors.Is(err, format.ErrEncoding) {
		b.spoiled = err
		return nil
	}
	return err
}

func (b *openBatch) holds(record model.Record) bool {
	return b.kept.has(record.Index - b.row.FromIndex)
}

// close finishes the file and syncs it. The batch counts as closed only once its row is committed.
func (b *openBatch) close(ctx context.Context, s *store.Store, shape *format.Format, trigger string) error {
	defer b.draft.Abort()
	if b.spoiled == nil {
		if err := b.unlessSpoiled(b.out.finish(rowsOf(ctx, s, b.row, shape, b.holds))); err != nil {
			return err
		}
	}
	b.row.Trigger, b.row.ClosedAt = trigger, new(time.Now().UTC())
	if b.spoiled != nil {
		b.row.State, b.row.Note, b.row.Bytes = model.BatchFailed, store.Storable(b.spoiled.Error()), 0
		// A script that was stopped with the run has not failed.
		return context.Cause(ctx)
	}
	file, err := b.draft.Commit()
	b.row.FileKey, b.row.Bytes, b.row.SHA256 = b.key, file.Bytes, file.SHA256
	return err
}

// rowsOf yields the rows of the records in a batch's range that pass the test.
func rowsOf(ctx context.Context, s *store.Store, span model.Batch, shape *format.Format, passes func(model.Record) bool) format.Rows {
	return func(yield func(string, error) bool) {
		if span.FromIndex >= span.ToIndex {
			return
		}
		for record, err := range s.Records(ctx, span.RunID, span.FromIndex) {
			if err != nil {
				yield("", err)
				return
			}
			if passes(record) && !yield(shape.Row(record.JSON), nil) {
				return
			}
			if record.Index+1 == span.ToIndex {
				return
			}
		}
		yield("", model.Refuse(model.ErrNotFound, "the items of run %d are no longer stored", span.RunID))
	}
}

// marks is a set of small numbers, at a bit each.
type marks []uint64

func (m *marks) set(n int64) {
	for int64(len(*m)) <= n/64 {
		*m = append(*m, 0)
	}
	(*m)[n/64] |= 1 << (n % 64)
}

func (m marks) has(n int64) bool { return n/64 < int64(len(m)) && m[n/64]&(1<<(n%64)) != 0 }
