package web

import (
	"context"
	"fmt"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
	"trawl.example/trawl/templates"
	"trawl.example/trawl/templates/pages"
	"trawl.example/trawl/web/results"
	"trawl.example/trawl/web/site"
)

func (s *Server) runList(ctx context.Context, query site.Query) (site.View, error) {
	v := pages.Runs{Spider: query.Get("spider"), Status: query.Get("status"), Statuses: results.StatusWords()}
	statuses, err := results.ParseStatuses(v.Status)
	if err != nil {
		return site.View{}, err
	}
	runs, err := s.service.Store.Runs(ctx, store.RunQuery{Spider: v.Spider, Statuses: statuses, Before: query.Int("before"), Limit: pageRows + 1})
	if err != nil {
		return site.View{}, err
	}
	var more bool
	v.Runs, more = trim(runs, pageRows)
	v.Paging = pager{path: "/runs", cursor: "before", kept: []string{"spider", "status"}}.links(query, more, last(v.Runs).ID)
	v.Spiders, err = s.service.Store.SpiderNames(ctx)
	return site.View{Component: v.Page(), Live: true}, err
}

// order makes an action of something that the service does to a run. It leads to the run that results.
func order(do func(ctx context.Context, id int64) (*model.Run, error), message string) site.Action {
	return func(ctx context.Context, query site.Query) (string, string, error) {
		run, err := do(ctx, query.Int("id"))
		if err != nil {
			return templates.RunPath(query.Int("id")), "", err
		}
		return templates.RunPath(run.ID), message, nil
	}
}

func (s *Server) deleteRun(ctx context.Context, query site.Query) (string, string, error) {
	if err := s.service.DeleteRun(ctx, query.Int("id")); err != nil {
		return templates.RunPath(query.Int("id")), "", err
	}
	return "/runs", fmt.Sprintf("Run %d is deleted.", query.Int("id")), nil
}
