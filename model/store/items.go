package store

import (
	"context"
	"encoding/binary"
	"iter"

	"trawl.example/trawl/model"
)

// ItemBuffer gathers the items of one checkpoint.
type ItemBuffer struct {
	filling []fillingBlock
	count   int
	bytes   int
	// Blocks holds the items once their checkpoint is committed, for readers that keep up.
	Blocks []ItemBlock
}

type fillingBlock struct {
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
	if len(b.filling) == 0 || len(b.filling[len(b.filling)-1].data)+size > chunkBytes {
		b.filling = append(b.filling, fillingBlock{data: newBlock()})
	}
	block := &b.filling[len(b.filling)-1]
	block.data = appendSized(appendSized(appendSized(block.data, itemType), url), fields)
	block.count++
	b.count++
	b.bytes += size
}

func appendSized[Text string | []byte](data []byte, text Text) []byte {
	return append(binary.LittleEndian.AppendUint32(data, uint32(len(text))), text...)
}

// chunks numbers the items so that the last comes just before end, and moves them to Blocks.
func (b *ItemBuffer) chunks(runID, end int64) []chunk {
	var chunks []chunk
	from := end - int64(b.count)
	for _, block := range b.filling {
		packed := newChunk(runID, itemChunks, from, block.count, block.data)
		chunks, b.Blocks = append(chunks, packed), append(b.Blocks, ItemBlock{from, packed.ToIndex, string(block.data)})
		from = packed.ToIndex
		recycle(block.data)
	}
	b.filling = nil
	return chunks
}

// ItemBlock holds a run's items from From up to, but not including, To.
// An item is its type, URL and JSON, each after its length as four bytes, least significant first.
type ItemBlock struct {
	From, To int64
	// text is empty for a block that a sieve ruled out.
	text string
}

// Yield gives the block's records from an index on, and reports whether yield wants more.
func (b ItemBlock) Yield(from int64, yield func(model.Record, error) bool) bool {
	rest := b.text
	next := func() (part string) {
		end := 4 + binary.LittleEndian.Uint32([]byte(rest[:4]))
		part, rest = rest[4:end], rest[end:]
		return part
	}
	for index := b.From; index < b.To && from < b.To; index++ {
		record := model.Record{Index: index}
		if b.text != "" {
			record.Type, record.URL, record.JSON = next(), next(), next()
		}
		if index >= from && !yield(record, nil) {
			return false
		}
	}
	return true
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
			if !(ItemBlock{c.FromIndex, c.ToIndex, string(c.Data)}).Yield(from, yield) {
				return
			}
		}
	}
}
