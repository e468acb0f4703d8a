package web

import (
	"context"
	"strings"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition"
	"trawl.example/trawl/templates/pages"
	"trawl.example/trawl/web/results"
	"trawl.example/trawl/web/site"
)

func (s *Server) schemaPage(ctx context.Context, query site.Query) (site.View, error) {
	run, err := s.run(ctx, query)
	if err != nil {
		return site.View{}, err
	}
	stages, err := results.ProposeStages(ctx, s.service.Store, run)
	if err != nil {
		return site.View{}, err
	}
	text, err := definition.YAML(&model.Definition{Name: run.Spider, Pipeline: model.Pipeline{Items: stages}})
	// The first line is the name.
	_, text, _ = strings.Cut(text, "\n")
	return site.View{Component: pages.Schema(run, strings.TrimSpace(text))}, err
}
