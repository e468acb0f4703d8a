package jobs

import (
	"context"
	"errors"
	"slices"

	"trawl.example/trawl/jobs/crawl"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition"
	"trawl.example/trawl/model/store"
)

// Launch asks for a run.
type Launch struct {
	Spider string
	// Source, in place of Spider, is a definition that need not be saved. It gives a test run.
	Source []byte
	Params model.Object
	// Test reads ten pages and delivers nothing.
	Test bool
	// Offline reads only the cache.
	Offline bool
}

// StartRun queues a run, which begins as soon as a worker has room.
func (s *Service) StartRun(ctx context.Context, launch Launch) (*model.Run, error) {
	run := &model.Run{Origin: model.FromUser, Options: model.RunOptions{Offline: launch.Offline}}
	if launch.Test || launch.Source != nil {
		run.Kind = model.KindTest
	}
	if launch.Source == nil {
		spider, err := s.Store.Spider(ctx, launch.Spider)
		if err != nil {
			return nil, err
		}
		launch.Source = []byte(spider.Source)
	}
	return s.start(ctx, run, launch.Source, launch.Params)
}

// RunAgain starts a run like an earlier one, with its params and the spider as it now stands.
func (s *Service) RunAgain(ctx context.Context, id int64) (*model.Run, error) {
	earlier, err := s.Store.RunWithoutBatches(ctx, id)
	if err != nil {
		return nil, err
	}
	run := &model.Run{Origin: model.FromUser, Options: model.RunOptions{Offline: earlier.Options.Offline}}
	if earlier.Kind == model.KindTest {
		run.Kind = model.KindTest
		return s.start(ctx, run, []byte(earlier.Definition), earlier.Params)
	}
	return s.startLike(ctx, run, earlier)
}

// RetryFailed starts a run that fetches only the pages that an ended run lost.
func (s *Service) RetryFailed(ctx context.Context, id int64) (*model.Run, error) {
	earlier, err := s.Store.RunWithoutBatches(ctx, id)
	if err != nil {
		return nil, err
	}
	switch failed, err := s.Store.FailedRequests(ctx, id, 0, 1); {
	case err != nil:
		return nil, err
	case !earlier.Status.Ended():
		return nil, model.Refuse(model.ErrConflict, "run %d has not ended yet", id)
	case earlier.Kind == model.KindTest:
		return nil, model.Refuse(model.ErrConflict, "run %d was a test; run it again instead", id)
	case len(failed) == 0:
		return nil, model.Refuse(model.ErrConflict, "run %d has no failed pages", id)
	}
	return s.startLike(ctx, &model.Run{Origin: model.FromUser, Kind: model.KindRetry, ParentID: &id}, earlier)
}

// startLike starts the saved spider of an earlier run, with those of its params that the spider still has.
func (s *Service) startLike(ctx context.Context, run, earlier *model.Run) (*model.Run, error) {
	spider, err := s.Store.Spider(ctx, earlier.Spider)
	if errors.Is(err, model.ErrNotFound) {
		return nil, model.Refuse(model.ErrConflict, "no spider named %q is saved here; import its definition first", earlier.Spider)
	} else if err != nil {
		return nil, err
	}
	def, _ := definition.Parse([]byte(spider.Source))
	params := slices.DeleteFunc(slices.Clone(earlier.Params), func(param model.Member) bool {
		return !slices.Contains(def.Params.Names(), param.Name)
	})
	return s.start(ctx, run, []byte(spider.Source), params)
}

func (s *Service) start(ctx context.Context, run *model.Run, source []byte, params model.Object) (*model.Run, error) {
	if err := prepareChecked(run, source, params); err != nil {
		return nil, err
	}
	return run, s.Store.Transact(ctx, func(tx *store.Store) error { return s.launch(ctx, tx, run) })
}

// prepare gives a new run its definition and params.
func prepare(run *model.Run, source []byte, params model.Object) (err error) {
	def, _ := definition.Parse(source)
	run.Spider = def.Name
	if run.Definition, err = definition.Text(source); err != nil {
		return err
	}
	run.Params, err = model.ResolveParams(def.Params, params)
	return err
}

// prepareChecked also refuses a run that could only fail, while someone is there to be told.
func prepareChecked(run *model.Run, source []byte, params model.Object) error {
	if err := prepare(run, source, params); err != nil {
		// A fault in the definition may be what hides a param.
		if _, faults := crawl.Check(source); faults != nil {
			return faults
		}
		return err
	}
	return crawl.CheckRun(run)
}

// launch saves a run and its job in one transaction. A run that waits for another gets its job from sweep.
func (s *Service) launch(ctx context.Context, tx *store.Store, run *model.Run) error {
	if run.Origin == model.FromCommandLine {
		interrupt(run)
	}
	if run.Reason != "" {
		return tx.CreateRun(ctx, run)
	}
	run.Message = waitingForWorker
	if err := tx.CreateRun(ctx, run); err != nil {
		return err
	}
	return s.queue.offer(ctx, tx, run)
}

// followUpOf makes the run that reads on in the frontier after the given one.
func followUpOf(parent *model.Run) *model.Run {
	run := &model.Run{
		Spider: parent.Spider, Kind: model.KindFollowUp, Origin: model.FromRun, ParentID: &parent.ID,
		Definition: parent.Definition, Params: parent.Params, Options: parent.Options,
	}
	if parent.Origin == model.FromCommandLine {
		run.Origin, run.Options.Feeds = parent.Origin, feedsOfTheirOwn(parent.Options.Feeds)
	}
	return run
}
