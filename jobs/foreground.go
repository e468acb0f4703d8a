package jobs

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"trawl.example/trawl/exporter/storage"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition"
	"trawl.example/trawl/model/store"
)

// lingerTime is how long trawl run waits to try a notification again. The spider's next run takes it from there.
const lingerTime = 4 * time.Second

// Foreground asks for a run in this process, as trawl run makes.
type Foreground struct {
	Source  []byte
	Params  model.Object
	Options model.RunOptions
	// Resume continues the spider's newest interrupted run, with the definition and options that it began with.
	Resume bool
	// Watch is called as each run begins, and what it returns when that run stops. The run is nil after an error.
	Watch func(run *model.Run) (stopped func(run *model.Run))
}

// RunHere works on a run and then on its frontier follow-ups. When ctx ends, the run is left to be resumed.
func (s *Service) RunHere(ctx context.Context, order Foreground) error {
	held, err := s.begin(ctx, order)
	if err != nil {
		return err
	}
	if spider := held.run.Spider; len(rulesOf(held.run)) > 0 {
		defer s.sendLastNotices(ctx, spider)
		defer alongside(ctx, func(ctx context.Context) { s.sendNotices(ctx, spider) })()
	}
	for held != nil && err == nil {
		stopped := order.Watch(held.run)
		var run *model.Run
		run, err = s.execute(ctx, held.lease)
		if err == nil {
			unlock(held.lock)
		} else {
			// The file stays, as the sign that the run died here and can be resumed at once.
			_ = held.lock.Close()
		}
		if store.DiskFull(err) {
			run, err = s.leftForRoom(ctx, held.lease)
		}
		stopped(run)
		if err != nil || ctx.Err() != nil || !run.Status.Ended() {
			break
		}
		held, err = s.takeInterrupted(ctx, run.Spider, func(next *model.Run) bool { return next.ParentID != nil && *next.ParentID == run.ID })
	}
	return err
}

func (s *Service) begin(ctx context.Context, order Foreground) (held *heldRun, err error) {
	if order.Resume {
		return s.resumeHere(ctx, order.Source)
	}
	run := &model.Run{Origin: model.FromCommandLine, Options: order.Options}
	if err := prepareChecked(run, order.Source, order.Params); err != nil {
		return nil, err
	}
	// In one transaction, so that no other process sees the run before it is held.
	err = s.Store.Transact(ctx, func(tx *store.Store) error {
		if err := s.launch(ctx, tx, run); err != nil {
			return err
		}
		held, err = s.hold(ctx, tx, run.ID)
		return err
	})
	if err != nil && held != nil {
		unlock(held.lock)
	}
	return held, err
}

func (s *Service) resumeHere(ctx context.Context, source []byte) (*heldRun, error) {
	def, problems := definition.Parse(source)
	if def.Name == "" {
		return nil, problems
	}
	held, err := s.takeInterrupted(ctx, def.Name, func(*model.Run) bool { return true })
	if held != nil || err != nil {
		return held, err
	}
	last, err := s.Store.Runs(ctx, store.RunQuery{Spider: def.Name, Origin: model.FromCommandLine, Limit: 1})
	switch {
	case err != nil:
		return nil, err
	case len(last) == 0:
		return nil, model.Refuse(model.ErrNotFound, "nothing to resume: %s has no run in %s", def.Name, s.settings.Folder)
	case last[0].Status.Ended():
		return nil, model.Refuse(model.ErrNotFound, "nothing to resume: run %d of %s has ended as %s", last[0].ID, def.Name, last[0].Status)
	}
	return nil, model.Refuse(model.ErrNotFound, "nothing to resume: run %d of %s is still going in another process", last[0].ID, def.Name)
}

// takeInterrupted holds the newest fitting command-line run of a spider that no process has. It gives nil if there is none.
func (s *Service) takeInterrupted(ctx context.Context, spider string, fits func(*model.Run) bool) (*heldRun, error) {
	active, err := s.Store.ActiveRuns(ctx, spider)
	for i := range active {
		if run := &active[i]; run.Origin == model.FromCommandLine && fits(run) {
			if held, err := s.hold(ctx, s.Store, run.ID); !errors.Is(err, model.ErrConflict) {
				return held, err
			}
		}
	}
	return nil, err
}

// sendLastNotices sends what is due before the process exits.
func (s *Service) sendLastNotices(ctx context.Context, spider string) {
	for deadline := s.now().Add(lingerTime); ctx.Err() == nil; model.Sleep(ctx, tick/5) {
		var senders errgroup.Group
		senders.SetLimit(sendersAtOnce)
		if err := errors.Join(s.sendDue(ctx, &senders, spider), senders.Wait()); err != nil {
			s.log.Error("could not send notifications", "error", err)
			return
		}
		if soon, _ := s.Store.DueNotices(ctx, spider, deadline, 1); len(soon) == 0 {
			return
		}
	}
}

var extensions = regexp.MustCompile(`([^/])((?:\.\w+)*)$`)

// feedsOfTheirOwn puts the run's ID in the name of each -o and -O file, so that
// a follow-up neither clashes with the file of the run before it nor replaces it.
func feedsOfTheirOwn(feeds []model.CommandLineFeed) []model.CommandLineFeed {
	feeds = slices.Clone(feeds)
	for i, feed := range feeds {
		if storage.IsStream(feed.URI) || strings.Contains(feed.URI, "%(run)") {
			continue
		}
		name, query, hasQuery := strings.Cut(feed.URI, "?")
		if feeds[i].URI = extensions.ReplaceAllString(name, "$1-%(run)s$2"); hasQuery {
			feeds[i].URI += "?" + query
		}
	}
	return feeds
}
