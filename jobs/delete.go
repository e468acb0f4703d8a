package jobs

import (
	"context"
	"errors"
	"time"

	"trawl.example/trawl/exporter/storage"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// SpiderLoss counts what DeleteSpider would remove.
func (s *Service) SpiderLoss(ctx context.Context, name string) (model.Loss, error) {
	spider, err := s.Store.Spider(ctx, name)
	if err != nil {
		return model.Loss{}, err
	}
	return s.Store.Loss(ctx, spider)
}

// DeleteSpider cancels a spider's runs, and removes it with its history, its runs and their stored files.
// Files that were delivered stay.
func (s *Service) DeleteSpider(ctx context.Context, name string) error {
	// A client that hangs up must not leave half a spider.
	ctx = context.WithoutCancel(ctx)
	if _, err := s.Store.Spider(ctx, name); err != nil {
		return err
	}
	for {
		runs, err := s.deleteIfRunless(ctx, name)
		if err != nil {
			return err
		}
		if len(runs) == 0 {
			_, err := s.Store.ExpireCache(ctx, name, time.Now())
			return err
		}
		for _, run := range runs {
			if err := s.endNow(ctx, &run); err != nil {
				return err
			}
			if err := s.remove(ctx, run.ID); err != nil {
				return err
			}
		}
	}
}

// deleteIfRunless deletes a spider unless it has runs, in which case it gives some. No schedule can fire meanwhile.
func (s *Service) deleteIfRunless(ctx context.Context, name string) (runs []model.Run, err error) {
	err = s.Store.Exclusively(ctx, spidersTopic, func(tx *store.Store) (err error) {
		if runs, err = tx.Runs(ctx, store.RunQuery{Spider: name, Limit: 200}); len(runs) > 0 || err != nil {
			return err
		}
		return tx.DeleteSpider(ctx, name)
	})
	return runs, err
}

// endNow cancels a run, and takes it from a worker that is slow to wind it up.
func (s *Service) endNow(ctx context.Context, run *model.Run) error {
	if run.Status.Ended() {
		return nil
	}
	if _, err := s.Cancel(ctx, run.ID); err != nil && !errors.Is(err, model.ErrConflict) {
		return err
	}
	return s.steer(ctx, run.ID, func(_ *store.Store, run *model.Run) error {
		if !run.Status.Ended() {
			endCancelled(run, "Cancelled, because its spider is being deleted.")
		}
		return nil
	})
}

// DeleteRun removes a run that has ended, with its items and stored files.
func (s *Service) DeleteRun(ctx context.Context, id int64) error {
	run, err := s.Store.RunWithoutBatches(ctx, id)
	if err != nil {
		return err
	}
	if !run.Status.Ended() {
		return model.Refuse(model.ErrConflict, "run %d has not ended; cancel it first", id)
	}
	needed, err := s.neededRuns(ctx)
	if err != nil {
		return err
	}
	if reader, ok := needed[id]; ok {
		return model.Refuse(model.ErrConflict, "run %d is reading run %d; wait for it to end, or cancel it", reader, id)
	}
	return s.remove(context.WithoutCancel(ctx), id)
}

// neededRuns maps each run that an active one reads, as its baseline or for its failed pages, to that reader.
func (s *Service) neededRuns(ctx context.Context) (map[int64]int64, error) {
	active, err := s.Store.ActiveRuns(ctx, "")
	if err != nil {
		return nil, err
	}
	needed := map[int64]int64{}
	for _, run := range active {
		if run.Kind == model.KindRetry {
			needed[*run.ParentID] = run.ID
		}
		if run.StartedAt == nil {
			continue
		}
		full, err := s.Store.RunWithoutBatches(ctx, run.ID)
		if err != nil {
			return nil, err
		}
		if baseline := full.Report.Baseline; baseline != nil {
			needed[baseline.Run] = run.ID
		}
	}
	return needed, nil
}

// remove deletes the run's row last, so that it can be repeated after a crash.
func (s *Service) remove(ctx context.Context, id int64) error {
	return s.reserve.spend(func() error {
		if err := s.Store.Retire(ctx, id); err != nil {
			return err
		}
		if err := s.removeFiles(ctx, id); err != nil {
			return err
		}
		return s.Store.DeleteRun(ctx, id)
	})
}

func (s *Service) removeFiles(ctx context.Context, runID int64) error {
	return s.Own.Remove(ctx, storage.RunKey(runID))
}
