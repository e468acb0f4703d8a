package store

import (
	"context"
	"slices"
	"strings"

	"trawl.example/trawl/model"
)

// SnapshotSpace starts the name of each key space in which diff keeps a run's items for the next.
const SnapshotSpace = Lasting + "items:"

// snapshotSpaces picks those spaces. Its upper bound sorts after them, and before any other, in every collation.
const snapshotSpaces = "space > '" + SnapshotSpace + "' AND space < '" + Lasting + "itemt'"

// DropSnapshots frees what diff kept of each ended run that can no longer be a baseline.
func (s *Store) DropSnapshots(ctx context.Context) error {
	// These are listed first, so that a run which ends meanwhile is not among them.
	var ids []int64
	err := s.endedRunsWith(ctx, snapshotSpaces).
		Where("complete OR status <> ? OR id < (SELECT MAX(id) FROM runs AS later WHERE later.spider = runs.spider AND later.params = runs.params AND later.complete)", model.Succeeded).
		Pluck("id", &ids).Error
	if err != nil {
		return err
	}
	spared, err := s.Baselines(ctx)
	for _, id := range ids {
		if err == nil && !slices.Contains(spared, id) {
			err = s.dropKeys(ctx, id, snapshotSpaces)
		}
	}
	return err
}

// SnapshotSpaces lists the spaces in which a run's diff stages kept at least one item.
func (s *Store) SnapshotSpaces(ctx context.Context, runID int64) ([]string, error) {
	var spaces []string
	// Each step is one seek in the index, where DISTINCT would read every block.
	for after := ""; ; {
		var next []string
		err := s.read(ctx).Table("key_blocks").Where("run_id = ? AND space > ?", runID, after).Order("space").Limit(1).Pluck("space", &next).Error
		if err != nil || len(next) == 0 {
			return spaces, err
		}
		if after = next[0]; strings.HasPrefix(after, SnapshotSpace) {
			spaces = append(spaces, after)
		}
	}
}
