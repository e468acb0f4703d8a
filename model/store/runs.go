package store

import (
	"context"

	"gorm.io/gorm"

	"trawl.example/trawl/model"
)

// CreateRun saves a new run as queued, and gives it its ID.
func (s *Store) CreateRun(ctx context.Context, run *model.Run) error {
	run.Status = model.Queued
	run.Batches = []model.Batch{}
	run.Report = model.Report{Fields: []model.FieldReport{}}
	if run.Kind == "" {
		run.Kind = model.KindCrawl
	}
	if run.Params == nil {
		run.Params = model.Object{}
	}
	return s.write(ctx).Create(run).Error
}

// Run loads a run with its batches.
func (s *Store) Run(ctx context.Context, id int64) (*model.Run, error) {
	var run model.Run
	err := withBatches(s.read(ctx)).Take(&run, id).Error
	return &run, found(err, "run %d", id)
}

// RunWithoutBatches loads a run alone: one may have very many batches.
func (s *Store) RunWithoutBatches(ctx context.Context, id int64) (*model.Run, error) {
	var run model.Run
	err := s.read(ctx).Take(&run, id).Error
	return &run, found(err, "run %d", id)
}

func withBatches(db *gorm.DB) *gorm.DB {
	return db.Preload("Batches", func(db *gorm.DB) *gorm.DB { return db.Order("id") })
}

// RunQuery picks runs. A zero field does not narrow the choice.
type RunQuery struct {
	Spider   string
	Statuses []model.Status
	Origin   model.Origin
	// Before keeps runs with a lower ID, for paging.
	Before int64
	Limit  int
	// Full loads the batches, report and definition, which lists leave out.
	Full bool
}

// Runs lists runs, newest first.
func (s *Store) Runs(ctx context.Context, query RunQuery) ([]model.Run, error) {
	db := s.read(ctx).Order("id DESC").Where(&model.Run{Spider: query.Spider, Origin: query.Origin})
	if len(query.Statuses) > 0 {
		db = db.Where("status IN ?", query.Statuses)
	}
	if query.Before > 0 {
		db = db.Where("id < ?", query.Before)
	}
	if query.Limit > 0 {
		db = db.Limit(query.Limit)
	}
	if query.Full {
		db = withBatches(db)
	} else {
		db = db.Omit("report", "definition")
	}
	runs := []model.Run{}
	err := db.Find(&runs).Error
	return runs, err
}

// Samples gives a run's totals over time, thinned to about the given number.
func (s *Store) Samples(ctx context.Context, runID int64, about int) ([]model.Sample, error) {
	var last int64
	of := func() *gorm.DB { return s.read(ctx).Model(&model.Sample{}).Where("run_id = ?", runID) }
	if err := of().Select("COALESCE(MAX(second), 0)").Scan(&last).Error; err != nil {
		return nil, err
	}
	samples := []model.Sample{}
	err := of().Where("second % ? = 0 OR second = ?", last/int64(about)+1, last).Order("second").Find(&samples).Error
	return samples, err
}
