package web

import (
	"context"
	"errors"
	"slices"

	"trawl.example/trawl/exporter"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
	"trawl.example/trawl/templates"
	"trawl.example/trawl/templates/pages"
	"trawl.example/trawl/web/results"
	"trawl.example/trawl/web/site"
)

const (
	// recentBatches is how many of a feed's batches the run page lists.
	recentBatches = 4
	glimpseRows   = 3
	// previewSpan bounds the items that a preview reads, for a feed that accepts very few.
	previewSpan = 2000
)

// files loads the state of a run's feeds. Feeds that cannot be opened must not hide the rest of the page.
func (s *Server) files(ctx context.Context, run *model.Run) (pages.Files, error) {
	plan, err := s.plans.get(run.ID, func() (*exporter.Plan, error) {
		plan, _, err := s.service.Engine.Feeds(ctx, run)
		return plan, err
	})
	if err != nil {
		_, message := site.Explain(err)
		return pages.Files{Problem: message}, nil
	}
	stats, err := s.service.Store.FeedStats(ctx, run.ID)
	if err != nil {
		return pages.Files{}, err
	}
	totals, err := s.service.Store.BatchTotals(ctx, store.BatchQuery{RunID: run.ID})
	if err != nil {
		return pages.Files{}, err
	}
	var files pages.Files
	config := exporter.Config{Store: s.service.Store, Run: run, Own: s.service.Own}
	for _, feed := range plan.Feeds() {
		v := feedFiles(feed, stats, totals)
		if err := s.addBatches(ctx, &v, results.Feeds{Plan: plan, Config: config}); err != nil {
			return pages.Files{}, err
		}
		files.Feeds = append(files.Feeds, v)
	}
	return files, nil
}

func feedFiles(feed model.Feed, stats []model.FeedStats, totals []store.BatchTotal) pages.FeedFiles {
	v := pages.FeedFiles{Feed: feed, States: map[model.BatchState]int64{}}
	if i := slices.IndexFunc(stats, func(s model.FeedStats) bool { return s.Feed == feed.Name }); i >= 0 {
		v.Counts = stats[i].FeedCounts
	}
	for _, total := range totals {
		if total.Feed == feed.Name && total.State != model.BatchOpen {
			v.States[total.State], v.Closed, v.Bytes = total.Batches, v.Closed+total.Batches, v.Bytes+total.Bytes
		}
	}
	return v
}

func (s *Server) addBatches(ctx context.Context, v *pages.FeedFiles, feeds results.Feeds) error {
	batches, err := s.service.Store.Batches(ctx, store.BatchQuery{RunID: feeds.Config.Run.ID, Feed: v.Name, NewestFirst: true, Limit: recentBatches + 1})
	if err != nil {
		return err
	}
	if len(batches) > 0 && batches[0].State == model.BatchOpen {
		v.Open, batches = &batches[0], batches[1:]
		v.Glimpse, err = preview(ctx, feeds, *v.Open, glimpseRows)
	}
	v.Recent, _ = trim(batches, recentBatches)
	return err
}

func preview(ctx context.Context, feeds results.Feeds, batch model.Batch, rows int) ([]model.Object, error) {
	batch.ToIndex = min(batch.ToIndex, batch.FromIndex+previewSpan)
	return feeds.Preview(ctx, feeds.Config, batch, rows)
}

func (s *Server) batchList(ctx context.Context, query site.Query) (site.View, error) {
	run, err := s.run(ctx, query)
	if err != nil {
		return site.View{}, err
	}
	v := pages.Batches{Run: run, Feed: query.Get("feed"), State: model.BatchState(query.Get("state"))}
	batches, err := s.service.Store.Batches(ctx, store.BatchQuery{
		RunID: run.ID, Feed: v.Feed, State: v.State, Before: query.Int("before"), NewestFirst: true, Limit: pageRows + 1,
	})
	var more bool
	v.Batches, more = trim(batches, pageRows)
	v.Paging = pager{path: templates.RunPath(run.ID, "batches"), cursor: "before", kept: []string{"feed", "state"}}.links(query, more, last(v.Batches).ID)
	return site.View{Component: v.Page(), Live: !run.Status.Ended()}, err
}

func (s *Server) batchPage(ctx context.Context, query site.Query) (site.View, error) {
	batch, err := s.service.Store.Batch(ctx, query.Int("id"))
	if err != nil {
		return site.View{}, err
	}
	feeds, err := results.FeedsOf(ctx, s.service, batch.RunID)
	if err != nil {
		return site.View{}, err
	}
	rows, err := preview(ctx, feeds, *batch, itemRows)
	if errors.Is(err, model.ErrNotFound) || errors.Is(err, model.ErrConflict) {
		// Retention may have taken the items and left the file.
		err = nil
	}
	return site.View{Component: pages.Batch(feeds.Config.Run, *batch, rows), Live: !feeds.Config.Run.Status.Ended()}, err
}

func (s *Server) redeliver(ctx context.Context, query site.Query) (string, string, error) {
	batch, err := s.service.Store.Batch(ctx, query.Int("id"))
	if err != nil {
		return "/runs", "", err
	}
	return templates.RunPath(batch.RunID), batch.Filename + " is delivered.", s.service.Redeliver(ctx, batch.ID)
}

func (s *Server) redeliverAll(ctx context.Context, query site.Query) (string, string, error) {
	sent, err := results.RedeliverAll(ctx, s.service, query.Int("id"), query.Get("feed"), model.BatchState(query.Get("state")))
	return templates.RunPath(query.Int("id")), "Delivered " + templates.Count(sent, "batch") + ".", err
}
