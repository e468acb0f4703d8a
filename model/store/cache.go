package store

import (
	"context"
	"time"

	"gorm.io/gorm/clause"
)

// CachedPage is a response kept for a spider.
type CachedPage struct {
	Spider string `gorm:"primaryKey"`
	// Request is a digest of the request that the page answers.
	Request  []byte `gorm:"primaryKey"`
	StoredAt time.Time
	Data     []byte
}

// CachedPage finds a kept response. It gives nil when there is none.
func (s *Store) CachedPage(ctx context.Context, spider string, request []byte) (*CachedPage, error) {
	var page CachedPage
	result := s.read(ctx).Where("spider = ? AND request = ?", spider, request).Limit(1).Find(&page)
	if result.RowsAffected == 0 {
		return nil, result.Error
	}
	return &page, result.Error
}

// CachePages keeps the pages as of now, each in place of any earlier answer to its request.
func (s *Store) CachePages(ctx context.Context, pages []CachedPage) error {
	return s.Transact(ctx, func(tx *Store) error {
		// One at a time, since PostgreSQL refuses a statement that replaces a row twice.
		for _, page := range pages {
			page.StoredAt = now()
			if err := tx.write(ctx).Clauses(clause.OnConflict{UpdateAll: true}).Create(&page).Error; err != nil {
				return err
			}
		}
		return nil
	})
}

// ExpireCache removes the pages last stored or revalidated before a time, and counts them.
// An empty spider means every spider.
func (s *Store) ExpireCache(ctx context.Context, spider string, before time.Time) (int64, error) {
	// Short transactions leave the writer free for checkpoints.
	const step = 500
	for removed := int64(0); ; {
		old := s.write(ctx).Model(&CachedPage{}).Select("spider, request").
			Where(&CachedPage{Spider: spider}).Where("stored_at < ?", before.UTC()).Limit(step)
		result := s.write(ctx).Where("(spider, request) IN (?)", old).Delete(&CachedPage{})
		if removed += result.RowsAffected; result.Error != nil || result.RowsAffected < step {
			return removed, result.Error
		}
	}
}

// CacheUsage is what one spider keeps in the cache.
type CacheUsage struct {
	Spider string `json:"spider"`
	Pages  int64  `json:"pages"`
	Bytes  int64  `json:"bytes"`
}

// CacheUsage sizes the cache of each spider that has one, by name.
func (s *Store) CacheUsage(ctx context.Context) ([]CacheUsage, error) {
	usage := []CacheUsage{}
	err := s.read(ctx).Model(&CachedPage{}).Select("spider, COUNT(*) AS pages, SUM(LENGTH(data)) AS bytes").
		Group("spider").Order("spider").Scan(&usage).Error
	return usage, err
}
