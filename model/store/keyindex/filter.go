package keyindex

import "math/bits"

// keysPerWord gives a filter that errs about once in a hundred.
const keysPerWord = 5

// filter is a Bloom filter. A key's bits share one word, so a look-up costs one cache miss.
type filter struct {
	words []uint64
	// size is how many words there were before any halving.
	size, halvings int
}

func newFilter(keys int) filter {
	size := min(keys/keysPerWord+1, filterWords)
	return filter{words: make([]uint64, size), size: size}
}

func (f *filter) word(e entry) *uint64 { return &f.words[share(e, f.size)>>f.halvings] }

func filterBits(e entry) uint64 {
	return 1<<(e.low%64) | 1<<(e.low>>6%64) | 1<<(e.low>>12%64) | 1<<(e.low>>18%64) | 1<<(e.low>>24%64)
}

func (f *filter) halve() {
	half := make([]uint64, (len(f.words)+1)/2)
	for i, word := range f.words {
		half[i/2] |= word
	}
	f.words = half
	f.halvings++
}

// share says which of so many equal ranges a key falls in. Keys are hashes, so they spread evenly.
func share(e entry, ranges int) int {
	which, _ := bits.Mul64(e.high, uint64(ranges))
	return int(which)
}
