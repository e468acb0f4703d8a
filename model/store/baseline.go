package store

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"trawl.example/trawl/model"
)

// GoodRuns lists the latest complete runs of the same spider with the same params, newest
// first. The first is the run's baseline.
func (s *Store) GoodRuns(ctx context.Context, run *model.Run, limit int) ([]model.Run, error) {
	const theirs = "spider = ? AND complete AND id <> ?"
	var spellings []string
	if err := s.read(ctx).Table("runs").Where(theirs, run.Spider, run.ID).Distinct().Pluck("params", &spellings).Error; err != nil {
		return nil, err
	}
	// An edit may have put the params in another order.
	want := sortedParams(run.Params)
	spellings = slices.DeleteFunc(spellings, func(text string) bool {
		var params model.Object
		return json.Unmarshal([]byte(text), &params) != nil || sortedParams(params) != want
	})
	if len(spellings) == 0 {
		return nil, nil
	}
	var runs []model.Run
	err := s.read(ctx).Omit("definition").Where(theirs, run.Spider, run.ID).Where("params IN ?", spellings).
		Order("id DESC").Limit(limit).Find(&runs).Error
	return runs, err
}

func sortedParams(params model.Object) string {
	byName := func(a, b model.Member) int { return strings.Compare(a.Name, b.Name) }
	return model.Text(model.Object(slices.SortedFunc(slices.Values(params), byName)))
}

// LatestCompleteRun loads a spider's last complete run, whatever its params.
func (s *Store) LatestCompleteRun(ctx context.Context, spider string) (*model.Run, error) {
	var run model.Run
	err := s.read(ctx).Where("spider = ? AND complete", spider).Order("id DESC").Take(&run).Error
	return &run, found(err, "complete run of %s", spider)
}

// AcceptRun makes a run complete, and so the baseline, if all that stood against it
// was how far it fell below the last one. Any other run is refused with model.ErrConflict.
func (s *Store) AcceptRun(ctx context.Context, id int64) error {
	return s.Transact(ctx, func(tx *Store) error {
		run, err := tx.RunWithoutBatches(ctx, id)
		switch {
		case err != nil:
			return err
		case run.Complete:
			return model.Refuse(model.ErrConflict, "run %d is complete already", id)
		case run.Status != model.Succeeded || !run.Report.Acceptable:
			return model.Refuse(model.ErrConflict, "run %d cannot be accepted: only a run that succeeded, and is incomplete just for having too little data, can be", id)
		}
		run.Complete, run.Incomplete = true, ""
		run.Report.Acceptable, run.Report.Accepted = false, true
		return tx.write(ctx).Model(run).Select("complete", "incomplete", "report").Updates(run).Error
	})
}

// Baselines lists the runs that later runs will read, which retention must spare whole: the last
// complete run of each spider and params, and any that an unended or accepted run compares with.
func (s *Store) Baselines(ctx context.Context) ([]int64, error) {
	var runs []model.Run
	latest := s.read(ctx).Table("runs").Select("MAX(id)").Where("complete").Group("spider, params")
	if err := s.read(ctx).Select("id", "status", "report").Where("id IN (?) OR ended_at IS NULL", latest).Find(&runs).Error; err != nil {
		return nil, err
	}
	var ids []int64
	for i := 0; i < len(runs); i++ {
		run := runs[i]
		if run.Status.Ended() {
			ids = append(ids, run.ID)
		}
		if older := run.Report.Baseline; older != nil && !slices.Contains(ids, older.Run) && (run.Report.Accepted || !run.Status.Ended()) {
			var more []model.Run
			if err := s.read(ctx).Select("id", "status", "report").Find(&more, older.Run).Error; err != nil {
				return nil, err
			}
			runs = append(runs, more...)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}

// History gives the item counts and fill rates of a spider's latest ended crawls, oldest first.
func (s *Store) History(ctx context.Context, spider string, limit int) ([]model.HistoryPoint, error) {
	var runs []model.Run
	err := s.read(ctx).Omit("definition").Order("id DESC").Limit(limit).
		Where("spider = ? AND kind = ? AND status IN ?", spider, model.KindCrawl, []model.Status{model.Succeeded, model.Partial, model.Failed}).
		Find(&runs).Error
	points := make([]model.HistoryPoint, 0, len(runs))
	for _, run := range slices.Backward(runs) {
		point := model.HistoryPoint{Run: run.ID, At: run.CreatedAt, Status: run.Status, Complete: run.Complete, Drift: run.Drift, Items: run.Report.Items}
		for _, field := range run.Report.Fields {
			point.Fields = append(point.Fields, model.FieldReport{Type: field.Type, Name: field.Name, Filled: field.Filled, Valid: field.Valid})
		}
		points = append(points, point)
	}
	return points, err
}
