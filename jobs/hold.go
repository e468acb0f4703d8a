package jobs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// lockWait outlasts a server's glance at a lock, and the exit of a process that was just killed.
const lockWait = 500 * time.Millisecond

// heldRun is a command-line run that this process has claimed. Its file lock ends with
// the process, however that dies, so others need not wait for the lease to lapse.
type heldRun struct {
	run   *model.Run
	lease store.Lease
	lock  *flock.Flock
}

func (s *Service) lockPath(runID int64) string {
	return s.path(locksFolder, fmt.Sprintf("run-%d", runID))
}

// hold claims a command-line run. It gives model.ErrConflict while another process has it.
func (s *Service) hold(ctx context.Context, db *store.Store, runID int64) (*heldRun, error) {
	if err := os.MkdirAll(s.path(locksFolder), 0o700); err != nil {
		return nil, err
	}
	_, err := os.Stat(s.lockPath(runID))
	ranHere := err == nil
	held := &heldRun{lock: flock.New(s.lockPath(runID))}
	waiting, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	if _, err := held.lock.TryLockContext(waiting, lockWait/50); errors.Is(err, context.DeadlineExceeded) {
		return nil, model.Refuse(model.ErrConflict, "run %d is going in another process", runID)
	} else if err != nil {
		return nil, err
	}
	if err := db.Transact(ctx, func(tx *store.Store) error { return s.claimHere(ctx, tx, held, runID, ranHere) }); err != nil {
		if ranHere && !errors.Is(err, model.ErrConflict) {
			// The next try needs the file too, to know that the run died here.
			_ = held.lock.Close()
		} else {
			unlock(held.lock)
		}
		return nil, err
	}
	return held, nil
}

func (s *Service) claimHere(ctx context.Context, tx *store.Store, held *heldRun, runID int64, ranHere bool) error {
	err := tx.Steer(ctx, runID, func(_ *store.Store, run *model.Run) error {
		// Without its lock file, a run with a lease is going on another machine.
		if !run.Status.Ended() && (ranHere || !leased(run)) {
			interrupt(run)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if held.lease, err = tx.Claim(ctx, runID, s.worker.Name); err != nil {
		return err
	}
	held.run, err = tx.RunWithoutBatches(ctx, runID)
	return err
}

func interrupt(run *model.Run) {
	run.Status, run.Reason = model.Queued, model.ReasonInterrupted
	run.Message = "Interrupted. Continue it with trawl run FILE --resume."
	if run.Control == model.ControlPause {
		run.Control = ""
	}
}

// alive reports whether a process is at work on a command-line run.
func (s *Service) alive(run *model.Run) bool {
	if run.Status != model.Running {
		return false
	}
	free, err := abandoned(s.lockPath(run.ID))
	if err != nil {
		return leased(run)
	}
	return !free
}

// noticeDeath shows a command-line run whose process has died as interrupted. A server never adopts one.
func (s *Service) noticeDeath(ctx context.Context, seen *model.Run) error {
	if s.alive(seen) || seen.Status != model.Running && seen.Control != model.ControlCancel {
		return nil
	}
	return s.steer(ctx, seen.ID, func(tx *store.Store, run *model.Run) error {
		switch {
		case s.alive(run):
		case run.Control == model.ControlCancel:
			return s.cancel(ctx, tx, run)
		case run.Status == model.Running:
			interrupt(run)
		}
		return nil
	})
}
