package store

import (
	"context"
	"strings"

	"trawl.example/trawl/model"
)

// SpiderNames lists every spider's name, in order.
func (s *Store) SpiderNames(ctx context.Context) ([]string, error) {
	var names []string
	return names, s.read(ctx).Model(&model.Spider{}).Order("name").Pluck("name", &names).Error
}

// FindSpiders lists spiders whose name or description holds the text, by name and after the given
// name. It leaves out their definitions and feeds.
func (s *Store) FindSpiders(ctx context.Context, text, after string, limit int) ([]model.Spider, error) {
	pattern := "%" + strings.NewReplacer("!", "!!", "%", "!%", "_", "!_").Replace(Storable(text)) + "%"
	var spiders []model.Spider
	return spiders, s.read(ctx).Omit("source").
		Where("name > ? AND LOWER(name || ' ' || description) LIKE LOWER(?) ESCAPE '!'", Storable(after), pattern).
		Order("name").Limit(limit).Find(&spiders).Error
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

// LogBefore gives up to limit lines of a run's log, newest first. A before of 0 starts at the end.
func (s *Store) LogBefore(ctx context.Context, runID, before int64, onlyProblems bool, limit int) ([]model.LogLine, error) {
	db := s.read(ctx).Where("run_id = ?", runID)
	if before > 0 {
		db = db.Where("id < ?", before)
	}
	if onlyProblems {
		db = db.Where("level NOT IN ('debug', 'info')")
	}
	var lines []model.LogLine
	return lines, db.Order("id DESC").Limit(limit).Find(&lines).Error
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
	return saves, s.read(ctx).Omit("source").Where("spider_id = ? AND version <= ?", spiderID, from).
		Order("version DESC").Limit(limit).Find(&saves).Error
}

// HasSpider reports whether a spider of that name is saved.
func (s *Store) HasSpider(ctx context.Context, name string) (bool, error) {
	var count int64
	err := s.read(ctx).Model(&model.Spider{}).Where("name = ?", name).Count(&count).Error
	return count > 0, err
}

// SpidersMentioning lists, by name and without their feeds, the spiders whose text holds any of the words.
func (s *Store) SpidersMentioning(ctx context.Context, words ...string) ([]model.Spider, error) {
	db := s.read(ctx).Order("name")
	for _, word := range words {
		db = db.Or("source LIKE ?", "%"+word+"%")
	}
	var spiders []model.Spider
	return spiders, db.Find(&spiders).Error
}
