package web

import (
	"context"

	"github.com/a-h/templ"

	"trawl.example/trawl/jobs/pipeline"
	"trawl.example/trawl/model"
	"trawl.example/trawl/templates"
	"trawl.example/trawl/templates/pages"
	"trawl.example/trawl/web/results"
	"trawl.example/trawl/web/site"
)

const (
	itemRows = 25
	logRows  = 100
)

func tabPager(run *model.Run, cursor string, kept ...string) pager {
	return pager{path: templates.RunPath(run.ID), cursor: cursor, kept: append(kept, "tab"), anchor: "#details"}
}

func (s *Server) itemsPanel(ctx context.Context, run *model.Run, query site.Query) (templ.Component, error) {
	v := pages.Items{Run: run, From: query.Int("from"), Filter: model.ItemFilter{
		Text: query.Get("q"), Type: query.Get("type"), Field: query.Get("field"), Is: query.Get("is"), Value: query.Get("value"),
	}}
	found, err := results.Items(ctx, s.service.Store, run.ID, v.Filter, v.From, itemRows)
	v.ItemTable, v.Next = pages.ItemTable{RunID: run.ID, Records: found.Rows, Columns: query.Values["column"]}, found.Next
	v.Paging = tabPager(run, "from", "q", "type", "field", "is", "value", "column").links(query, found.More, found.Next)
	return v.Panel(), err
}

func (s *Server) requestsPanel(ctx context.Context, run *model.Run, query site.Query) (templ.Component, error) {
	v := pages.Requests{Run: run, From: query.Int("from"), Search: query.Get("q"), Outcome: model.Outcome(query.Get("outcome"))}
	found, err := results.Visits(ctx, s.service.Store, run.ID, v.Outcome, v.Search, v.From, pageRows)
	v.Visits, v.Next = found.Rows, found.Next
	v.Paging = tabPager(run, "from", "q", "outcome").links(query, found.More, found.Next)
	return v.Panel(), err
}

func (s *Server) changesPanel(ctx context.Context, run *model.Run, query site.Query) (templ.Component, error) {
	v := pages.Changes{Run: run, Kind: model.ChangeKind(query.Get("kind"))}
	if !run.Report.Changes.Any() {
		return v.Panel(), nil
	}
	changes, err := pipeline.Changes(ctx, s.service.Store, run, pipeline.ChangeQuery{Kind: v.Kind, After: query.Get("after"), Limit: itemRows + 1})
	var more bool
	v.Changes, more = trim(changes, itemRows)
	v.Paging = tabPager(run, "after", "kind").links(query, more, last(v.Changes).Cursor)
	return v.Panel(), err
}

func (s *Server) logPanel(ctx context.Context, run *model.Run, query site.Query) (templ.Component, error) {
	v := pages.Log{RunID: run.ID, OnlyProblems: query.Get("only") == "problems"}
	lines, err := s.service.Store.LogBefore(ctx, run.ID, query.Int("before"), v.OnlyProblems, logRows+1)
	var more bool
	v.Lines, more = trim(lines, logRows)
	v.Paging = tabPager(run, "before", "only").links(query, more, last(v.Lines).ID)
	return v.Panel(), err
}
