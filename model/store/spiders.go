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
	err := withFeeds(s.read(ctx)).Where("name > ?", after).Order("name").Limit(limit).Find(&spiders).Error
	return spiders, err
}

// HasSpider reports whether a spider of that name is saved.
func (s *Store) HasSpider(ctx context.Context, name string) (bool, error) {
	var count int64
	err := s.read(ctx).Model(&model.Spider{}).Where("name = ?", name).Count(&count).Error
	return count > 0, err
}

// SpiderVersion loads one save of a spider.
func (s *Store) SpiderVersion(ctx context.Context, spiderID, version int64) (model.SpiderVersion, error) {
	var save model.SpiderVersion
	err := s.read(ctx).Where("spider_id = ? AND version = ?", spiderID, version).Take(&save).Error
	return save, found(err, "version %d of this spider", version)
}

// SpiderSaves lists up to limit saves of a spider without their text, from the given version down.
func (s *Store) SpiderSaves(ctx context.Context, spiderID, from int64, limit int) ([]model.SpiderVersion, error) {
	var saves []model.SpiderVersion
	err := s.read(ctx).Omit("source").Where("spider_id = ? AND version <= ?", spiderID, from).
		Order("version DESC").Limit(limit).Find(&saves).Error
	return saves, err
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
