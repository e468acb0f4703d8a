package store

import (
	"context"
	"strings"
)

// SnapshotSpace starts the name of each key space in which diff keeps a run's items for the next.
const SnapshotSpace = Lasting + "items:"

// ImportKeys adds entries to a space outside any checkpoint. The first value of a key stays.
func (s *Store) ImportKeys(ctx context.Context, runID int64, space string, entries []KeyValue) error {
	values := make([]any, 0, 4*len(entries))
	for i := range entries {
		values = append(values, runID, space, entries[i].Key[:], entries[i].Value)
	}
	return s.Transact(ctx, func(tx *Store) error {
		return tx.execBulk(ctx, "INSERT INTO run_keys (run_id, space, key, value) VALUES ", " ON CONFLICT DO NOTHING", nil, 4, values)
	})
}

// ClearKeys empties a space.
func (s *Store) ClearKeys(ctx context.Context, runID int64, space string) error {
	return s.write(ctx).Exec("DELETE FROM run_keys WHERE run_id = ? AND space = ?", runID, space).Error
}

// SnapshotSpaces lists the spaces in which a run's diff stages kept at least one item.
func (s *Store) SnapshotSpaces(ctx context.Context, runID int64) ([]string, error) {
	var spaces []string
	// Each step is one seek in the index, where DISTINCT would read every key.
	for after := ""; ; {
		var next []string
		err := s.read(ctx).Table("run_keys").Where("run_id = ? AND space > ?", runID, after).Order("space").Limit(1).Pluck("space", &next).Error
		if err != nil || len(next) == 0 {
			return spaces, err
		}
		if after = next[0]; strings.HasPrefix(after, SnapshotSpace) {
			spaces = append(spaces, after)
		}
	}
}
