package web

import (
	"cmp"
	"context"
	"slices"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
	"trawl.example/trawl/templates/pages"
	"trawl.example/trawl/web/results"
	"trawl.example/trawl/web/site"
)

// The most rows in each list of the overview.
const (
	overviewRuns    = 10
	overviewFirings = 5
	overviewSpiders = 12
)

func (s *Server) overview(ctx context.Context, _ site.Query) (site.View, error) {
	var v pages.Overview
	newest, err := s.service.Store.Runs(ctx, store.RunQuery{Limit: 1})
	if err != nil {
		return site.View{}, err
	}
	v.Newcomer = len(newest) == 0
	if v.Active, err = s.activeRuns(ctx, overviewRuns+1); err != nil {
		return site.View{}, err
	}
	v.Active, v.MoreActive = trim(v.Active, overviewRuns)
	if v.Upcoming, err = s.service.Upcoming(ctx, overviewFirings); err != nil {
		return site.View{}, err
	}
	err = s.addSpiders(ctx, &v)
	return site.View{Component: v.Page(), Live: true}, err
}

// activeRuns lists up to limit runs that have not ended, those that are running first.
func (s *Server) activeRuns(ctx context.Context, limit int) ([]model.Run, error) {
	var active []model.Run
	for _, status := range results.Active {
		runs, err := s.service.Store.Runs(ctx, store.RunQuery{Statuses: []model.Status{status}, Limit: limit})
		if err != nil {
			return nil, err
		}
		active = append(active, runs...)
	}
	return active[:min(len(active), limit)], nil
}

// addSpiders finds the spiders in trouble, and lists those that ran last.
func (s *Server) addSpiders(ctx context.Context, v *pages.Overview) error {
	spiders, err := s.service.Store.FindSpiders(ctx, "", "", -1)
	if err != nil {
		return err
	}
	latest, err := s.service.Store.RecentResults(ctx, 1)
	if err != nil {
		return err
	}
	lastOf := func(spider model.Spider) model.RunResult { return last(latest[spider.Name]) }
	slices.SortStableFunc(spiders, func(a, b model.Spider) int {
		return cmp.Or(cmp.Compare(lastOf(b).ID, lastOf(a).ID), cmp.Compare(a.ID, b.ID))
	})
	for _, spider := range spiders {
		if result := lastOf(spider); result.Troubled() {
			v.Troubled = append(v.Troubled, result)
		}
	}
	v.Spiders, err = s.spiderRows(ctx, spiders[:min(len(spiders), overviewSpiders)])
	return err
}
