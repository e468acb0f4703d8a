package store

import (
	"context"
	"time"

	"gorm.io/gorm"

	"trawl.example/trawl/model"
)

// LeaseTime is how long a run stays its worker's after the last sign of life.
const LeaseTime = 8 * time.Second

// Lease is a worker's right to write to a run. Once another worker takes the run,
// every write under the old lease fails with model.ErrLeaseLost.
type Lease struct {
	RunID int64
	Token int64
}

// Claim starts or resumes a run that is queued, or whose last worker's lease has lapsed.
// Any other run is refused with model.ErrConflict.
func (s *Store) Claim(ctx context.Context, runID int64, worker string) (Lease, error) {
	lease := Lease{RunID: runID}
	err := s.write(ctx).Raw(`UPDATE runs SET
			crashes = crashes + CASE WHEN status = @running THEN 1 ELSE 0 END,
			status = @running, reason = '', message = '', worker = @worker,
			started_at = COALESCE(started_at, @now), lease_token = lease_token + 1, lease_until = @until
		WHERE id = @id AND (status = @queued OR status = @running AND lease_until < @now)
		RETURNING lease_token`, map[string]any{
		"id": runID, "worker": worker, "running": model.Running, "queued": model.Queued,
		"now": now(), "until": now().Add(LeaseTime),
	}).Scan(&lease.Token).Error
	if err == nil && lease.Token == 0 {
		err = model.Refuse(model.ErrConflict, "run %d is not waiting for a worker", runID)
	}
	return lease, err
}

// Stall says what a run waits for when its worker, alive, has had to leave it. The run is
// claimed again when its lease lapses, which then does not count as a crash.
func (s *Store) Stall(ctx context.Context, lease Lease, message string) error {
	// A cancelled run must end, even if what it waits for never comes back.
	return s.leased(s.write(ctx), lease).Where("control <> ?", model.ControlCancel).
		Updates(map[string]any{"crashes": gorm.Expr("crashes - 1"), "message": Storable(message)}).Error
}

func (s *Store) leased(db *gorm.DB, lease Lease) *gorm.DB {
	return db.Model(&model.Run{}).Where("id = ? AND lease_token = ? AND status = ?", lease.RunID, lease.Token, model.Running)
}

// Renew extends a lease.
func (s *Store) Renew(ctx context.Context, lease Lease) error {
	result := s.leased(s.write(ctx), lease).Update("lease_until", now().Add(LeaseTime))
	if result.Error == nil && result.RowsAffected == 0 {
		return model.ErrLeaseLost
	}
	return result.Error
}

// Fenced is Transact for a run's worker: nothing is written unless the lease still holds.
func (s *Store) Fenced(ctx context.Context, lease Lease, work func(tx *Store) error) error {
	return s.Transact(ctx, func(tx *Store) error {
		if err := tx.Renew(ctx, lease); err != nil {
			return err
		}
		return work(tx)
	})
}

// Order gives the pause or cancel that waits for the lease's holder, if any.
func (s *Store) Order(ctx context.Context, lease Lease) (model.Control, error) {
	var orders []model.Control
	if err := s.leased(s.read(ctx), lease).Pluck("control", &orders).Error; err != nil {
		return "", err
	}
	if len(orders) == 0 {
		return "", model.ErrLeaseLost
	}
	return orders[0], nil
}

// Release gives up a lease, and saves the run's status, verdict and report. A run that has
// ended loses its queue and working state. Then runs in the same transaction, if not nil.
func (s *Store) Release(ctx context.Context, lease Lease, run *model.Run, then func(tx *Store) error) error {
	run.Control, run.LeaseUntil = "", nil
	if run.Status.Ended() {
		run.EndedAt, run.Pending = new(now()), 0
	}
	err := s.Fenced(ctx, lease, func(tx *Store) error {
		if err := tx.yieldToCancel(ctx, lease, run); err != nil {
			return err
		}
		columns := []string{"status", "reason", "message", "complete", "incomplete", "drift", "lease_until"}
		if run.Status != model.Queued {
			// An interrupted run keeps its order for the next worker.
			columns = append(columns, "control")
		}
		if run.Status.Ended() {
			columns = append(columns, "report", "ended_at", "pending")
			if err := tx.dropWorkingState(ctx, run.ID); err != nil {
				return err
			}
		}
		if err := tx.write(ctx).Model(run).Select(columns).Updates(run).Error; err != nil || then == nil {
			return err
		}
		return then(tx)
	})
	if err == nil && run.Status.Ended() {
		_ = s.dropKeys(ctx, run.ID, workingSpaces) // the run has ended all the same, and DropWorkingKeys tries again
	}
	return err
}

// yieldToCancel leaves a run queued for its cancel, if that came while the run was pausing.
func (s *Store) yieldToCancel(ctx context.Context, lease Lease, run *model.Run) error {
	if run.Status != model.Paused {
		return nil
	}
	order, err := s.Order(ctx, lease)
	if order == model.ControlCancel {
		run.Status, run.Reason, run.Message = model.Queued, "", ""
	}
	return err
}
