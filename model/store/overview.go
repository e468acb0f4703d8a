package store

import (
	"context"
	"strings"

	"trawl.example/trawl/model"
)

// SpiderNames lists every spider's name, in order.
func (s *Store) SpiderNames(ctx context.Context) ([]string, error) {
	var names []string
	err := s.read(ctx).Model(&model.Spider{}).Order("name").Pluck("name", &names).Error
	return names, err
}

// FindSpiders lists spiders whose name or description holds the text, by name and after the given
// name. It leaves out their definitions and feeds.
func (s *Store) FindSpiders(ctx context.Context, text, after string, limit int) ([]model.Spider, error) {
	pattern := "%" + strings.NewReplacer("!", "!!", "%", "!%", "_", "!_").Replace(Storable(text)) + "%"
	var spiders []model.Spider
	err := s.read(ctx).Omit("source").
		Where("name > ? AND LOWER(name || ' ' || description) LIKE LOWER(?) ESCAPE '!'", Storable(after), pattern).
		Order("name").Limit(limit).Find(&spiders).Error
	return spiders, err
}

// RecentResults gives the last few ended runs of each of the spiders, oldest first, without test runs.
// With no names it covers every spider.
func (s *Store) RecentResults(ctx context.Context, each int, names ...string) (map[string][]model.RunResult, error) {
	const counted = "kind <> 'test' AND ended_at IS NOT NULL"
	var results []model.RunResult
	// Finding where each spider's runs begin comes first, so that both databases use the index twice.
	err := s.read(ctx).Raw(`WITH since AS MATERIALIZED (
			SELECT name, COALESCE((SELECT id FROM runs WHERE spider = name AND `+counted+` ORDER BY id DESC LIMIT 1 OFFSET ?), 0) AS first
			FROM spiders WHERE ? OR name IN ?)
		SELECT id, spider, status, message, items, drift, created_at FROM since CROSS JOIN runs
		WHERE spider = since.name AND id >= since.first AND `+counted+` ORDER BY id`,
		each-1, len(names) == 0, names).Scan(&results).Error
	bySpider := map[string][]model.RunResult{}
	for _, result := range results {
		bySpider[result.Spider] = append(bySpider[result.Spider], result)
	}
	return bySpider, err
}

// SpidersMentioning lists, by name and without their feeds, the spiders whose text holds any of the words.
func (s *Store) SpidersMentioning(ctx context.Context, words ...string) ([]model.Spider, error) {
	db := s.read(ctx).Order("name")
	for _, word := range words {
		db = db.Or("source LIKE ?", "%"+word+"%")
	}
	var spiders []model.Spider
	err := db.Find(&spiders).Error
	return spiders, err
}
