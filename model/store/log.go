package store

import (
	"context"

	"trawl.example/trawl/model"
)

// AppendLog adds lines to a run's log.
func (s *Store) AppendLog(ctx context.Context, runID int64, lines []model.LogLine) error {
	for i := range lines {
		lines[i].RunID, lines[i].Message = runID, Storable(lines[i].Message)
	}
	return createAll(ctx, s, lines)
}

// Warn adds a warning to a run's log, from outside its worker.
func (s *Store) Warn(ctx context.Context, runID int64, message string) error {
	return s.write(ctx).Create(&model.LogLine{RunID: runID, At: now(), Level: model.LogWarning, Message: Storable(message)}).Error
}

// Log gives up to limit lines of a run's log, after the line with the given ID.
func (s *Store) Log(ctx context.Context, runID, after int64, limit int) ([]model.LogLine, error) {
	lines := []model.LogLine{}
	err := s.read(ctx).Where("run_id = ? AND id > ?", runID, after).Order("id").Limit(limit).Find(&lines).Error
	return lines, err
}

// LogBefore gives up to limit lines of a run's log, newest first. A before of 0 starts at the end.
func (s *Store) LogBefore(ctx context.Context, runID, before int64, onlyProblems bool, limit int) ([]model.LogLine, error) {
	db := s.read(ctx).Where("run_id = ?", runID)
	if before > 0 {
		db = db.Where("id < ?", before)
	}
	if onlyProblems {
		db = db.Where("level NOT IN ('debug', 'info')")
	}
	var lines []model.LogLine
	err := db.Order("id DESC").Limit(limit).Find(&lines).Error
	return lines, err
}
