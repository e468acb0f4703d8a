package api

import (
	"cmp"
	"context"

	"trawl.example/trawl/exporter"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
	"trawl.example/trawl/web/results"
)

// OfBatch is the part of a request that names a batch.
type OfBatch struct {
	ID int64 `path:"id" doc:"The batch's id."`
}

// OfFeed is the part of a request that names a run, and perhaps one of its feeds.
type OfFeed struct {
	OfRun
	Feed string `query:"feed" doc:"One feed's name."`
}

// InFormat is the part of a request that asks for a file in another format.
type InFormat struct {
	Format string `query:"format" doc:"An extension, such as xlsx or csv.gz. By default, the feed's own."`
}

func (a *api) routeFiles() {
	s := a.section("Files", "A batch is one file of a feed. An error in the middle of a download breaks the connection.")
	download(s, operation{
		route: "GET /spiders/{name}/feeds/{feed}/latest", role: viewer, summary: "Download a feed's latest good data",
		notes: "A stable URL. It gives, as one file, the newest run that succeeded and delivered all of the feed's batches.",
	}, a.latest)
	download(s, operation{route: "GET /meetings", role: viewer, summary: "Download the meetings of several spiders as one file"}, a.meetings)
	list(s, operation{route: "GET /runs/{id}/batches", role: viewer, summary: "List a run's batches, oldest first"}, a.listBatches)
	list(s, operation{route: "GET /runs/{id}/feeds", role: viewer, summary: "Count what each feed did with a run's items"}, a.listFeedStats)
	download(s, operation{route: "GET /runs/{id}/batches.zip", role: viewer, summary: "Download a run's batches in one archive"}, a.zip)
	download(s, operation{route: "GET /runs/{id}/export", role: viewer, summary: "Download a run's items, or a feed's, in any format"}, a.export)
	download(s, operation{route: "GET /runs/{id}/files/{path}", role: viewer, summary: "Download what a field of type file saved"}, a.file)
	answer(s, operation{
		route: "POST /runs/{id}/redeliver", role: editor, summary: "Deliver a run's failed or held batches",
		notes: "They go in order, up to the first that fails.",
	}, a.redeliverAll)

	answer(s, operation{route: "GET /batches/{id}", role: viewer, summary: "Get a batch"},
		func(ctx context.Context, in *OfBatch) (*model.Batch, error) { return a.store.Batch(ctx, in.ID) })
	download(s, operation{route: "GET /batches/{id}/download", role: viewer, summary: "Download a batch", notes: "An open batch gives its rows so far."},
		func(ctx context.Context, in *OfBatch) (exporter.Download, error) {
			return results.Batch(ctx, a.service, in.ID)
		})
	list(s, operation{route: "GET /batches/{id}/preview", role: viewer, summary: "List the first rows of a batch"}, a.previewBatch)
	answer(s, operation{route: "POST /batches/{id}/redeliver", role: editor, summary: "Deliver a failed or held batch"}, a.redeliver)
}

func (a *api) latest(ctx context.Context, in *struct {
	OfSpider
	Feed string `path:"feed" doc:"The feed's name. A spider's first unnamed feed is items."`
	InFormat
},
) (exporter.Download, error) {
	return results.Latest(ctx, a.service, in.Name, in.Feed, in.Format)
}

func (a *api) listBatches(ctx context.Context, in *struct {
	OfFeed
	State model.BatchState `query:"state" enum:"open,held,delivering,delivered,failed"`
	Paging[int64]
},
) (page[model.Batch], error) {
	if _, err := a.store.RunWithoutBatches(ctx, in.ID); err != nil {
		return page[model.Batch]{}, err
	}
	// Rows are small, and whoever asks wants them all.
	in.Limit = cmp.Or(in.Limit, mostRows)
	batches, err := a.store.Batches(ctx, store.BatchQuery{RunID: in.ID, Feed: in.Feed, State: in.State, After: in.Cursor, Limit: in.size() + 1})
	return cut(batches, in.size(), func(last model.Batch) int64 { return last.ID }), err
}

func (a *api) listFeedStats(ctx context.Context, in *OfRun) (page[model.FeedStats], error) {
	if _, err := a.store.RunWithoutBatches(ctx, in.ID); err != nil {
		return page[model.FeedStats]{}, err
	}
	stats, err := a.store.FeedStats(ctx, in.ID)
	return page[model.FeedStats]{rows: stats}, err
}

// feedsWith opens the feeds of a run that still has the part.
func (a *api) feedsWith(ctx context.Context, id int64, part model.RunPart) (results.Feeds, error) {
	if _, err := a.runWith(ctx, id, part); err != nil {
		return results.Feeds{}, err
	}
	return results.FeedsOf(ctx, a.service, id)
}

func (a *api) zip(ctx context.Context, in *OfFeed) (exporter.Download, error) {
	feeds, err := a.feedsWith(ctx, in.ID, model.PartFiles)
	if err != nil {
		return exporter.Download{}, err
	}
	return feeds.Zip(ctx, feeds.Config, in.Feed)
}

func (a *api) export(ctx context.Context, in *struct {
	OfFeed
	InFormat
},
) (exporter.Download, error) {
	feeds, err := a.feedsWith(ctx, in.ID, model.PartItems)
	if err != nil {
		return exporter.Download{}, err
	}
	return feeds.Export(ctx, feeds.Config, in.Feed, in.Format)
}

func (a *api) file(ctx context.Context, in *struct {
	OfRun
	Path string `path:"path" doc:"The path that the item gives."`
},
) (exporter.Download, error) {
	if _, err := a.runWith(ctx, in.ID, model.PartFiles); err != nil {
		return exporter.Download{}, err
	}
	return results.File(ctx, a.service, in.ID, in.Path)
}

func (a *api) previewBatch(ctx context.Context, in *struct {
	OfBatch
	Limit int `query:"limit" minimum:"1" maximum:"1000" default:"25"`
},
) (page[model.Object], error) {
	batch, err := a.store.Batch(ctx, in.ID)
	if err != nil {
		return page[model.Object]{}, err
	}
	feeds, err := a.feedsWith(ctx, batch.RunID, model.PartItems)
	if err != nil {
		return page[model.Object]{}, err
	}
	rows, err := feeds.Preview(ctx, feeds.Config, *batch, in.Limit)
	return page[model.Object]{rows: rows}, err
}

func (a *api) redeliver(ctx context.Context, in *OfBatch) (*model.Batch, error) {
	if err := a.service.Redeliver(ctx, in.ID); err != nil {
		return nil, err
	}
	return a.store.Batch(ctx, in.ID)
}

type deliveries struct {
	Delivered int `json:"delivered"`
}

func (a *api) redeliverAll(ctx context.Context, in *struct {
	OfFeed
	State model.BatchState `query:"state" enum:"failed,held" default:"failed"`
},
) (deliveries, error) {
	if _, err := a.store.RunWithoutBatches(ctx, in.ID); err != nil {
		return deliveries{}, err
	}
	sent, err := results.RedeliverAll(ctx, a.service, in.ID, in.Feed, in.State)
	return deliveries{sent}, err
}
