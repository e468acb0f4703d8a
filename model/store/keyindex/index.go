// Package keyindex maps any number of 128-bit hashes to numbers, in bounded memory.
//
// The latest keys are in a map, and the rest in sorted scratch files, which are written once from
// start to end. Nothing here outlives the process, so nothing is synced and no crash can harm it.
package keyindex

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"
)

const (
	defaultWindow = 100_000
	// fanIn segments of one size are merged into one, so a key is rewritten each time the index grows that many times over.
	fanIn = 8
	// filterWords (12 MiB) bounds the filters of one index. Past eight million keys, they err more often.
	filterWords = 12 << 17
)

// Config says where an index keeps its keys.
type Config struct {
	// Folder takes the scratch files. It defaults to the system's temporary folder.
	Folder string
	// Window is how many keys are held in memory. It defaults to 100,000.
	Window int
}

// Index serves one goroutine.
type Index struct {
	config Config
	recent map[[16]byte]uint32
	// segments go from the largest to the smallest.
	segments []*segment
}

// New makes an empty index, which has no file until it outgrows its window.
func New(config Config) *Index {
	config.Window = cmp.Or(config.Window, defaultWindow)
	return &Index{config: config, recent: map[[16]byte]uint32{}}
}

// Add takes a key that the index does not have.
func (x *Index) Add(key [16]byte, number uint32) error {
	if len(x.recent) >= x.config.Window {
		if err := x.spill(); err != nil {
			return err
		}
	}
	x.recent[key] = number
	return nil
}

// Find gives the number that was added with a key.
func (x *Index) Find(key [16]byte) (number uint32, found bool, err error) {
	if number, found = x.recent[key]; found {
		return number, true, nil
	}
	wanted := newEntry(key[:], 0)
	bits := filterBits(wanted)
	for _, s := range x.segments {
		if *s.filter.word(wanted)&bits == bits {
			if number, found, err = s.find(wanted); found || err != nil {
				break
			}
		}
	}
	return number, found, err
}

// Keys yields the keys in the order of their bytes. None may be added meanwhile.
func (x *Index) Keys() iter.Seq2[[16]byte, error] {
	return func(yield func([16]byte, error) bool) {
		for e, err := range merge(x.sortedRecent(), x.segments) {
			if !yield(e.key(), err) {
				return
			}
		}
	}
}

// Close frees the scratch files.
func (x *Index) Close() {
	closeAll(x.segments)
	x.recent, x.segments = nil, nil
}

// spill moves the recent keys to a segment, together with those of each size that it would fill up.
func (x *Index) spill() error {
	kept, count := len(x.segments), len(x.recent)
	for kept >= fanIn-1 && x.segments[kept-fanIn+1].count == count {
		kept, count = kept-fanIn+1, count*fanIn
	}
	merged, err := writeSegment(x.config.Folder, count, merge(x.sortedRecent(), x.segments[kept:]))
	if err != nil {
		return err
	}
	closeAll(x.segments[kept:])
	x.segments = append(slices.Delete(x.segments, kept, len(x.segments)), merged)
	clear(x.recent)
	x.fitFilters(filterWords)
	return nil
}

// fitFilters halves the largest filters until all fit in so many words.
func (x *Index) fitFilters(words int) {
	for {
		total, largest := 0, &x.segments[0].filter
		for _, s := range x.segments {
			if total += len(s.filter.words); len(s.filter.words) > len(largest.words) {
				largest = &s.filter
			}
		}
		if total <= words {
			return
		}
		largest.halve()
	}
}

func (x *Index) sortedRecent() []entry {
	entries := make([]entry, 0, len(x.recent))
	for key, number := range x.recent {
		entries = append(entries, newEntry(key[:], number))
	}
	slices.SortFunc(entries, compare)
	return entries
}

// entry holds a key as two numbers, which sort as its bytes do.
type entry struct {
	high, low uint64
	number    uint32
}

func newEntry(key []byte, number uint32) entry {
	return entry{binary.BigEndian.Uint64(key), binary.BigEndian.Uint64(key[8:]), number}
}

func (e entry) key() (key [16]byte) {
	binary.BigEndian.PutUint64(key[:], e.high)
	binary.BigEndian.PutUint64(key[8:], e.low)
	return key
}

func compare(a, b entry) int {
	if a.high != b.high {
		return cmp.Compare(a.high, b.high)
	}
	return cmp.Compare(a.low, b.low)
}
