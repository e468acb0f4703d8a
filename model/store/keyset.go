package store

import "trawl.example/trawl/model/store/keyindex"

// KeySet is a run's set of keys, of any size, in bounded memory. It asks the database nothing,
// and its new entries are saved with the next checkpoint. It serves one goroutine.
type KeySet struct {
	index *keyindex.Index
	// open takes the new entries, and sealed has the full blocks before it, which held sealedBytes.
	open        KeyBlock
	sealed      []KeyBlock
	sealedBytes int
}

func newKeySet(index *keyindex.Index, space string, next uint32) *KeySet {
	return &KeySet{index: index, open: KeyBlock{space: space, number: next}}
}

// Has reports whether the key is in the set.
func (k *KeySet) Has(key Key) (bool, error) {
	_, found, err := k.index.Find(key)
	return found, scratchError(err)
}

// Add puts a key in the set, and reports whether it is new. A new key's value,
// which may be nil, is saved with it for KeyMap and Keys.
func (k *KeySet) Add(key Key, value []byte) (bool, error) {
	if known, err := k.Has(key); known || err != nil {
		return false, err
	}
	if err := k.index.Add(key, k.open.number); err != nil {
		return false, scratchError(err)
	}
	if k.open.add(key, value); k.open.size() >= keyBlockBytes {
		k.seal()
	}
	return true, nil
}

func (k *KeySet) seal() {
	k.sealed, k.sealedBytes = append(k.sealed, k.open.packed()), k.unsaved()
	k.open.keys, k.open.data = k.open.keys[:0], k.open.data[:0]
	k.open.number++
}

func (k *KeySet) unsaved() int { return k.sealedBytes + k.open.size() }

func (k *KeySet) take() []KeyBlock {
	if k.open.size() > 0 {
		k.seal()
	}
	blocks := k.sealed
	k.sealed, k.sealedBytes = nil, 0
	return blocks
}
