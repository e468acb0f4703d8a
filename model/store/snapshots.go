package store

import (
	"context"
	"slices"
	"strings"

	"trawl.example/trawl/model"
)

// SnapshotSpace starts the name of each key space in which diff keeps a run's items for the next.
const SnapshotSpace = Lasting + "items:"

// afterSnapshots sorts after those names, and before any other, in every collation.
const afterSnapshots = Lasting + "itemt"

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

// DropSnapshots frees what diff kept of each ended run that can no longer be a baseline.
func (s *Store) DropSnapshots(ctx context.Context) error {
	// These are listed first, so that a run which ends meanwhile is not among them.
	var ids []int64
	err := s.read(ctx).Table("runs").Where("ended_at IS NOT NULL").
		Where("EXISTS (SELECT 1 FROM run_keys WHERE run_id = runs.id AND space > ? AND space < ?)", SnapshotSpace, afterSnapshots).
		Where("complete OR status <> ? OR id < (SELECT MAX(id) FROM runs AS later WHERE later.spider = runs.spider AND later.params = runs.params AND later.complete)", model.Succeeded).
		Pluck("id", &ids).Error
	if err != nil {
		return err
	}
	spared, err := s.Baselines(ctx)
	for _, id := range ids {
		if err == nil && !slices.Contains(spared, id) {
			err = s.deleteInSteps(ctx, "run_keys", "run_id, space, key", 2000, "run_id = ? AND space > ? AND space < ?", id, SnapshotSpace, afterSnapshots)
		}
	}
	return err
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
