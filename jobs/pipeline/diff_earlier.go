package pipeline

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// entry is what diff keeps of an item.
type entry struct {
	ID, Type, URL string
	// Seen is the item's JSON as diff saw it. Final, where it is kept, is as it left the chain.
	Seen, Final string
}

func (e *entry) parts() []*string { return []*string{&e.ID, &e.Type, &e.URL, &e.Seen, &e.Final} }

// encode writes each part after its length.
func (e *entry) encode() []byte {
	data := make([]byte, 0, len(e.ID)+len(e.Type)+len(e.URL)+len(e.Seen)+len(e.Final)+16)
	for _, part := range e.parts() {
		data = append(binary.AppendUvarint(data, uint64(len(*part))), *part...)
	}
	return data
}

func decodeEntry(data []byte) (e entry) {
	for _, part := range e.parts() {
		length, width := binary.Uvarint(data)
		*part, data = string(data[width:][:length]), data[width:][length:]
	}
	return e
}

func parseObject(text string) model.Object { return model.Record{JSON: text}.Item().Fields }

// source is a key space of entries to compare with.
type source struct {
	Run   int64
	Space string
	// Imported marks delivered items that were copied in from a file, under bare keys.
	Imported bool
}

// earlier reads a source.
type earlier struct {
	source
	entries *store.KeyMap
}

// recall finds an item in the newest source that has it. From is nil if none does.
func (d *differ) recall(ctx context.Context, key, bare store.Key) (_ entry, from *earlier, _ error) {
	for _, e := range d.earlier {
		if e.Imported {
			key = bare
		}
		value, found, err := e.entries.Get(ctx, key)
		if err != nil {
			return entry{}, nil, fmt.Errorf("read the earlier items: %w", err)
		}
		if found {
			return decodeEntry(value), e, nil
		}
	}
	return entry{}, nil, nil
}

func (d *differ) foundSpace() string { return fmt.Sprintf("found:%d", d.stage.index) }

func (d *differ) open(ctx context.Context) (err error) {
	keys := d.stage.run.config.Keys
	if d.stage.Diff == nil {
		d.stage.Diff = &diffProgress{}
		if err := d.chooseSources(ctx); err != nil {
			return err
		}
	}
	for _, s := range d.stage.Diff.Sources {
		if d.earlier = append(d.earlier, &earlier{s, keys.Map(s.Run, s.Space)}); s.Imported {
			if d.found, err = keys.Set(ctx, d.foundSpace()); err != nil {
				return err
			}
		}
	}
	d.changes = map[model.ChangeKind]*store.KeySet{}
	for _, kind := range listedKinds {
		if d.changes[kind], err = keys.Set(ctx, changeSpace(kind)); err != nil {
			return err
		}
	}
	d.snapshot, err = keys.Set(ctx, d.space)
	return err
}

// chooseSources settles, once for the run, what it is compared with.
func (d *differ) chooseSources(ctx context.Context) error {
	saved, baseline := d.stage.Diff, d.stage.run.baseline
	switch {
	case d.previous != nil:
		return d.importNewestFile(ctx)
	case baseline == nil:
		return nil
	case baseline.Report.Changes == nil:
		// Once the last good run is deleted, the one before it may have lost its items to retention.
		if gone, err := d.stage.run.config.Store.Expired(ctx, baseline.ID); err != nil || slices.Contains(gone, model.PartItems) {
			return err
		}
		return d.importRun(ctx, baseline)
	}
	// An accepted run removed nothing, so what it lacked is still to be found in the run before.
	for run := baseline; run != nil; {
		spaces, err := d.stage.run.config.Store.SnapshotSpaces(ctx, run.ID)
		if err != nil {
			return err
		}
		if slices.Contains(spaces, d.space) || countOf(run.Report, d.stage.touches) == 0 {
			saved.Sources = append(saved.Sources, source{Run: run.ID, Space: d.space})
			saved.Counts.Compared, saved.Counts.With = true, fmt.Sprintf("run %d", baseline.ID)
		}
		if !run.Report.Accepted || run.Report.Baseline == nil {
			break
		}
		if run, err = d.stage.run.earlierRun(ctx, run.Report.Baseline.Run); err != nil {
			return err
		}
	}
	return nil
}
