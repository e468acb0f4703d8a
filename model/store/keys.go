package store

import (
	"context"
	"iter"

	"github.com/zeebo/xxh3"
	"gorm.io/gorm"
)

// Lasting starts the name of each key space that outlives its run, for later runs to read.
// Every other name starts with a lower-case letter before z.
const Lasting = "zz:"

// workingSpaces picks the spaces that only a resume would need, which sort before all that last.
const workingSpaces = "space < '" + Lasting + "'"

// Key is a 128-bit hash, wide enough that a collision is never expected.
type Key [16]byte

// KeyOf hashes text.
func KeyOf(text string) Key { return xxh3.HashString128(text).Bytes() }

// KeyValue is an entry of a key space. Value is empty in a plain set.
type KeyValue struct {
	Key   Key
	Value []byte
}

// KeyPlace is where an entry stands in its space. The zero place comes before every entry.
type KeyPlace struct {
	Block, Index uint32
}

// PlacedKey is a committed entry.
type PlacedKey struct {
	KeyValue
	Place KeyPlace
}

// Keys yields a space's committed entries in the order in which they were added, after the given place.
func (s *Store) Keys(ctx context.Context, runID int64, space string, after KeyPlace) iter.Seq2[PlacedKey, error] {
	return func(yield func(PlacedKey, error) bool) {
		for block, err := range s.keyBlocks(ctx, runID, space, after.Block, withValues) {
			if err == nil {
				err = block.unpack()
			}
			if err != nil {
				yield(PlacedKey{}, err)
				return
			}
			for index, entry := range block.entries {
				if (block.number > after.Block || index > after.Index) && !yield(PlacedKey{entry, KeyPlace{block.number, index}}, nil) {
					return
				}
			}
		}
	}
}

// DropWorkingKeys frees the keys that ended runs needed only to resume. A worker does so
// for the run that it ends, which leaves those that were ended from outside, or just before a crash.
func (s *Store) DropWorkingKeys(ctx context.Context) error {
	var ids []int64
	err := s.endedRunsWith(ctx, workingSpaces).Pluck("id", &ids).Error
	for _, id := range ids {
		if err == nil {
			err = s.dropKeys(ctx, id, workingSpaces)
		}
	}
	return err
}

// endedRunsWith picks the ended runs that have a key in a space that meets the condition.
func (s *Store) endedRunsWith(ctx context.Context, spaces string) *gorm.DB {
	return s.read(ctx).Table("runs").Where("ended_at IS NOT NULL AND EXISTS (SELECT 1 FROM key_blocks WHERE run_id = runs.id AND " + spaces + ")")
}

func (s *Store) dropKeys(ctx context.Context, runID int64, spaces string) error {
	return s.deleteInSteps(ctx, keyRows.table, keyRows.key, keyRows.step, "run_id = ? AND "+spaces, runID)
}
