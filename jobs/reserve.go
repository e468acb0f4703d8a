package jobs

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

const (
	reserveBytes = 2 << 20
	// roomNeeded is what must be free before a run goes on, so that it gets further than one checkpoint.
	roomNeeded = 1 << 20
	probeEvery = 3 * time.Second
)

// reserve is a file that holds room on the data folder's disk. Deleting it lets Trawl
// record that the disk is full, and lets users cancel and delete runs to make room.
type reserve struct {
	path string

	mu     sync.Mutex
	probed time.Time
}

// keep puts the file back if it is missing and there is room.
func (r *reserve) keep() {
	if info, err := os.Stat(r.path); err != nil || info.Size() != reserveBytes {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.fill()
	}
}

// roomAgain reports whether a run may try again. It says so only now and then,
// because the disk that filled may be another one.
func (r *reserve) roomAgain() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.probed) < probeEvery {
		return false
	}
	r.probed = time.Now()
	return r.fill()
}

// fill tests for room by writing, which also sees quotas. The bytes are random, so that no file system packs them.
func (r *reserve) fill() bool {
	file, err := os.OpenFile(r.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return false
	}
	defer file.Close()
	held, err := file.Seek(0, io.SeekEnd)
	if err == nil {
		_, err = io.CopyN(file, rand.Reader, reserveBytes+roomNeeded-held)
	}
	if err = errors.Join(err, file.Sync()); err == nil {
		held = reserveBytes
	}
	return errors.Join(err, file.Truncate(held)) == nil
}

// spend does work, and does it again with the reserve's room if the disk is full.
func (r *reserve) spend(work func() error) error {
	err := work()
	if !store.DiskFull(err) {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if os.Remove(r.path) != nil {
		return err
	}
	return work()
}

// awaitRoom records that a full disk stopped a run, unless a worker has claimed it since the given lease.
func (s *Service) awaitRoom(ctx context.Context, runID, leaseToken int64) error {
	return s.steer(context.WithoutCancel(ctx), runID, func(_ *store.Store, run *model.Run) error {
		if run.Status == model.Queued || run.Status == model.Running && run.LeaseToken == leaseToken {
			run.AwaitRoom()
		}
		return nil
	})
}

// leftForRoom gives a command-line run that a full disk stopped, even if there is no room to record that.
func (s *Service) leftForRoom(ctx context.Context, lease store.Lease) (*model.Run, error) {
	_ = s.awaitRoom(ctx, lease.RunID, lease.Token) // unrecorded, it counts as interrupted, and resumes all the same
	run, err := s.Store.Run(context.WithoutCancel(ctx), lease.RunID)
	if err != nil {
		return nil, err
	}
	run.AwaitRoom()
	return run, nil
}

// steer is store.Steer that works on a full disk too.
func (s *Service) steer(ctx context.Context, runID int64, change func(tx *store.Store, run *model.Run) error) error {
	return s.reserve.spend(func() error { return s.Store.Steer(ctx, runID, change) })
}
