package store

import (
	"context"
	"time"

	"gorm.io/gorm/clause"

	"trawl.example/trawl/model"
)

// AddNotices saves notices to send. One that is already there is left as it is.
func (s *Store) AddNotices(ctx context.Context, notices []model.Notice) error {
	if len(notices) == 0 {
		return nil
	}
	return s.write(ctx).Clauses(clause.OnConflict{DoNothing: true}).CreateInBatches(notices, bulkRows).Error
}

// UnannouncedBatches lists the IDs of a run's delivered batches that have no notice.
func (s *Store) UnannouncedBatches(ctx context.Context, runID int64) (ids []int64, err error) {
	err = s.read(ctx).Model(&model.Batch{}).Where("run_id = ? AND state = ?", runID, model.BatchDelivered).
		Where("NOT EXISTS (SELECT 1 FROM notices WHERE notices.run_id = batches.run_id AND batch_id = batches.id)").
		Order("id").Pluck("id", &ids).Error
	return ids, err
}

// DueNotices lists the notices to send by the given time, oldest first. They are those of
// the named spider's command-line runs or, without a name, those of the server's runs.
func (s *Store) DueNotices(ctx context.Context, commandLineSpider string, by time.Time, limit int) (notices []model.Notice, err error) {
	db := s.read(ctx).Joins("JOIN runs ON runs.id = notices.run_id").Where("due_at <= ?", by.UTC())
	if commandLineSpider == "" {
		db = db.Where("origin <> ?", model.FromCommandLine)
	} else {
		db = db.Where("origin = ? AND spider = ?", model.FromCommandLine, commandLineSpider)
	}
	err = db.Order("due_at, notices.id").Limit(limit).Find(&notices).Error
	return notices, err
}

// TakeNotice counts an attempt, and hides the notice from other senders until the given time.
// It reports false if another sender was first.
func (s *Store) TakeNotice(ctx context.Context, notice *model.Notice, until time.Time) (bool, error) {
	result := s.write(ctx).Exec("UPDATE notices SET attempts = attempts + 1, due_at = ? WHERE id = ? AND attempts = ? AND due_at IS NOT NULL",
		until.UTC(), notice.ID, notice.Attempts)
	notice.Attempts++
	return result.RowsAffected == 1, result.Error
}

// SettleNotice saves when a notice is next due, and adds a warning, if any, to its run's log.
func (s *Store) SettleNotice(ctx context.Context, notice *model.Notice, warning string) error {
	return s.Transact(ctx, func(tx *Store) error {
		if err := tx.write(ctx).Model(notice).Select("due_at").Updates(notice).Error; err != nil || warning == "" {
			return err
		}
		return tx.Warn(ctx, notice.RunID, warning)
	})
}
