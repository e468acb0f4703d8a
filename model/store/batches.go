package store

import (
	"context"
	"errors"
	"iter"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"trawl.example/trawl/model"
)

// Batch loads one batch.
func (s *Store) Batch(ctx context.Context, id int64) (*model.Batch, error) {
	var batch model.Batch
	err := s.read(ctx).Take(&batch, id).Error
	return &batch, found(err, "batch %d", id)
}

// BatchQuery picks batches of a run. Another zero field does not narrow the choice.
type BatchQuery struct {
	RunID int64
	Feed  string
	State model.BatchState
	// After and Before keep batches with a higher or a lower ID, for paging.
	After, Before int64
	NewestFirst   bool
	Limit         int
}

func (q BatchQuery) on(db *gorm.DB) *gorm.DB {
	db = db.Model(&model.Batch{}).Where("run_id = ? AND id > ?", q.RunID, q.After).Where(&model.Batch{Feed: q.Feed, State: q.State})
	if q.Before > 0 {
		db = db.Where("id < ?", q.Before)
	}
	return db
}

// Batches lists batches in the order that they were made.
func (s *Store) Batches(ctx context.Context, query BatchQuery) ([]model.Batch, error) {
	db := query.on(s.read(ctx)).Order(clause.OrderByColumn{Column: clause.Column{Name: "id"}, Desc: query.NewestFirst})
	if query.Limit > 0 {
		db = db.Limit(query.Limit)
	}
	batches := []model.Batch{}
	err := db.Find(&batches).Error
	return batches, err
}

// EachBatch yields any number of batches, oldest first, and holds no connection meanwhile.
func (s *Store) EachBatch(ctx context.Context, query BatchQuery) iter.Seq2[model.Batch, error] {
	return func(yield func(model.Batch, error) bool) {
		query.Limit, query.NewestFirst = 200, false
		for {
			page, err := s.Batches(ctx, query)
			if err != nil {
				yield(model.Batch{}, err)
				return
			}
			for _, batch := range page {
				if query.After = batch.ID; !yield(batch, nil) {
					return
				}
			}
			if len(page) < query.Limit {
				return
			}
		}
	}
}

// BatchTotal adds up the batches of one feed that are in one state.
type BatchTotal struct {
	Feed                  string
	State                 model.BatchState
	Batches, Items, Bytes int64
}

// BatchTotals adds up a run's batches, however many there are.
func (s *Store) BatchTotals(ctx context.Context, query BatchQuery) ([]BatchTotal, error) {
	var totals []BatchTotal
	err := query.on(s.read(ctx)).Group("feed, state").Order("feed, state").
		Select("feed, state, COUNT(*) AS batches, CAST(SUM(items) AS BIGINT) AS items, CAST(SUM(bytes) AS BIGINT) AS bytes").Scan(&totals).Error
	return totals, err
}

// FeedStats gives the counts of each feed of a run that has begun to read items.
func (s *Store) FeedStats(ctx context.Context, runID int64) ([]model.FeedStats, error) {
	stats := []model.FeedStats{}
	err := s.read(ctx).Where("run_id = ?", runID).Order("feed").Find(&stats).Error
	return stats, err
}

var batchColumns = clause.AssignmentColumns([]string{
	"uri", "items", "bytes", "sha256", "trigger", "state", "note", "filename", "file_key",
	"from_index", "to_index", "opened_at", "closed_at", "delivered_at",
})

// SaveFeed commits a feed's counts together with its newly closed batches, and its open
// one, if any. A batch keeps the ID that it had while open, also through a resume.
func (s *Store) SaveFeed(ctx context.Context, lease Lease, stats model.FeedStats, batches []model.Batch) error {
	return s.Fenced(ctx, lease, func(tx *Store) error {
		if err := tx.write(ctx).Clauses(clause.OnConflict{UpdateAll: true}).Create(&stats).Error; err != nil {
			return err
		}
		if len(batches) == 0 {
			// A resume may find that the items of a batch once open no longer pass the filter.
			return BatchQuery{RunID: stats.RunID, Feed: stats.Feed, State: model.BatchOpen}.on(tx.write(ctx)).Delete(&model.Batch{}).Error
		}
		return tx.write(ctx).Clauses(clause.OnConflict{
			Columns:   []clause.Column{{Name: "run_id"}, {Name: "feed"}, {Name: "number"}},
			DoUpdates: batchColumns,
		}).Create(&batches).Error
	})
}

// MoveBatches gives a state and a note to the batches that the query picks.
func (s *Store) MoveBatches(ctx context.Context, query BatchQuery, state model.BatchState, note string) error {
	return query.on(s.write(ctx)).Updates(batchMove(state, note)).Error
}

// MoveBatch gives a state and a note to one batch, unless it was delivered meanwhile.
func (s *Store) MoveBatch(ctx context.Context, id int64, state model.BatchState, note string) error {
	return s.write(ctx).Model(&model.Batch{}).Where("id = ? AND state <> ?", id, model.BatchDelivered).Updates(batchMove(state, note)).Error
}

func batchMove(state model.BatchState, note string) map[string]any {
	changes := map[string]any{"state": state, "note": Storable(note)}
	if state == model.BatchDelivered {
		changes["delivered_at"] = now()
	}
	return changes
}

// LatestGoodRun finds the newest run of a spider whose feed can be relied on: it
// succeeded without drift, was no test or retry, and delivered all of that feed.
func (s *Store) LatestGoodRun(ctx context.Context, spider, feed string) (*model.Run, error) {
	var run model.Run
	err := s.read(ctx).Where("spider = ? AND status = ? AND kind IN ?", spider, model.Succeeded, []model.RunKind{model.KindCrawl, model.KindFollowUp}).
		Where("complete OR drift = ''").
		Where("EXISTS (SELECT 1 FROM feed_stats WHERE run_id = runs.id AND feed = ?)", feed).
		Where("NOT EXISTS (SELECT 1 FROM batches WHERE run_id = runs.id AND feed = ? AND state <> ?)", feed, model.BatchDelivered).
		Order("id DESC").Take(&run).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return nil, model.Refuse(model.ErrNotFound, "no run of %s has yet succeeded with a feed named %q", spider, feed)
	}
	return &run, err
}
