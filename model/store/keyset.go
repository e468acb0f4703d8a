package store

import (
	"context"
	"encoding/binary"
)

// keyWindow is how many recent keys each of a set's two generations holds.
const keyWindow = 100_000

// KeySet is a run's set of keys, of any size, in bounded memory. Recent keys are in
// memory, and a Bloom filter over the rest spares the database nearly every new key.
// It serves one goroutine.
type KeySet struct {
	store *Store
	runID int64
	space string

	young, old map[Key]struct{}
	// evicted covers the keys that are only in the database. It is nil while there is none.
	evicted *bloom
	unsaved []KeyValue
}

// OpenKeySet loads a space of a run as of its last checkpoint.
func (s *Store) OpenKeySet(ctx context.Context, runID int64, space string) (*KeySet, error) {
	set := &KeySet{store: s, runID: runID, space: space, young: map[Key]struct{}{}}
	for entry, err := range s.Keys(ctx, runID, space, Key{}) {
		if err != nil {
			return nil, err
		}
		set.evict(entry.Key)
	}
	return set, nil
}

// Has reports whether the key is in the set.
func (k *KeySet) Has(ctx context.Context, key Key) (bool, error) {
	if _, ok := k.young[key]; ok {
		return true, nil
	}
	if _, ok := k.old[key]; ok {
		return true, nil
	}
	if k.evicted == nil || !k.evicted.mayHave(key) {
		return false, nil
	}
	_, found, err := k.store.LookupKey(ctx, k.runID, k.space, key)
	if found && len(k.young) < keyWindow {
		k.young[key] = struct{}{}
	}
	return found, err
}

// Add puts a key in the set, and reports whether it is new. A new key's value,
// which may be nil, is saved with it for LookupKey and Keys.
func (k *KeySet) Add(ctx context.Context, key Key, value []byte) (bool, error) {
	if known, err := k.Has(ctx, key); known || err != nil {
		return false, err
	}
	k.young[key] = struct{}{}
	k.unsaved = append(k.unsaved, KeyValue{key, value})
	return true, nil
}

// Unsaved counts the keys that wait for a checkpoint.
func (k *KeySet) Unsaved() int { return len(k.unsaved) }

// Take hands the new keys to a checkpoint. The checkpoint before it must have been
// committed, because its keys may now leave memory.
func (k *KeySet) Take() KeyChanges {
	if len(k.young) >= keyWindow {
		for key := range k.old {
			k.evict(key)
		}
		k.old, k.young = k.young, map[Key]struct{}{}
	}
	changes := KeyChanges{k.space, k.unsaved}
	k.unsaved = nil
	return changes
}

func (k *KeySet) evict(key Key) {
	if k.evicted == nil {
		k.evicted = new(bloom)
	}
	word, bits := k.evicted.place(key)
	*word |= bits
}

// bloom takes 16 MiB, and with ten million keys errs about once in a hundred.
// A key's bits share one word, so a look-up costs one cache miss.
type bloom [1 << 21]uint64

func (b *bloom) place(key Key) (word *uint64, bits uint64) {
	for _, part := range key[8:13] {
		bits |= 1 << (part % 64)
	}
	return &b[binary.LittleEndian.Uint64(key[:])%uint64(len(b))], bits
}

func (b *bloom) mayHave(key Key) bool {
	word, bits := b.place(key)
	return *word&bits == bits
}
