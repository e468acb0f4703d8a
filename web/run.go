package web

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition"
	"trawl.example/trawl/templates"
	"trawl.example/trawl/templates/pages"
	"trawl.example/trawl/web/results"
	"trawl.example/trawl/web/site"
)

// chartSamples is about how many points the rate chart has.
const chartSamples = 120

func (s *Server) run(ctx context.Context, query site.Query) (*model.Run, error) {
	return s.service.Store.RunWithoutBatches(ctx, query.Int("id"))
}

func (s *Server) runPage(ctx context.Context, query site.Query) (site.View, error) {
	run, err := s.run(ctx, query)
	if err != nil {
		return site.View{}, err
	}
	v := pages.Run{Run: run, Tab: cmp.Or(query.Get("tab"), "items")}
	if v.Saved, err = s.service.Store.HasSpider(ctx, run.Spider); err != nil {
		return site.View{}, err
	}
	if v.Samples, err = s.service.Store.Samples(ctx, run.ID, chartSamples); err != nil {
		return site.View{}, err
	}
	if v.Files, err = s.files(ctx, run); err != nil {
		return site.View{}, err
	}
	v.Panel, err = s.panel(ctx, v.Tab, run, query)
	return site.View{Component: v.Page(), Live: !run.Status.Ended() || v.Files.Delivering()}, err
}

// expiringTabs show a part of a run that retention may remove.
var expiringTabs = map[string]struct {
	part model.RunPart
	what string
}{
	"items":   {model.PartItems, "items"},
	"changes": {model.PartItems, "changes"},
	"log":     {model.PartLogs, "log lines"},
}

func (s *Server) panel(ctx context.Context, tab string, run *model.Run, query site.Query) (templ.Component, error) {
	// A search may read the whole run, which is too much to repeat with every update.
	searching := query.Get("q")+query.Get("type")+query.Get("field")+query.Get("outcome") != ""
	if query.Streaming && (searching || tab == "definition") {
		return nil, nil
	}
	if shown, ok := expiringTabs[tab]; ok {
		expired, err := s.service.Store.Expired(ctx, run.ID)
		if err != nil || slices.Contains(expired, shown.part) {
			return pages.Removed(shown.what), err
		}
	}
	switch tab {
	case "items":
		return s.itemsPanel(ctx, run, query)
	case "validation":
		return pages.Validation(run), nil
	case "changes":
		return s.changesPanel(ctx, run, query)
	case "requests":
		return s.requestsPanel(ctx, run, query)
	case "log":
		return s.logPanel(ctx, run, query)
	case "definition":
		return templates.Source(definition.For(query.Caller.Role, run.Definition)), nil
	}
	return nil, model.Refuse(model.ErrNotFound, "a run has no tab %q", tab)
}

func (s *Server) itemPage(ctx context.Context, query site.Query) (site.View, error) {
	run, err := s.run(ctx, query)
	if err != nil {
		return site.View{}, err
	}
	record, err := results.Item(ctx, s.service.Store, run.ID, query.Int("number")-1)
	return site.View{Component: pages.Item(run, record)}, err
}

func (s *Server) downloadReport(c echo.Context) error {
	run, err := s.run(c.Request().Context(), site.QueryOf(c))
	if err != nil {
		return err
	}
	results.Attach(c.Response().Header(), fmt.Sprintf("%s-%d-report.json", run.Spider, run.ID))
	return c.JSONPretty(http.StatusOK, run.Report, "  ")
}
