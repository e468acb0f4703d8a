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
