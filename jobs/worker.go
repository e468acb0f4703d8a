package jobs

import (
	"context"
	"errors"
	"os"
	"time"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// tick is how often the background loops look for work. Looking only reads.
const tick = 250 * time.Millisecond

// Start makes this process a worker: it takes runs, fires schedules, sends notifications
// and applies retention, until ctx ends or Close is called.
func (s *Service) Start(ctx context.Context) error {
	if err := os.MkdirAll(s.path(exportsFolder), 0o700); err != nil {
		return err
	}
	if err := errors.Join(s.checkKey(ctx), s.saveExamples(ctx)); err != nil {
		return err
	}
	if err := s.takeOver(ctx); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	if err := s.startQueue(ctx); err != nil {
		stop()
		unlock(s.presence)
		return err
	}
	s.stop = stop
	upSince := s.now()
	s.repeat(ctx, "show that the worker is alive", store.Heartbeat, s.heartbeat)
	s.repeat(ctx, "look after the waiting runs", 2*tick, s.sweep)
	s.repeat(ctx, "fire the schedules", tick, func(ctx context.Context) error { return s.fireSchedules(ctx, upSince) })
	s.repeat(ctx, "apply retention", pruneEvery, s.prune)
	s.loops.Go(func() { s.sendNotices(ctx, "") })
	return nil
}

func (s *Service) heartbeat(ctx context.Context) error {
	s.reserve.keep()
	return s.Store.SeeWorker(ctx, s.worker)
}

func (s *Service) stopWorking() {
	s.stop()
	s.queue.wait()
	s.loops.Wait()
	unlock(s.presence)
	ctx, cancel := context.WithTimeout(context.Background(), store.Heartbeat)
	defer cancel()
	if err := s.Store.ForgetWorker(ctx, s.worker.Name); err != nil {
		s.log.Warn("could not sign off", "error", err)
	}
}

func (s *Service) repeat(ctx context.Context, task string, period time.Duration, do func(context.Context) error) {
	s.loops.Go(func() { s.loop(ctx, task, period, do) })
}

// loop does a task now and after each period, until ctx ends. It logs a lasting fault once.
func (s *Service) loop(ctx context.Context, task string, period time.Duration, do func(context.Context) error) {
	for logged := ""; ctx.Err() == nil; model.Sleep(ctx, period) {
		switch err := do(ctx); {
		case err == nil || ctx.Err() != nil:
			logged = ""
		case err.Error() != logged:
			logged = err.Error()
			s.log.Error("could not "+task, "error", err)
		}
	}
}

// work is the queue's job. A job is only an offer: whoever claims the run first has it,
// so a spare job does no harm, and sweep replaces one that was lost.
func (s *Service) work(ctx context.Context, runID int64) {
	log := s.log.With("run", runID)
	lease, err := s.Store.Claim(ctx, runID, s.worker.Name)
	if errors.Is(err, model.ErrConflict) || err != nil && ctx.Err() != nil {
		return
	}
	var run *model.Run
	if err == nil {
		log.Info("run started")
		run, err = s.execute(ctx, lease)
	}
	switch {
	case store.DiskFull(err):
		log.Error("the disk is full", "error", errors.Join(err, s.awaitRoom(ctx, runID, lease.Token)))
	case err != nil:
		log.Error("run stopped", "error", err)
	default:
		log.Info("run "+string(run.Status), "spider", run.Spider, "reason", run.Reason, "pages", run.Pages, "items", run.Items, "errors", run.Errors)
	}
}

// execute works on a claimed run, and notes its batches for notification as they are delivered.
func (s *Service) execute(ctx context.Context, lease store.Lease) (*model.Run, error) {
	defer alongside(ctx, func(ctx context.Context) { s.watchBatches(ctx, lease.RunID) })()
	return s.Engine.Run(ctx, lease)
}

// alongside starts work, and gives the function that ends it and waits for it.
func alongside(ctx context.Context, work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		work(ctx)
	}()
	return func() {
		cancel()
		<-done
	}
}

// ended does, in the transaction that ends a run, all that must follow from it exactly once.
func (s *Service) ended(ctx context.Context, tx *store.Store, run *model.Run, followUp bool) error {
	if run.Kind == model.KindTest {
		return nil
	}
	if err := s.noteEnding(ctx, tx, run); err != nil {
		return err
	}
	switch {
	case followUp && run.Status != model.Cancelled:
		return s.launch(ctx, tx, followUpOf(run))
	case run.Status == model.Succeeded && run.Origin != model.FromCommandLine && run.Kind != model.KindRetry:
		return s.startFollowers(ctx, tx, run)
	}
	return nil
}

// Workers lists the processes that take runs, with what each is running.
func (s *Service) Workers(ctx context.Context) ([]model.Worker, error) {
	workers, err := s.Store.Workers(ctx)
	if err != nil {
		return nil, err
	}
	running, err := s.Store.Runs(ctx, store.RunQuery{Statuses: []model.Status{model.Running}})
	for i := range workers {
		workers[i].Runs = []model.Run{}
		for _, run := range running {
			if run.Worker == workers[i].Name {
				workers[i].Runs = append(workers[i].Runs, run)
			}
		}
	}
	return workers, err
}
