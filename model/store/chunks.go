package store

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"runtime"
	"sync"

	"github.com/klauspost/compress/s2"
	"golang.org/x/sync/errgroup"

	"trawl.example/trawl/model"
)

const (
	itemChunks  = "items"
	visitChunks = "visits"
	// chunkBytes bounds what a reader decodes to reach one item.
	chunkBytes = 512 << 10
)

// chunk holds the entries of a run from FromIndex up to, but not including, ToIndex.
// Visits are a JSON array, and items an ItemBlock.
type chunk struct {
	RunID     int64
	Kind      string
	FromIndex int64
	ToIndex   int64
	Data      []byte
}

func newChunk(runID int64, kind string, from int64, count int, plain []byte) chunk {
	return chunk{runID, kind, from, from + int64(count), s2.Encode(newBlock(), plain)}
}

// blocks holds buffers with room for a chunk, plain or compressed. A fast crawl fills hundreds a second.
var blocks = sync.Pool{New: func() any { return new(make([]byte, 0, s2.MaxEncodedLen(chunkBytes))) }}

func newBlock() []byte { return *blocks.Get().(*[]byte) }

func recycle(block []byte) {
	if cap(block) == s2.MaxEncodedLen(chunkBytes) {
		blocks.Put(new(block[:0]))
	}
}

// packedFrom yields, a few at a time and still compressed, the chunks with an entry at or after
// index from. It holds no connection while the caller works, however slow that is.
func (s *Store) packedFrom(ctx context.Context, runID int64, kind string, from int64) iter.Seq2[[]chunk, error] {
	return func(yield func([]chunk, error) bool) {
		for limit := 1; ; limit = min(2*limit, 8) {
			var chunks []chunk
			err := s.read(ctx).Where("run_id = ? AND kind = ? AND to_index > ?", runID, kind, from).
				Order("to_index").Limit(limit).Find(&chunks).Error
			if err != nil {
				yield(nil, fmt.Errorf("read the %s of run %d: %w", kind, runID, err))
				return
			}
			if !yield(chunks, nil) || len(chunks) < limit {
				return
			}
			from = chunks[limit-1].ToIndex
		}
	}
}

// chunksFrom yields those chunks one by one, decompressed. One that the sieve rules out has no Data.
func (s *Store) chunksFrom(ctx context.Context, runID int64, kind string, from int64, sieve Sieve) iter.Seq2[chunk, error] {
	return func(yield func(chunk, error) bool) {
		plain := newBlock()
		defer func() { recycle(plain) }()
		for chunks, err := range s.packedFrom(ctx, runID, kind, from) {
			if err != nil {
				yield(chunk{}, err)
				return
			}
			sieve.sift(chunks)
			for _, c := range chunks {
				if c.Data != nil {
					plain, err = s2.Decode(plain[:cap(plain)], c.Data)
					c.Data = plain
				}
				if !yield(c, err) || err != nil {
					return
				}
			}
		}
	}
}

// Sieve reports whether bytes that hold the JSON of many items, among other things, may hold
// one that is wanted. It may overwrite them, and is called from several goroutines at once.
type Sieve func(items []byte) bool

// sift takes the data from the chunks that hold nothing wanted.
func (mayHold Sieve) sift(chunks []chunk) {
	if mayHold == nil {
		return
	}
	var cores errgroup.Group
	cores.SetLimit(runtime.GOMAXPROCS(0))
	for i := range chunks {
		cores.Go(func() error {
			block := newBlock()
			defer recycle(block)
			plain, err := s2.Decode(block[:cap(block)], chunks[i].Data)
			if err == nil && !mayHold(plain) {
				chunks[i].Data = nil
			}
			return err
		})
	}
	_ = cores.Wait() // a damaged chunk keeps its data, and fails in its turn
}

// Visits yields a run's request list in order, from the given index.
func (s *Store) Visits(ctx context.Context, runID, from int64) iter.Seq2[model.Visit, error] {
	return func(yield func(model.Visit, error) bool) {
		for c, err := range s.chunksFrom(ctx, runID, visitChunks, from, nil) {
			var visits []model.Visit
			if err == nil {
				err = json.Unmarshal(c.Data, &visits)
			}
			if err != nil {
				yield(model.Visit{}, err)
				return
			}
			for _, visit := range visits[max(0, from-c.FromIndex):] {
				if !yield(visit, nil) {
					return
				}
			}
		}
	}
}
