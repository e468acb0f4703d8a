package api

import (
	"context"
	"net/http"
	"strings"

	"trawl.example/trawl/jobs"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
	"trawl.example/trawl/web/results"
)

// OfRun is the part of a request that names a run.
type OfRun struct {
	ID int64 `path:"id" doc:"The run's id."`
}

// byID makes a handler of something that needs only a run's ID.
func byID(do func(context.Context, int64) (*model.Run, error)) func(context.Context, *OfRun) (*model.Run, error) {
	return func(ctx context.Context, in *OfRun) (*model.Run, error) { return do(ctx, in.ID) }
}

func (a *api) routeRuns() {
	s := a.section("Runs", "A run is one crawl. It keeps the definition that it started with.")
	launch(s, operation{route: "POST /spiders/{name}/runs", summary: "Start a run", notes: "The body is optional. The run is queued at once."}, a.startRun)
	list(s, operation{route: "GET /runs", role: viewer, summary: "List runs, newest first"}, a.listRuns)
	answer(s, operation{route: "GET /runs/{id}", role: viewer, summary: "Get a run"}, byID(a.store.Run))
	stream(s, operation{
		route: "GET /runs/{id}/events", role: viewer, summary: "Follow a run", gives: text("text/event-stream"),
		notes: "Server-sent events, each with the run as JSON. A run event comes at once and after each change, with the newest 100 batches. " +
			"When the run has ended, an end event follows and the stream closes.",
	}, a.followRun)

	const waits = "The answer waits up to two seconds for the worker to obey."
	answer(s, operation{route: "POST /runs/{id}/pause", role: editor, summary: "Pause a run", notes: waits}, byID(a.service.Pause))
	answer(s, operation{route: "POST /runs/{id}/resume", role: editor, summary: "Resume a paused run"}, byID(a.service.Resume))
	answer(s, operation{route: "POST /runs/{id}/cancel", role: editor, summary: "Cancel a run", notes: waits}, byID(a.service.Cancel))
	launch(s, operation{route: "POST /runs/{id}/again", summary: "Start a run with the same params"}, byID(a.service.RunAgain))
	launch(s, operation{route: "POST /runs/{id}/retry", summary: "Start a run of the pages that failed"}, byID(a.service.RetryFailed))
	answer(s, operation{
		route: "POST /runs/{id}/accept", role: editor, summary: "Accept a run as the new baseline",
		notes: "For a run whose report says acceptable: it is incomplete only because it has so few items.",
	}, byID(a.service.Accept))
	perform(s, operation{route: "DELETE /runs/{id}", role: editor, summary: "Delete a run that has ended"},
		func(ctx context.Context, in *OfRun) error { return a.service.DeleteRun(ctx, in.ID) })
}

type launched struct {
	Location string `header:"Location" doc:"The run's URL."`
	Body     *model.Run
}

// launch adds an operation that starts a run.
func launch[In any](s section, op operation, start func(context.Context, *In) (*model.Run, error)) {
	op.role, op.status = editor, http.StatusCreated
	handle(s, op, func(ctx context.Context, in *In) (*launched, error) {
		run, err := start(ctx, in)
		if err != nil {
			return nil, err
		}
		return &launched{s.location("runs", run.ID), run}, nil
	})
}

type runChoices struct {
	Params  model.Object `json:"params,omitempty" doc:"Values of any JSON type for the spider's params."`
	Test    bool         `json:"test,omitempty" doc:"Read ten pages and deliver nothing."`
	Offline bool         `json:"offline,omitempty" doc:"Read only the cache."`
}

func (a *api) startRun(ctx context.Context, in *struct {
	OfSpider
	Body *runChoices
},
) (*model.Run, error) {
	if in.Body == nil {
		in.Body = &runChoices{}
	}
	return a.service.StartRun(ctx, jobs.Launch{Spider: in.Name, Params: in.Body.Params, Test: in.Body.Test, Offline: in.Body.Offline})
}

func (a *api) listRuns(ctx context.Context, in *struct {
	Spider string   `query:"spider" doc:"A spider's name."`
	Status []string `query:"status,explode" doc:"One status, or several with commas. active stands for queued, running and paused."`
	Paging[int64]
},
) (page[model.Run], error) {
	statuses, err := results.ParseStatuses(strings.Join(in.Status, ","))
	if err != nil {
		return page[model.Run]{}, err
	}
	runs, err := a.store.Runs(ctx, store.RunQuery{Spider: in.Spider, Statuses: statuses, Before: in.Cursor, Limit: in.size() + 1, Full: true})
	return cut(runs, in.size(), func(last model.Run) int64 { return last.ID }), err
}
