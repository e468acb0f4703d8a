package store

import (
	"context"

	"gorm.io/gorm/clause"
)

type setting struct {
	Name  string `gorm:"primaryKey"`
	Value string
}

// Setting gives a value of the installation, or "" if it has none.
func (s *Store) Setting(ctx context.Context, name string) (string, error) {
	var row setting
	err := s.read(ctx).Where("name = ?", name).Limit(1).Find(&row).Error
	return row.Value, err
}

// SetSetting replaces a value.
func (s *Store) SetSetting(ctx context.Context, name, value string) error {
	return s.write(ctx).Clauses(clause.OnConflict{UpdateAll: true}).Create(&setting{name, value}).Error
}

// Exclusively is Transact for work that reads and then writes: no two transactions
// of the same topic overlap. On SQLite none ever do.
func (s *Store) Exclusively(ctx context.Context, topic string, work func(tx *Store) error) error {
	return s.Transact(ctx, func(tx *Store) error {
		if tx.Postgres() {
			if err := tx.write(ctx).Exec("SELECT pg_advisory_xact_lock(hashtext(?))", "trawl:"+topic).Error; err != nil {
				return err
			}
		}
		return work(tx)
	})
}
