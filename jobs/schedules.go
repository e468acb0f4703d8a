package jobs

import (
	"context"
	"fmt"
	"slices"
	"time"

	"trawl.example/trawl/jobs/schedule"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// mostWaiting bounds the runs that pile up behind one that is slower than its schedule.
const mostWaiting = 10

// Upcoming lists the next firing of each schedule, soonest first.
func (s *Service) Upcoming(ctx context.Context, limit int) ([]model.Firing, error) {
	timers, err := s.Store.NextTimers(ctx, limit)
	firings := make([]model.Firing, len(timers))
	for i, timer := range timers {
		timer.Schedule.Params = model.WithoutPasswords(timer.Schedule.Params)
		firings[i] = model.Firing{Spider: timer.Spider, At: *timer.FireAt, Schedule: timer.Schedule}
	}
	return firings, err
}

// fireSchedules starts the runs that are due. A timer moves on in the transaction that queues
// its run, so neither a crash nor a second server can lose or double a firing.
func (s *Service) fireSchedules(ctx context.Context, upSince time.Time) error {
	for {
		now := s.now()
		if timer, err := s.Store.DueTimer(ctx, now); timer == nil {
			return err
		}
		err := s.Store.Exclusively(ctx, spidersTopic, func(tx *store.Store) error {
			timer, err := tx.DueTimer(ctx, now)
			if timer == nil {
				return err
			}
			due := *timer.DueAt
			fire := schedule.Advance(timer, upSince, now)
			if err := tx.MoveTimer(ctx, timer); err != nil {
				return err
			}
			if !fire {
				s.log.Warn("a schedule was missed, and does not catch up", "spider", timer.Spider, "due", due)
				return nil
			}
			return s.fire(ctx, tx, timer, &model.Run{Origin: model.FromSchedule})
		})
		if err != nil {
			return err
		}
	}
}

func (s *Service) startFollowers(ctx context.Context, tx *store.Store, leader *model.Run) error {
	followers, err := tx.Followers(ctx, leader.Spider)
	for i := 0; err == nil && i < len(followers); i++ {
		err = s.fire(ctx, tx, &followers[i], &model.Run{Origin: model.FromRun, ParentID: &leader.ID})
	}
	return err
}

// fire queues a timer's run, or not, as its overlap policy says.
func (s *Service) fire(ctx context.Context, tx *store.Store, timer *model.Timer, run *model.Run) error {
	spider, err := tx.Spider(ctx, timer.Spider)
	if err != nil {
		return err
	}
	if err := prepare(run, []byte(spider.Source), timer.Schedule.Params); err != nil {
		// One spider's fault must not hold up the schedules of all the others.
		s.log.Error("a schedule could not start its spider", "spider", spider.Name, "error", err)
		return nil
	}
	active, err := tx.ActiveRuns(ctx, spider.Name)
	if err != nil {
		return err
	}
	active = slices.DeleteFunc(active, func(other model.Run) bool { return !overlaps(run, &other) })
	switch policy := timer.Schedule.Overlap; {
	case len(active) == 0:
		return s.launch(ctx, tx, run)
	case policy == schedule.Replace:
		if err := s.cancelAll(ctx, tx, active); err != nil {
			return err
		}
	case policy != schedule.Queue || len(active) > mostWaiting:
		oldest := active[len(active)-1].ID
		s.log.Warn("a schedule was skipped, because its spider is still running", "spider", spider.Name, "run", oldest)
		return tx.Warn(ctx, oldest, "A scheduled run was skipped, because this one had not ended.")
	}
	run.Reason, run.Message = model.ReasonOverlap, waitingFor(&active[len(active)-1])
	return s.launch(ctx, tx, run)
}

func (s *Service) cancelAll(ctx context.Context, tx *store.Store, runs []model.Run) error {
	for _, run := range runs {
		err := tx.Steer(ctx, run.ID, func(tx *store.Store, run *model.Run) error {
			if run.Status.Ended() {
				return nil
			}
			if err := tx.Warn(ctx, run.ID, "Cancelled by its schedule, to make way for a newer run."); err != nil {
				return err
			}
			return s.cancel(ctx, tx, run)
		})
		if err != nil {
			return fmt.Errorf("replace run %d: %w", run.ID, err)
		}
	}
	return nil
}
