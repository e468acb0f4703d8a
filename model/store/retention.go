package store

import (
	"context"
	"time"

	"gorm.io/gorm/clause"

	"trawl.example/trawl/model"
)

type expiredPart struct {
	RunID int64
	Part  model.RunPart
}

// bulky names rows of a run that are too many, or too large, to delete in one transaction.
type bulky struct {
	table, key, also string
	step             int
}

var rowsOfPart = map[model.RunPart][]bulky{
	model.PartItems: {
		{"chunks", "run_id, kind, to_index", "AND kind = '" + itemChunks + "'", 32},
		keyRows,
	},
	model.PartLogs: {
		{"chunks", "run_id, kind, to_index", "AND kind = '" + visitChunks + "'", 200},
		{"log_lines", "id", "", 2000},
	},
}

// OldRuns lists, above the given ID, runs that ended before a time and still have the part.
// With no part, it lists them whatever they have. It leaves out those with a notice yet to be sent
// and, unless the part is the logs, those with a batch that has not been delivered.
func (s *Store) OldRuns(ctx context.Context, part model.RunPart, before time.Time, above int64, limit int) (ids []int64, err error) {
	db := s.read(ctx).Model(&model.Run{}).Where("id > ? AND ended_at < ?", above, before.UTC()).
		Where("NOT EXISTS (SELECT 1 FROM expired_parts WHERE run_id = runs.id AND part = ?)", part).
		Where("id NOT IN (SELECT run_id FROM notices JOIN runs AS r ON r.id = run_id WHERE due_at IS NOT NULL AND r.origin <> ?)", model.FromCommandLine)
	if part != model.PartLogs {
		db = db.Where("kind = ? OR NOT EXISTS (SELECT 1 FROM batches WHERE run_id = runs.id AND state <> ?)", model.KindTest, model.BatchDelivered)
	}
	err = db.Order("id").Limit(limit).Pluck("id", &ids).Error
	return ids, err
}

// Expire deletes the rows of a part of a run, a few at a time so that no crawl waits long, and notes that it is gone.
func (s *Store) Expire(ctx context.Context, runID int64, part model.RunPart) error {
	for _, rows := range rowsOfPart[part] {
		if err := s.deleteInSteps(ctx, rows.table, rows.key, rows.step, "run_id = ? "+rows.also, runID); err != nil {
			return err
		}
	}
	return s.write(ctx).Clauses(clause.OnConflict{DoNothing: true}).Create(&expiredPart{runID, part}).Error
}

// Expired lists the parts of a run that retention has removed.
func (s *Store) Expired(ctx context.Context, runID int64) (parts []model.RunPart, err error) {
	err = s.read(ctx).Model(&expiredPart{}).Where("run_id = ?", runID).Order("part").Pluck("part", &parts).Error
	return parts, err
}

// Retire keeps a run from serving as a baseline, before its rows start to go.
func (s *Store) Retire(ctx context.Context, runID int64) error {
	return s.write(ctx).Exec("UPDATE runs SET complete = ?, incomplete = 'The run is being deleted.' WHERE id = ? AND complete", false, runID).Error
}

// DeleteRun removes a run that has ended, with all its rows.
func (s *Store) DeleteRun(ctx context.Context, runID int64) error {
	for part := range rowsOfPart {
		if err := s.Expire(ctx, runID, part); err != nil {
			return err
		}
	}
	return s.write(ctx).Delete(&model.Run{}, runID).Error
}
