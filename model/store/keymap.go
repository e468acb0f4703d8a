package store

import (
	"context"
	"iter"
	"sync"

	"trawl.example/trawl/model/store/keyindex"
)

const (
	// keyCacheBytes bounds the blocks that a map holds. A site gives its items in much the same
	// order each time, so a block that was read for one key soon serves its others.
	keyCacheBytes = 16 << 20
	// cachedBlockBytes is what a block in the cache takes beside its entries.
	cachedBlockBytes = 128
)

// KeyMap finds the committed values of a space. Get and Put may be called from several goroutines.
type KeyMap struct {
	owner *RunKeys
	runID int64
	space string

	lock sync.Mutex
	// index is nil until it is first needed.
	index  *keyindex.Index
	next   uint32
	cache  map[uint32]KeyBlock
	cached int
	// latest has the blocks that the index led to last, which are tried before it.
	latest [4]KeyBlock
}

// Get gives the value of a key, which must not be changed.
func (m *KeyMap) Get(ctx context.Context, key Key) (value []byte, found bool, err error) {
	m.lock.Lock()
	defer m.lock.Unlock()
	if err := m.load(ctx); err != nil {
		return nil, false, err
	}
	for i := range m.latest {
		if value, found = m.latest[i].find(key); found {
			return value, true, nil
		}
	}
	number, found, err := m.index.Find(key)
	if !found {
		return nil, false, scratchError(err)
	}
	block, err := m.block(ctx, number)
	if err != nil {
		return nil, false, err
	}
	copy(m.latest[1:], m.latest[:])
	m.latest[0] = block
	value, found = block.find(key)
	return value, found, nil
}

// Put commits a new entry at once, ahead of any checkpoint. The space must be the worker's own run's.
func (m *KeyMap) Put(ctx context.Context, key Key, value []byte) error {
	m.lock.Lock()
	defer m.lock.Unlock()
	if err := m.load(ctx); err != nil {
		return err
	}
	block := KeyBlock{space: m.space, number: m.next}
	block.add(key, value)
	// Even a commit that reports an error may have used the number.
	m.next++
	if err := m.owner.save(ctx, []KeyBlock{block.packed()}); err != nil {
		return err
	}
	return scratchError(m.index.Add(key, block.number))
}

// SortedKeys yields the keys in the order of their bytes. Only the same goroutine may use the map meanwhile, and only Get.
func (m *KeyMap) SortedKeys(ctx context.Context) iter.Seq2[Key, error] {
	return func(yield func(Key, error) bool) {
		if err := m.load(ctx); err != nil {
			yield(Key{}, err)
			return
		}
		for key, err := range m.index.Keys() {
			if !yield(key, scratchError(err)) {
				return
			}
		}
	}
}

func (m *KeyMap) load(ctx context.Context) (err error) {
	if m.index == nil {
		m.index, m.next, err = m.owner.index(ctx, m.runID, m.space)
	}
	return err
}

// block is empty if its run has been deleted.
func (m *KeyMap) block(ctx context.Context, number uint32) (KeyBlock, error) {
	if block, ok := m.cache[number]; ok {
		return block, nil
	}
	blocks, err := m.owner.store.readKeyBlocks(context.WithoutCancel(ctx), m.runID, m.space, number, 1, withValues)
	if err != nil || len(blocks) == 0 {
		return KeyBlock{}, err
	}
	block := blocks[0]
	if err := block.unpack(); err != nil {
		return KeyBlock{}, err
	}
	m.cached += block.size() + cachedBlockBytes
	// A map's order is random, which suits items that come in any order as well as any rule would.
	for other, evicted := range m.cache {
		if m.cached <= keyCacheBytes {
			break
		}
		m.cached -= evicted.size() + cachedBlockBytes
		delete(m.cache, other)
	}
	m.cache[number] = block
	return block, nil
}

func (m *KeyMap) close() {
	if m.index != nil {
		m.index.Close()
	}
}
