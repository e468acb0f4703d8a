package web

import (
	"context"
	"fmt"
	"net/http"

	"github.com/labstack/echo/v4"

	"trawl.example/trawl/jobs"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition"
	"trawl.example/trawl/templates"
	"trawl.example/trawl/templates/pages"
	"trawl.example/trawl/web/results"
	"trawl.example/trawl/web/site"
)

func (s *Server) startRun(ctx context.Context, query site.Query) (string, string, error) {
	top, err := s.spiderTop(ctx, query)
	if err != nil {
		return "/spiders", "", err
	}
	launch := jobs.Launch{Spider: top.Name, Test: query.Get("mode") == "test", Offline: query.Get("mode") == "offline"}
	for _, param := range top.Definition.Params {
		// A param left as it was keeps its type, which its text may not show.
		if field := "param." + param.Name; query.Has(field) && query.Lines(field) != model.Text(param.Value) {
			launch.Params = launch.Params.With(param.Name, query.Lines(field))
		}
	}
	run, err := s.service.StartRun(ctx, launch)
	if err != nil {
		return templates.SpiderPath(top.Name), "", err
	}
	return templates.RunPath(run.ID), "", nil
}

func (s *Server) spiderHistory(ctx context.Context, query site.Query) (site.View, error) {
	top, err := s.spiderTop(ctx, query)
	if err != nil {
		return site.View{}, err
	}
	v, number := pages.History{SpiderTop: top}, top.Version
	if query.Has("version") {
		number = query.Int("version")
	}
	if v.Chosen, err = s.service.Store.SpiderVersion(ctx, top.ID, number); err != nil {
		return site.View{}, err
	}
	if number > 1 {
		if v.Before, err = s.service.Store.SpiderVersion(ctx, top.ID, number-1); err != nil {
			return site.View{}, err
		}
	}
	v.Before.Source, v.Chosen.Source = definition.For(query.Caller.Role, v.Before.Source), definition.For(query.Caller.Role, v.Chosen.Source)
	v.Versions, err = s.service.Store.SpiderSaves(ctx, top.ID, number+pageRows/2, pageRows)
	return site.View{Component: v.Page()}, err
}

func (s *Server) restoreSpider(ctx context.Context, query site.Query) (string, string, error) {
	spider, err := s.service.Store.Spider(ctx, query.Get("name"))
	if err != nil {
		return "/spiders", "", err
	}
	old, err := s.service.Store.SpiderVersion(ctx, spider.ID, query.Int("version"))
	if err != nil {
		return templates.SpiderPath(spider.Name, "history"), "", err
	}
	saved, err := s.service.SaveSpider(ctx, jobs.Edit{Source: []byte(old.Source), Name: spider.Name, Base: query.Int("base"), Author: query.Caller.Name})
	if err != nil {
		return templates.SpiderPath(spider.Name, "history"), "", err
	}
	return templates.SpiderPath(saved.Name, "history"), fmt.Sprintf("Version %d is restored, as version %d.", old.Version, saved.Version), nil
}

func (s *Server) duplicateSpider(ctx context.Context, query site.Query) (string, string, error) {
	copied, err := s.service.DuplicateSpider(ctx, query.Get("name"), query.Caller.Name)
	if err != nil {
		return "/spiders", "", err
	}
	return templates.SpiderPath(copied.Name), "This is a copy of " + query.Get("name") + ". Any schedules in it are switched off.", nil
}

func (s *Server) exportSpider(c echo.Context) error {
	spider, err := s.service.Store.Spider(c.Request().Context(), site.QueryOf(c).Get("name"))
	if err != nil {
		return err
	}
	results.Attach(c.Response().Header(), spider.Name+".yaml")
	return c.Blob(http.StatusOK, "application/yaml", []byte(definition.For(site.Caller(c).Role, spider.Source)))
}

func (s *Server) deleteSpiderPage(ctx context.Context, query site.Query) (site.View, error) {
	loss, err := s.service.SpiderLoss(ctx, query.Get("name"))
	return site.View{Component: pages.DeleteSpider(query.Get("name"), loss)}, err
}

func (s *Server) deleteSpider(ctx context.Context, query site.Query) (string, string, error) {
	return "/spiders", "The spider " + query.Get("name") + " is deleted.", s.service.DeleteSpider(ctx, query.Get("name"))
}
