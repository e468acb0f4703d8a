package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"iter"
	"slices"

	"github.com/klauspost/compress/s2"
)

const (
	keyBytes = len(Key{})
	// keyBlockBytes bounds what a reader decodes to reach one value.
	keyBlockBytes = 16 << 10
)

var keyRows = bulky{table: "key_blocks", key: "run_id, space, number", step: 1000}

// KeyBlock is some entries that were added to a space one after another. Blocks are numbered from 1.
// Stored, the data of a block of one key is its value. That of any other is each value
// after its length as a uvarint, compressed with s2.
type KeyBlock struct {
	space      string
	number     uint32
	keys, data []byte
}

func (b *KeyBlock) size() int { return len(b.keys) + len(b.data) }

func (b *KeyBlock) add(key Key, value []byte) {
	b.keys = append(b.keys, key[:]...)
	b.data = append(binary.AppendUvarint(b.data, uint64(len(value))), value...)
}

// packed gives a copy of the block in its stored form.
func (b *KeyBlock) packed() KeyBlock {
	stored := KeyBlock{space: b.space, number: b.number, keys: slices.Clone(b.keys)}
	if len(b.keys) == keyBytes {
		_, width := binary.Uvarint(b.data)
		stored.data = slices.Clone(b.data[width:])
	} else {
		stored.data = s2.Encode(nil, b.data)
	}
	return stored
}

// unpack undoes packed.
func (b *KeyBlock) unpack() (err error) {
	if len(b.keys) == keyBytes {
		b.data = append(binary.AppendUvarint(nil, uint64(len(b.data))), b.data...)
	} else if b.data, err = s2.Decode(nil, b.data); err != nil {
		return fmt.Errorf("unpack block %d of the keys %s: %w", b.number, b.space, err)
	}
	return nil
}

// entries walks a block that is not packed.
func (b *KeyBlock) entries(yield func(uint32, KeyValue) bool) {
	keys, data := b.keys, b.data
	for index := uint32(0); len(keys) > 0; index++ {
		length, width := binary.Uvarint(data)
		end := width + int(length)
		if !yield(index, KeyValue{Key(keys), data[width:end:end]}) {
			return
		}
		keys, data = keys[keyBytes:], data[end:]
	}
}

// find gives a key's value in a block that is not packed.
func (b *KeyBlock) find(key Key) ([]byte, bool) {
	// This rules a block out much faster than a walk does.
	if bytes.Contains(b.keys, key[:]) {
		for _, entry := range b.entries {
			if entry.Key == key {
				return entry.Value, true
			}
		}
	}
	return nil, false
}

func (s *Store) saveKeys(ctx context.Context, runID int64, blocks []KeyBlock) error {
	values := make([]any, 0, 5*len(blocks))
	for _, block := range blocks {
		values = append(values, runID, block.space, int64(block.number), block.keys, block.data)
	}
	return s.execBulk(ctx, "INSERT INTO key_blocks (run_id, space, number, keys, data) VALUES ", "", nil, 5, values)
}

// blockData is what a query reads for a block's data.
type blockData string

const (
	withValues blockData = "data"
	keysOnly   blockData = "NULL"
)

// keyBlocks yields a space's stored blocks from the given number. It holds no connection while the caller works.
func (s *Store) keyBlocks(ctx context.Context, runID int64, space string, from uint32, data blockData) iter.Seq2[KeyBlock, error] {
	return func(yield func(KeyBlock, error) bool) {
		for limit := 4; ; limit *= 4 {
			limit = min(limit, 256)
			blocks, err := s.readKeyBlocks(ctx, runID, space, from, limit, data)
			if err != nil {
				yield(KeyBlock{}, err)
				return
			}
			for _, block := range blocks {
				if from = block.number + 1; !yield(block, nil) {
					return
				}
			}
			if len(blocks) < limit {
				return
			}
		}
	}
}

func (s *Store) readKeyBlocks(ctx context.Context, runID int64, space string, from uint32, limit int, data blockData) ([]KeyBlock, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	query := fmt.Sprintf("SELECT number, keys, %s FROM key_blocks WHERE run_id = ? AND space = ? AND number >= ? ORDER BY number LIMIT %d", data, limit)
	// A context that can be cancelled costs the driver a goroutine for each row.
	rows, err := s.reader.Statement.ConnPool.QueryContext(context.WithoutCancel(ctx), s.rebind(query), runID, space, int64(from))
	if err != nil {
		return nil, markOutage(err)
	}
	defer rows.Close()
	var blocks []KeyBlock
	for rows.Next() {
		block := KeyBlock{space: space}
		if err := rows.Scan(&block.number, &block.keys, &block.data); err != nil {
			return nil, err
		}
		blocks = append(blocks, block)
	}
	return blocks, markOutage(rows.Err())
}
