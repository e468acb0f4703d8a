package store

import (
	"context"
	"time"

	"gorm.io/gorm"

	"trawl.example/trawl/model"
)

func (s *Store) timers(ctx context.Context) *gorm.DB {
	return s.read(ctx).Select("timers.*, spiders.name AS spider").Joins("JOIN spiders ON spiders.id = timers.spider_id")
}

// TimersOf lists a spider's timers.
func (s *Store) TimersOf(ctx context.Context, spiderID int64) (timers []model.Timer, err error) {
	err = s.timers(ctx).Where("spider_id = ?", spiderID).Order("timers.id").Find(&timers).Error
	return timers, err
}

// Followers lists the timers that start a spider after the named one.
func (s *Store) Followers(ctx context.Context, spider string) (timers []model.Timer, err error) {
	err = s.timers(ctx).Where("follows = ?", spider).Order("timers.id").Find(&timers).Error
	return timers, err
}

// NextTimers lists the timers that fire soonest.
func (s *Store) NextTimers(ctx context.Context, limit int) (timers []model.Timer, err error) {
	err = s.timers(ctx).Where("fire_at IS NOT NULL").Order("fire_at, timers.id").Limit(limit).Find(&timers).Error
	return timers, err
}

// DueTimer gives the timer that has been due the longest, or nil.
func (s *Store) DueTimer(ctx context.Context, at time.Time) (*model.Timer, error) {
	timers, err := s.NextTimers(ctx, 1)
	if len(timers) == 0 || timers[0].FireAt.After(at) {
		return nil, err
	}
	return &timers[0], err
}

// MoveTimer saves a timer's next time.
func (s *Store) MoveTimer(ctx context.Context, timer *model.Timer) error {
	return s.write(ctx).Model(timer).Select("due_at", "fire_at").Updates(timer).Error
}

// ReplaceTimers gives a spider these timers and no others.
func (s *Store) ReplaceTimers(ctx context.Context, spiderID int64, timers []model.Timer) error {
	if err := s.write(ctx).Where("spider_id = ?", spiderID).Delete(&model.Timer{}).Error; err != nil {
		return err
	}
	for i := range timers {
		timers[i].SpiderID = spiderID
	}
	return createAll(ctx, s, timers)
}
