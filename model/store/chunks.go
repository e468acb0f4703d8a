package store

import (
	"context"
	"encoding/binary"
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
// Visits are a JSON array. An item is its type, URL and JSON, each after its length
// as four bytes, least significant first.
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

// ItemBuffer gathers the items of one checkpoint.
type ItemBuffer struct {
	blocks []itemBlock
	count  int
	bytes  int
}

type itemBlock struct {
	data  []byte
	count int
}

// Len counts the items gathered.
func (b *ItemBuffer) Len() int { return b.count }

// Bytes is the room that they take.
func (b *ItemBuffer) Bytes() int { return b.bytes }

// Add appends an item, given as the JSON of its fields.
func (b *ItemBuffer) Add(itemType, url string, fields []byte) {
	size := 12 + len(itemType) + len(url) + len(fields)
	if len(b.blocks) == 0 || len(b.blocks[len(b.blocks)-1].data)+size > chunkBytes {
		b.blocks = append(b.blocks, itemBlock{data: newBlock()})
	}
	block := &b.blocks[len(b.blocks)-1]
	block.data = appendSized(appendSized(appendSized(block.data, itemType), url), fields)
	block.count++
	b.count++
	b.bytes += size
}

func appendSized[Text string | []byte](data []byte, text Text) []byte {
	return append(binary.LittleEndian.AppendUint32(data, uint32(len(text))), text...)
}

// chunks numbers the items so that the last comes just before end. It uses them up.
func (b *ItemBuffer) chunks(runID, end int64) []chunk {
	var chunks []chunk
	from := end - int64(b.count)
	for _, block := range b.blocks {
		chunks = append(chunks, newChunk(runID, itemChunks, from, block.count, block.data))
		from += int64(block.count)
		recycle(block.data)
	}
	b.blocks = nil
	return chunks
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

// Records yields a run's committed items in order, from the given index.
// A record shares memory with its neighbours, so clone what is kept for long.
func (s *Store) Records(ctx context.Context, runID, from int64) iter.Seq2[model.Record, error] {
	return s.SiftedRecords(ctx, runID, from, nil)
}

// SiftedRecords is Records, except that those which the sieve rules out have only their Index.
func (s *Store) SiftedRecords(ctx context.Context, runID, from int64, sieve Sieve) iter.Seq2[model.Record, error] {
	return func(yield func(model.Record, error) bool) {
		for c, err := range s.chunksFrom(ctx, runID, itemChunks, from, sieve) {
			if err != nil {
				yield(model.Record{}, err)
				return
			}
			text, at := string(c.Data), 0
			next := func() string {
				start := at + 4
				at = start + int(binary.LittleEndian.Uint32(c.Data[at:]))
				return text[start:at]
			}
			for index := c.FromIndex; index < c.ToIndex; index++ {
				record := model.Record{Index: index}
				if c.Data != nil {
					record.Type, record.URL, record.JSON = next(), next(), next()
				}
				if index >= from && !yield(record, nil) {
					return
				}
			}
		}
	}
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
