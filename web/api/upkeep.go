package api

import (
	"context"

	"trawl.example/trawl/exporter"
	"trawl.example/trawl/model"
	"trawl.example/trawl/web/results"
)

func (a *api) routeUpkeep() {
	s := a.section("Upkeep", "The installation as a whole.")
	list(s, operation{route: "GET /upcoming", role: viewer, summary: "List the next run of each schedule, soonest first"},
		whole(func(ctx context.Context) ([]model.Firing, error) { return a.service.Upcoming(ctx, -1) }))
	list(s, operation{route: "GET /workers", role: viewer, summary: "List workers"}, whole(a.workers))
	list(s, operation{route: "GET /usage", role: admin, summary: "List the room that each kind of data takes"}, whole(a.service.Usage))
	answer(s, operation{route: "GET /retention", role: admin, summary: "Get how long data is kept"}, a.getRetention)
	answer(s, operation{
		route: "PUT /retention", role: admin, summary: "Set how long data is kept",
		notes: "Each time is a duration such as 720h. What is left out is kept for ever.",
	}, a.setRetention)
	answer(s, operation{route: "GET /signing-key", role: admin, summary: "Get the key that signs webhooks"}, a.signingKey)
	download(s, operation{route: "GET /backup", role: admin, summary: "Download a backup, for trawl restore"}, a.backup)
}

type worker struct {
	model.Worker
	// Runs hides the worker's own list, whose runs lack their batches and reports.
	Runs []int64 `json:"runs" doc:"The ids of the runs that it has."`
}

func (a *api) workers(ctx context.Context) ([]worker, error) {
	workers, err := a.service.Workers(ctx)
	shown := make([]worker, len(workers))
	for i, w := range workers {
		shown[i] = worker{w, []int64{}}
		for _, run := range w.Runs {
			shown[i].Runs = append(shown[i].Runs, run.ID)
		}
	}
	return shown, err
}

type retention struct {
	Runs  model.Duration `json:"runs,omitempty"`
	Items model.Duration `json:"items,omitempty"`
	Logs  model.Duration `json:"logs,omitempty" doc:"Logs and lists of requests."`
	Cache model.Duration `json:"cache,omitempty"`
	Files model.Duration `json:"files,omitempty" doc:"Batches and downloads in Trawl's own storage."`
}

func (a *api) getRetention(ctx context.Context, _ *struct{}) (retention, error) {
	times, err := a.service.Retention(ctx)
	return retention(times), err
}

func (a *api) setRetention(ctx context.Context, in *struct{ Body retention }) (retention, error) {
	return in.Body, a.service.SetRetention(ctx, model.Retention(in.Body))
}

type signingKey struct {
	Key string `json:"key"`
}

func (a *api) signingKey(ctx context.Context, _ *struct{}) (signingKey, error) {
	key, err := a.service.SigningKey(ctx)
	return signingKey{key}, err
}

func (a *api) backup(ctx context.Context, _ *struct{}) (exporter.Download, error) {
	return results.Backup(ctx, a.service), nil
}
