package store

import (
	"context"
	"errors"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"trawl.example/trawl/model"
)

// AnyVersion lets SaveSpider replace whatever is there.
const AnyVersion int64 = -1

// SaveSpider creates or replaces the spider of that name, and adds to its history. The save is
// refused with model.ErrConflict unless base is AnyVersion or the stored version, which is 0
// when there is none. Saving the same text again changes nothing.
func (s *Store) SaveSpider(ctx context.Context, spider *model.Spider, base int64, author string) error {
	return s.Transact(ctx, func(tx *Store) error {
		var stored model.Spider
		err := tx.write(ctx).Clauses(clause.Locking{Strength: clause.LockingStrengthUpdate}).
			Where("name = ?", spider.Name).Limit(1).Find(&stored).Error
		if err != nil {
			return err
		}
		if base != AnyVersion && base != stored.Version {
			return versionConflict(spider.Name, base, stored.Version)
		}
		spider.ID, spider.CreatedAt, spider.UpdatedAt, spider.Version = stored.ID, stored.CreatedAt, stored.UpdatedAt, stored.Version
		if stored.ID != 0 && stored.Source == spider.Source {
			return nil
		}
		spider.Version++
		if err := tx.write(ctx).Where("spider_id = ?", stored.ID).Delete(&model.SpiderFeed{}).Error; err != nil {
			return err
		}
		if err := tx.write(ctx).Save(spider).Error; errors.Is(err, gorm.ErrDuplicatedKey) {
			return versionConflict(spider.Name, 0, 1)
		} else if err != nil {
			return err
		}
		return tx.write(ctx).Create(&model.SpiderVersion{SpiderID: spider.ID, Version: spider.Version, Source: spider.Source, Author: author}).Error
	})
}

func versionConflict(name string, base, stored int64) error {
	switch {
	case base == 0:
		return model.Refuse(model.ErrConflict, "there is already a spider named %q", name)
	case stored == 0:
		return model.Refuse(model.ErrConflict, "the spider %q has been deleted", name)
	}
	return model.Refuse(model.ErrConflict, "the spider %q was saved as version %d after this edit began at version %d", name, stored, base)
}

func withFeeds(db *gorm.DB) *gorm.DB {
	inOrder := func(db *gorm.DB) *gorm.DB { return db.Order("id") }
	return db.Preload("Feeds", inOrder).Preload("Feeds.Postprocess", inOrder)
}

// Spider loads a spider with its feeds.
func (s *Store) Spider(ctx context.Context, name string) (*model.Spider, error) {
	var spider model.Spider
	err := withFeeds(s.read(ctx)).Where("name = ?", name).Take(&spider).Error
	return &spider, found(err, "spider named %q", name)
}

// Spiders lists up to limit spiders by name, after the given name. A limit of -1 is none.
func (s *Store) Spiders(ctx context.Context, after string, limit int) ([]model.Spider, error) {
	spiders := []model.Spider{}
	return spiders, withFeeds(s.read(ctx)).Where("name > ?", after).Order("name").Limit(limit).Find(&spiders).Error
}

// SpiderVersions gives a spider's history, newest first.
func (s *Store) SpiderVersions(ctx context.Context, spiderID int64) ([]model.SpiderVersion, error) {
	versions := []model.SpiderVersion{}
	return versions, s.read(ctx).Where("spider_id = ?", spiderID).Order("version DESC").Find(&versions).Error
}
