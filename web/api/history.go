package api

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"trawl.example/trawl/jobs"
	"trawl.example/trawl/model"
)

// OfVersion is the part of a request that names a version of a spider.
type OfVersion struct {
	Version int64 `path:"version" doc:"Counts the spider's saves from 1."`
}

func (a *api) routeHistory(s section) {
	list(s, operation{route: "GET /spiders/{name}/versions", role: viewer, summary: "List a spider's saves, newest first"}, a.listVersions)
	answer(s, operation{route: "GET /spiders/{name}/versions/{version}", role: viewer, summary: "Get one save, with its text"}, a.getVersion)
	handle(s, operation{
		route: "POST /spiders/{name}/versions/{version}/restore", role: editor, gives: aDefinition(),
		summary: "Save an earlier version as the newest",
	}, a.restore)
	list(s, operation{route: "GET /spiders/{name}/feeds", role: viewer, summary: "List a spider's feeds"}, a.listFeeds)
	list(s, operation{route: "GET /spiders/{name}/trend", role: viewer, summary: "List the item counts and fill rates of recent runs, oldest first"}, a.listTrend)
}

type save struct {
	Version   int64     `json:"version"`
	Author    string    `json:"author"`
	CreatedAt time.Time `json:"created_at"`
}

func (a *api) listVersions(ctx context.Context, in *struct {
	OfSpider
	Paging[int64]
},
) (page[save], error) {
	spider, err := a.store.Spider(ctx, in.Name)
	if err != nil {
		return page[save]{}, err
	}
	saves, err := a.store.SpiderSaves(ctx, spider.ID, cmp.Or(in.Cursor, spider.Version), in.size()+1)
	found := cut(saves, in.size(), func(last model.SpiderVersion) int64 { return last.Version - 1 })
	return mapped(found, func(v model.SpiderVersion) save { return save{v.Version, v.Author, v.CreatedAt} }), err
}

func (a *api) version(ctx context.Context, name string, number int64) (model.SpiderVersion, error) {
	spider, err := a.store.Spider(ctx, name)
	if err != nil {
		return model.SpiderVersion{}, err
	}
	return a.store.SpiderVersion(ctx, spider.ID, number)
}

func (a *api) getVersion(ctx context.Context, in *struct {
	OfSpider
	OfVersion
},
) (model.SpiderVersion, error) {
	version, err := a.version(ctx, in.Name, in.Version)
	version.Source = readable(ctx, version.Source)
	return version, err
}

func (a *api) restore(ctx context.Context, in *struct {
	Conditional
	OfVersion
},
) (*shownSpider, error) {
	old, err := a.version(ctx, in.Name, in.Version)
	if err != nil {
		return nil, err
	}
	spider, err := a.save(ctx, in.Conditional, jobs.Edit{Source: []byte(old.Source)})
	if err != nil {
		return nil, err
	}
	return a.show(ctx, http.StatusOK, spider)
}

type feed struct {
	model.SpiderFeed
	Latest string `json:"latest" doc:"The stable URL of its latest good data."`
}

func (a *api) listFeeds(ctx context.Context, in *OfSpider) (page[feed], error) {
	spider, err := a.store.Spider(ctx, in.Name)
	if err != nil {
		return page[feed]{}, err
	}
	return mapped(page[model.SpiderFeed]{rows: spider.Feeds}, func(f model.SpiderFeed) feed {
		return feed{f, a.location("spiders", spider.Name, "feeds", f.Name, "latest")}
	}), nil
}

func (a *api) listTrend(ctx context.Context, in *struct {
	OfSpider
	Limit int `query:"limit" minimum:"1" maximum:"1000" default:"30" doc:"How many runs."`
},
) (page[model.HistoryPoint], error) {
	if _, err := a.store.Spider(ctx, in.Name); err != nil {
		return page[model.HistoryPoint]{}, err
	}
	points, err := a.store.History(ctx, in.Name, in.Limit)
	return page[model.HistoryPoint]{rows: points}, err
}
