package jobs

import (
	"context"
	"os"
	"strings"

	"github.com/gofrs/flock"
)

const workerLock = "worker-"

// takeOver shows that this worker lives, and frees the runs of those that died in this data folder,
// so that a restarted server need not wait for their leases to lapse.
func (s *Service) takeOver(ctx context.Context) error {
	if err := os.MkdirAll(s.path(locksFolder), 0o700); err != nil {
		return err
	}
	locks, err := os.ReadDir(s.path(locksFolder))
	if err != nil {
		return err
	}
	for _, lock := range locks {
		path := s.path(locksFolder, lock.Name())
		name, isWorker := strings.CutPrefix(lock.Name(), workerLock)
		// After any failure here, such as a full disk, the leases still lapse by themselves.
		if dead, _ := abandoned(path); isWorker && dead && s.Store.ForgetWorker(ctx, name) == nil {
			_ = os.Remove(path)
		}
	}
	s.presence = flock.New(s.path(locksFolder, workerLock+s.worker.Name))
	return s.presence.Lock()
}

// abandoned reports whether no process holds a lock file. An absent file is an error.
func abandoned(path string) (bool, error) {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	return lock.TryRLock()
}

// unlock removes a lock's file too, since one that is left means that its holder died.
func unlock(lock *flock.Flock) {
	_ = os.Remove(lock.Path())
	_ = lock.Close()
}
