package store

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"trawl.example/trawl/model/store/keyindex"
)

// importBytes is how much of an import goes into one transaction.
const importBytes = 4 << 20

// RunKeys holds the key spaces that a run's worker has open. The database has each space as a log
// of blocks, which is only appended to. Opening a space reads its keys into an index, which is the worker's own.
// It serves one goroutine.
type RunKeys struct {
	store   *Store
	lease   Lease
	scratch keyindex.Config
	sets    []*KeySet
	maps    []*KeyMap
}

// RunKeys gives a worker its key spaces, which it must close.
func (s *Store) RunKeys(lease Lease, scratch keyindex.Config) *RunKeys {
	return &RunKeys{store: s, lease: lease, scratch: scratch}
}

// Set loads a space of the run as of its last checkpoint, once however many callers share it.
func (r *RunKeys) Set(ctx context.Context, space string) (*KeySet, error) {
	if i := slices.IndexFunc(r.sets, func(set *KeySet) bool { return set.open.space == space }); i >= 0 {
		return r.sets[i], nil
	}
	index, next, err := r.index(ctx, r.lease.RunID, space)
	if err != nil {
		return nil, err
	}
	set := newKeySet(index, space, next)
	r.sets = append(r.sets, set)
	return set, nil
}

// Map gives the values in a space of any run. It loads the keys when it is first used.
func (r *RunKeys) Map(runID int64, space string) *KeyMap {
	m := &KeyMap{owner: r, runID: runID, space: space, cache: map[uint32]KeyBlock{}}
	r.maps = append(r.maps, m)
	return m
}

// Unsaved is the size in bytes of the entries that wait for a checkpoint.
func (r *RunKeys) Unsaved() (size int) {
	for _, set := range r.sets {
		size += set.unsaved()
	}
	return size
}

// Take hands those entries to a checkpoint.
func (r *RunKeys) Take() (blocks []KeyBlock) {
	for _, set := range r.sets {
		blocks = append(blocks, set.take()...)
	}
	return blocks
}

// Import replaces what a space holds, outside any checkpoint. The first value of a key stays.
func (r *RunKeys) Import(ctx context.Context, space string, entries iter.Seq2[KeyValue, error]) error {
	if err := r.clear(ctx, space); err != nil {
		return err
	}
	set := newKeySet(keyindex.New(r.scratch), space, 1)
	defer set.index.Close()
	for entry, err := range entries {
		if err == nil {
			_, err = set.Add(entry.Key, entry.Value)
		}
		if err == nil && set.unsaved() >= importBytes {
			err = r.save(ctx, set.take())
		}
		if err != nil {
			return err
		}
	}
	return r.save(ctx, set.take())
}

// Close frees the indexes.
func (r *RunKeys) Close() {
	for _, set := range r.sets {
		set.index.Close()
	}
	for _, m := range r.maps {
		m.close()
	}
}

func (r *RunKeys) save(ctx context.Context, blocks []KeyBlock) error {
	return r.store.Fenced(ctx, r.lease, func(tx *Store) error { return tx.saveKeys(ctx, r.lease.RunID, blocks) })
}

func (r *RunKeys) clear(ctx context.Context, space string) (err error) {
	for more := true; more && err == nil; {
		err = r.store.Fenced(ctx, r.lease, func(tx *Store) (err error) {
			more, err = tx.deleteStep(ctx, keyRows.table, keyRows.key, keyRows.step, "run_id = ? AND space = ?", r.lease.RunID, space)
			return err
		})
	}
	return err
}

// index finds the block of each committed key, and the number that the next block takes.
func (r *RunKeys) index(ctx context.Context, runID int64, space string) (_ *keyindex.Index, next uint32, _ error) {
	index, next := keyindex.New(r.scratch), 1
	for block, err := range r.store.keyBlocks(ctx, runID, space, next, keysOnly) {
		for keys := block.keys; len(keys) > 0 && err == nil; keys = keys[keyBytes:] {
			err = scratchError(index.Add(Key(keys), block.number))
		}
		if err != nil {
			index.Close()
			return nil, 0, err
		}
		next = block.number + 1
	}
	return index, next, nil
}

// scratchError takes an error of an index. Like the database's disk, its files are never the fault of a page.
func scratchError(err error) error {
	if err == nil {
		return nil
	}
	return outage{fmt.Errorf("use the scratch file of a key index: %w", err)}
}
