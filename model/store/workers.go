package store

import (
	"context"
	"time"

	"gorm.io/gorm/clause"

	"trawl.example/trawl/model"
)

// Heartbeat is how often a worker shows that it is alive.
const Heartbeat = 5 * time.Second

const deadAfter = 3 * Heartbeat

// SeeWorker notes that a worker is alive, and forgets those that have been dead for a day.
func (s *Store) SeeWorker(ctx context.Context, worker model.Worker) error {
	worker.SeenAt = now()
	return s.Transact(ctx, func(tx *Store) error {
		if err := tx.write(ctx).Where("seen_at < ?", now().Add(-24*time.Hour)).Delete(&model.Worker{}).Error; err != nil {
			return err
		}
		return tx.write(ctx).Clauses(clause.OnConflict{UpdateAll: true}).Create(&worker).Error
	})
}

// ForgetWorker removes a worker that has stopped, and lets others claim any run that it still held.
func (s *Store) ForgetWorker(ctx context.Context, name string) error {
	held := s.write(ctx).Model(&model.Run{}).Where("status = ? AND worker = ?", model.Running, name)
	if err := held.Update("lease_until", now().Add(-time.Second)).Error; err != nil {
		return err
	}
	return s.write(ctx).Where("name = ?", name).Delete(&model.Worker{}).Error
}

// Workers lists the workers by name, without their runs.
func (s *Store) Workers(ctx context.Context) ([]model.Worker, error) {
	workers := []model.Worker{}
	err := s.read(ctx).Order("name").Find(&workers).Error
	for i := range workers {
		workers[i].Alive = time.Since(workers[i].SeenAt) < deadAfter
	}
	return workers, err
}
