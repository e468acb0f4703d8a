package web

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"trawl.example/trawl/jobs/schedule"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition"
	"trawl.example/trawl/model/store"
	"trawl.example/trawl/templates/pages"
	"trawl.example/trawl/web/site"
)

const (
	spiderRuns    = 8
	scheduleTimes = 3
	// maxActive bounds the search for each listed spider's active run.
	maxActive = 200
)

func (s *Server) spiderList(ctx context.Context, query site.Query) (site.View, error) {
	v := pages.Spiders{Search: strings.TrimSpace(query.Get("q"))}
	spiders, err := s.service.Store.FindSpiders(ctx, v.Search, query.Get("after"), pageRows+1)
	if err != nil {
		return site.View{}, err
	}
	spiders, more := trim(spiders, pageRows)
	v.Paging = pager{path: "/spiders", cursor: "after", kept: []string{"q"}}.links(query, more, last(spiders).Name)
	v.Rows, err = s.spiderRows(ctx, spiders)
	return site.View{Component: v.Page(), Live: true}, err
}

func (s *Server) spiderRows(ctx context.Context, spiders []model.Spider) ([]pages.SpiderRow, error) {
	names := make([]string, len(spiders))
	for i, spider := range spiders {
		names[i] = spider.Name
	}
	if len(names) == 0 {
		return nil, nil
	}
	results, err := s.service.Store.RecentResults(ctx, pages.SparkRuns, names...)
	if err != nil {
		return nil, err
	}
	active, err := s.activeRuns(ctx, maxActive)
	rows := make([]pages.SpiderRow, len(spiders))
	for i, spider := range spiders {
		rows[i] = pages.SpiderRow{Spider: spider, Results: results[spider.Name]}
		if at := slices.IndexFunc(active, func(run model.Run) bool { return run.Spider == spider.Name }); at >= 0 {
			rows[i].Active = &active[at]
		}
	}
	return rows, err
}

func (s *Server) spiderTop(ctx context.Context, query site.Query) (pages.SpiderTop, error) {
	spider, err := s.service.Store.Spider(ctx, query.Get("name"))
	if err != nil {
		return pages.SpiderTop{}, err
	}
	spider.Source, _ = s.readable.get([2]string{string(query.Caller.Role), spider.Source}, func() (string, error) {
		return definition.For(query.Caller.Role, spider.Source), nil
	})
	def, err := s.definitions.get(spider.Source, func() (*model.Definition, error) {
		// The text was checked when it was saved.
		def, _ := definition.Parse([]byte(spider.Source))
		return def, nil
	})
	return pages.SpiderTop{Spider: spider, Definition: def}, err
}

func (s *Server) spiderPage(ctx context.Context, query site.Query) (site.View, error) {
	top, err := s.spiderTop(ctx, query)
	if err != nil {
		return site.View{}, err
	}
	v := pages.Spider{SpiderTop: top, Schedules: schedules(top.Definition)}
	if v.Runs, err = s.service.Store.Runs(ctx, store.RunQuery{Spider: v.Name, Limit: spiderRuns}); err != nil {
		return site.View{}, err
	}
	if v.History, err = s.service.Store.History(ctx, v.Name, pages.HistoryRuns); err != nil {
		return site.View{}, err
	}
	v.GoodRuns, err = s.goodRuns(ctx, top.Spider)
	return site.View{Component: v.Page(), Live: true}, err
}

func (s *Server) goodRuns(ctx context.Context, spider *model.Spider) (map[string]int64, error) {
	runs := map[string]int64{}
	for _, feed := range spider.Feeds {
		if run, err := s.service.Store.LatestGoodRun(ctx, spider.Name, feed.Name); err == nil {
			runs[feed.Name] = run.ID
		} else if !errors.Is(err, model.ErrNotFound) {
			return nil, err
		}
	}
	return runs, nil
}

func schedules(def *model.Definition) []pages.Schedule {
	list := make([]pages.Schedule, len(def.Schedules))
	for i, rule := range def.Schedules {
		rule.Timezone = cmp.Or(rule.Timezone, def.Timezone)
		list[i].Schedule = rule
		if rule.Enabled == nil || *rule.Enabled {
			list[i].Next, _ = schedule.Preview(rule, def.Timezone, time.Now(), scheduleTimes)
		}
	}
	return list
}

func (s *Server) spiderDefinition(ctx context.Context, query site.Query) (site.View, error) {
	top, err := s.spiderTop(ctx, query)
	return site.View{Component: top.DefinitionPage()}, err
}
