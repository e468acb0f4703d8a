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
