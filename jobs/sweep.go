package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

const waitingForWorker = "Waiting for a worker."

// sweep sees that each run that should be running has a job, and that each that waits says why.
// It keeps no state, so it mends whatever a crash, a restore or a move has left.
func (s *Service) sweep(ctx context.Context) error {
	active, err := s.Store.ActiveRuns(ctx, "")
	if err != nil {
		return err
	}
	slices.Reverse(active)
	var ready []*model.Run
	roomAgain := sync.OnceValue(s.reserve.roomAgain)
	for i := range active {
		switch run := &active[i]; {
		case run.Origin == model.FromCommandLine:
			err = errors.Join(err, s.noticeDeath(ctx, run))
		case run.Status == model.Paused || leased(run):
		case run.Control == model.ControlCancel:
			ready = append(ready, run)
		case run.Reason == model.ReasonDiskFull && !roomAgain():
		case run.Reason == model.ReasonOverlap && blocker(run, active) != nil:
			err = errors.Join(err, s.explain(ctx, run, run.Reason, waitingFor(blocker(run, active))))
		default:
			ready = append(ready, run)
		}
	}
	if len(ready) == 0 {
		return err
	}
	return errors.Join(err, s.offerAll(ctx, ready, active))
}

// leased reports whether a worker has shown lately that it is at work on the run.
func leased(run *model.Run) bool {
	return run.Status == model.Running && run.LeaseUntil != nil && run.LeaseUntil.After(time.Now())
}

func (s *Service) offerAll(ctx context.Context, ready []*model.Run, active []model.Run) error {
	open, taken, err := s.queue.offers(ctx, s.worker.StartedAt)
	if err != nil {
		return err
	}
	message, err := s.whyNoWorker(ctx, active)
	for _, run := range ready {
		switch {
		case !open[jobFor(run)]:
			err = errors.Join(err, s.offerAgain(ctx, run, taken[jobFor(run)]))
		case run.Control != model.ControlCancel && message != "":
			err = errors.Join(err, s.explain(ctx, run, "", message))
		}
	}
	return err
}

func (s *Service) offerAgain(ctx context.Context, run *model.Run, lost []int64) error {
	err := s.queue.reoffer(ctx, s.Store, run, lost)
	if store.DiskFull(err) {
		return s.awaitRoom(ctx, run.ID, run.LeaseToken)
	}
	if err == nil && run.Status == model.Running {
		s.log.Warn("a run lost its worker and will resume", "run", run.ID, "worker", run.Worker)
	}
	return err
}

// whyNoWorker is empty while a worker has room, so that a long queue is not rewritten each time that a run ends.
func (s *Service) whyNoWorker(ctx context.Context, active []model.Run) (string, error) {
	workers, err := s.Store.Workers(ctx)
	places, busy := 0, 0
	for _, worker := range workers {
		if worker.Alive {
			places += worker.MaxRuns
		}
	}
	for i := range active {
		if leased(&active[i]) && active[i].Origin != model.FromCommandLine {
			busy++
		}
	}
	switch {
	case places == 0:
		return "Waiting for a worker: none is running. Start one with trawl worker.", err
	case busy >= places:
		return fmt.Sprintf("Waiting for another run to end: --max-runs allows %d at once.", places), err
	}
	return "", err
}

// explain saves what a queued run waits for, unless the run has moved on since it was read.
func (s *Service) explain(ctx context.Context, seen *model.Run, reason, message string) error {
	if seen.Status != model.Queued || seen.Reason == reason && seen.Message == message {
		return nil
	}
	return s.Store.Steer(ctx, seen.ID, func(_ *store.Store, run *model.Run) error {
		if run.Status == model.Queued && run.LeaseToken == seen.LeaseToken && run.Control == seen.Control {
			run.Reason, run.Message = reason, message
		}
		return nil
	})
}

// overlaps reports whether two runs of a server do the same work.
func overlaps(a, b *model.Run) bool {
	return a.ID != b.ID && a.Spider == b.Spider && b.Origin != model.FromCommandLine &&
		(b.Kind == model.KindCrawl || b.Kind == model.KindFollowUp) && model.Text(a.Params) == model.Text(b.Params)
}

// blocker finds the run that one queued behind others waits for, or nil.
func blocker(run *model.Run, active []model.Run) *model.Run {
	for i := range active {
		if other := &active[i]; overlaps(run, other) && (other.ID < run.ID || other.Reason != model.ReasonOverlap) {
			return other
		}
	}
	return nil
}

func waitingFor(run *model.Run) string { return fmt.Sprintf("Waiting for run %d to end.", run.ID) }
