package store

import (
	"context"

	"gorm.io/gorm/clause"

	"trawl.example/trawl/model"
)

// ActiveRuns lists the runs that have not ended, newest first. An empty name means every spider's.
func (s *Store) ActiveRuns(ctx context.Context, spider string) ([]model.Run, error) {
	return s.Runs(ctx, RunQuery{Spider: spider, Statuses: []model.Status{model.Queued, model.Running, model.Paused}})
}

// Steer changes where a run stands, from outside its worker: its status, reason, message and order.
// The run is locked while change decides. A run taken out of running accepts no write from its worker.
func (s *Store) Steer(ctx context.Context, id int64, change func(tx *Store, run *model.Run) error) error {
	return s.Transact(ctx, func(tx *Store) error {
		var run model.Run
		err := tx.write(ctx).Clauses(clause.Locking{Strength: clause.LockingStrengthUpdate}).Take(&run, id).Error
		if err != nil {
			return found(err, "run %d", id)
		}
		if err := change(tx, &run); err != nil {
			return err
		}
		if run.Status.Ended() && run.EndedAt == nil {
			run.EndedAt, run.Pending, run.Control = new(now()), 0, ""
			if err := tx.dropWorkingState(ctx, id); err != nil {
				return err
			}
		}
		return tx.write(ctx).Model(&run).Select("status", "reason", "message", "control", "incomplete", "ended_at", "pending").Updates(&run).Error
	})
}

// Warn adds a warning to a run's log, from outside its worker.
func (s *Store) Warn(ctx context.Context, runID int64, message string) error {
	return s.write(ctx).Create(&model.LogLine{RunID: runID, At: now(), Level: model.LogWarning, Message: Storable(message)}).Error
}

// RenameSpider renames a spider in its own row, its runs and its cached pages.
func (s *Store) RenameSpider(ctx context.Context, from, to string) error {
	for _, query := range []string{
		"UPDATE spiders SET name = @to WHERE name = @from",
		"UPDATE runs SET spider = @to WHERE spider = @from",
		"DELETE FROM cached_pages WHERE spider = @to",
		"UPDATE cached_pages SET spider = @to WHERE spider = @from",
	} {
		if err := s.write(ctx).Exec(query, map[string]any{"from": from, "to": to}).Error; err != nil {
			return err
		}
	}
	return nil
}

// DeleteSpider removes a spider with its history and timers, but not its runs.
func (s *Store) DeleteSpider(ctx context.Context, name string) error {
	return deleted(s.write(ctx).Where("name = ?", name).Delete(&model.Spider{}), "spider named %q", name)
}

// Loss counts what belongs to a spider.
func (s *Store) Loss(ctx context.Context, spider *model.Spider) (loss model.Loss, err error) {
	const batches = "SELECT COUNT(*) FROM batches JOIN runs ON runs.id = run_id WHERE spider = @name"
	return loss, s.read(ctx).Raw(`SELECT COUNT(*) AS runs, COUNT(*) - COUNT(ended_at) AS active, COALESCE(SUM(items), 0) AS items,
			(`+batches+` ) AS batches, (`+batches+` AND state <> @delivered ) AS undelivered,
			(SELECT COUNT(*) FROM spider_versions WHERE spider_id = @id ) AS versions
		FROM runs WHERE spider = @name`,
		map[string]any{"name": spider.Name, "id": spider.ID, "delivered": model.BatchDelivered}).Scan(&loss).Error
}
