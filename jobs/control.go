package jobs

import (
	"context"
	"time"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// obeyTime is how long Pause and Cancel wait for the worker, so that their answer shows the result.
const obeyTime = 2 * time.Second

// Pause stops a run at a checkpoint, from which Resume continues it.
func (s *Service) Pause(ctx context.Context, id int64) (*model.Run, error) {
	return s.order(ctx, id, func(_ *store.Store, run *model.Run) error {
		switch {
		case run.Status.Ended() || run.Control == model.ControlCancel:
			return tooLate(run, "paused")
		case run.Status == model.Running:
			run.Control = model.ControlPause
		case run.Status == model.Queued:
			run.Status, run.Reason, run.Message, run.Control = model.Paused, model.ReasonPaused, "Paused while it was waiting.", ""
		}
		return nil
	})
}

// Resume queues a paused run again.
func (s *Service) Resume(ctx context.Context, id int64) (*model.Run, error) {
	if _, err := s.settled(ctx, id); err != nil {
		return nil, err
	}
	return s.order(ctx, id, func(tx *store.Store, run *model.Run) error {
		switch {
		case run.Status.Ended() || run.Control == model.ControlCancel:
			return tooLate(run, "resumed")
		case run.Origin == model.FromCommandLine && run.Status != model.Running:
			return model.Refuse(model.ErrConflict, "run %d was started on the command line; continue it there with trawl run FILE --resume", id)
		case run.Control == model.ControlPause && leased(run):
			return model.Refuse(model.ErrConflict, "run %d is still pausing; try again in a moment", id)
		case run.Status != model.Paused:
			run.Control = ""
			return nil
		}
		run.Status, run.Reason, run.Message = model.Queued, "", waitingForWorker
		return s.queue.offer(ctx, tx, run)
	})
}

// Cancel ends a run, whatever its state and whichever process has it.
func (s *Service) Cancel(ctx context.Context, id int64) (*model.Run, error) {
	cancel := func(tx *store.Store, run *model.Run) error { return s.cancel(ctx, tx, run) }
	run, err := s.order(ctx, id, cancel)
	if err == nil && run.Status == model.Paused {
		// The worker was already obeying a pause, and cleared the order with it.
		return s.order(ctx, id, cancel)
	}
	return run, err
}

// cancel is a change for store.Steer. A run that has crawled needs a worker to close its batches.
func (s *Service) cancel(ctx context.Context, tx *store.Store, run *model.Run) error {
	switch {
	case run.Status == model.Cancelled:
	case run.Status.Ended():
		return tooLate(run, "cancelled")
	case run.StartedAt == nil:
		endCancelled(run, "Cancelled before it started.")
	case run.Origin == model.FromCommandLine && !s.alive(run):
		endCancelled(run, "Cancelled after it was interrupted. Its open batches were not delivered.")
	case run.Status == model.Running:
		run.Control = model.ControlCancel
	default:
		run.Status, run.Reason, run.Message, run.Control = model.Queued, "", "Closing its batches, to end as cancelled.", model.ControlCancel
		return s.queue.offer(ctx, tx, run)
	}
	return nil
}

func endCancelled(run *model.Run, message string) {
	run.Status, run.Reason, run.Message, run.Incomplete = model.Cancelled, model.ReasonCancelled, message, "It was cancelled."
}

func tooLate(run *model.Run, done string) error {
	if !run.Status.Ended() {
		return model.Refuse(model.ErrConflict, "run %d is being cancelled, so it cannot be %s", run.ID, done)
	}
	return model.Refuse(model.ErrConflict, "run %d has ended as %s, so it cannot be %s", run.ID, run.Status, done)
}

func (s *Service) order(ctx context.Context, id int64, change func(tx *store.Store, run *model.Run) error) (*model.Run, error) {
	if err := s.steer(ctx, id, change); err != nil {
		return nil, err
	}
	return s.settled(ctx, id)
}

// settled loads a run once it has no order left to obey, or after obeyTime.
func (s *Service) settled(ctx context.Context, id int64) (*model.Run, error) {
	for deadline := time.Now().Add(obeyTime); time.Now().Before(deadline); model.Sleep(ctx, 25*time.Millisecond) {
		if run, err := s.Store.RunWithoutBatches(ctx, id); err != nil || run.Control == "" {
			break
		}
	}
	return s.Store.Run(ctx, id)
}

// Accept makes a run that was incomplete only for having so few items the baseline for the next.
func (s *Service) Accept(ctx context.Context, id int64) (*model.Run, error) {
	if err := s.Store.AcceptRun(ctx, id); err != nil {
		return nil, err
	}
	return s.Store.Run(ctx, id)
}

// Redeliver sends a held or failed batch to its target now.
func (s *Service) Redeliver(ctx context.Context, batchID int64) error {
	batch, err := s.Store.Batch(ctx, batchID)
	if err != nil {
		return err
	}
	run, err := s.Store.RunWithoutBatches(ctx, batch.RunID)
	if err != nil {
		return err
	}
	if run.Origin == model.FromCommandLine {
		// Its targets are outside what a server may write to.
		return model.Refuse(model.ErrConflict, "run %d was started on the command line, so the server cannot deliver its batches; download this one instead", run.ID)
	}
	plan, config, err := s.Engine.Feeds(ctx, run)
	if err != nil {
		return err
	}
	if err := plan.Redeliver(ctx, config, *batch); err != nil {
		return err
	}
	return s.noteBatches(ctx, s.Store, run.ID, rulesOf(run))
}
