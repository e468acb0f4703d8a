package api

import (
	"context"
	"net/http"
	"slices"

	"trawl.example/trawl/jobs/pipeline"
	"trawl.example/trawl/model"
	"trawl.example/trawl/web/results"
)

const (
	// chartPoints is about how many samples a run's progress is thinned to.
	chartPoints = 300
	inSteps     = "A page covers a bounded stretch of the run, so it may be short or empty and still have a next one."
)

func (a *api) routeResults() {
	s := a.section("Results", "What a run found. It can be read while the run goes on. A part that retention has removed gets 410.")
	stream(s, operation{
		route: "GET /runs/{id}/items", role: viewer, summary: "Stream a run's items",
		notes: "JSON Lines: each line is an item's fields and nothing else. An error midway breaks the connection.",
		gives: anObject(results.LinesType),
	}, a.streamItems)
	list(s, operation{route: "GET /runs/{id}/items/search", role: viewer, summary: "Search a run's items", notes: inSteps}, a.searchItems)
	answer(s, operation{route: "GET /runs/{id}/items/{index}", role: viewer, summary: "Get one item, with its type and page"}, a.getItem)
	answer(s, operation{route: "GET /runs/{id}/report", role: viewer, summary: "Get a run's report"}, a.report)
	list(s, operation{route: "GET /runs/{id}/changes", role: viewer, summary: "List what a run's diff stages found"}, a.listChanges)
	list(s, operation{route: "GET /runs/{id}/requests", role: viewer, summary: "List a run's requests", notes: inSteps}, a.listRequests)
	list(s, operation{route: "GET /runs/{id}/log", role: viewer, summary: "List a run's log, newest first"}, a.listLog)
	list(s, operation{route: "GET /runs/{id}/progress", role: viewer, summary: "List a run's totals over time"}, a.listProgress)
	list(s, operation{route: "GET /runs/{id}/schema", role: viewer, summary: "Propose a validate stage for each item type of a run"}, a.proposeSchema)
	stream(s, operation{route: "GET /runs/{id}/definition", role: viewer, summary: "Get the definition that a run follows", gives: text(yamlType)}, a.runDefinition)
}

// runWith loads a run that still has the part, since an empty list in its place would be a wrong answer.
func (a *api) runWith(ctx context.Context, id int64, part model.RunPart) (*model.Run, error) {
	run, err := a.store.RunWithoutBatches(ctx, id)
	if err != nil {
		return nil, err
	}
	expired, err := a.store.Expired(ctx, id)
	if slices.Contains(expired, part) {
		return nil, refuse(http.StatusGone, "the %s of run %d were removed when their retention time ran out", part, id)
	}
	return run, err
}

func (a *api) report(ctx context.Context, in *OfRun) (*model.Report, error) {
	run, err := a.store.RunWithoutBatches(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	return &run.Report, nil
}

func (a *api) listChanges(ctx context.Context, in *struct {
	OfRun
	Kind model.ChangeKind `query:"change" enum:"new,changed,removed"`
	Paging[string]
},
) (page[model.Change], error) {
	run, err := a.runWith(ctx, in.ID, model.PartItems)
	if err != nil {
		return page[model.Change]{}, err
	}
	changes, err := pipeline.Changes(ctx, a.store, run, pipeline.ChangeQuery{Kind: in.Kind, After: in.Cursor, Limit: in.size() + 1})
	return cut(changes, in.size(), func(last model.Change) string { return last.Cursor }), err
}

func (a *api) listRequests(ctx context.Context, in *struct {
	OfRun
	Outcome model.Outcome `query:"outcome" enum:"parsed,gone,barred,duplicate,failed"`
	Text    string        `query:"q" doc:"Text to look for in the URL or the error."`
	Paging[int64]
},
) (page[model.Visit], error) {
	if _, err := a.runWith(ctx, in.ID, model.PartLogs); err != nil {
		return page[model.Visit]{}, err
	}
	found, err := results.Visits(ctx, a.store, in.ID, in.Outcome, in.Text, max(in.Cursor, 0), in.size())
	return step(found), err
}

func (a *api) listLog(ctx context.Context, in *struct {
	OfRun
	Problems bool `query:"problems" doc:"Only warnings and errors."`
	Paging[int64]
},
) (page[model.LogLine], error) {
	if _, err := a.runWith(ctx, in.ID, model.PartLogs); err != nil {
		return page[model.LogLine]{}, err
	}
	lines, err := a.store.LogBefore(ctx, in.ID, in.Cursor, in.Problems, in.size()+1)
	return cut(lines, in.size(), func(last model.LogLine) int64 { return last.ID }), err
}

func (a *api) listProgress(ctx context.Context, in *OfRun) (page[model.Sample], error) {
	if _, err := a.store.RunWithoutBatches(ctx, in.ID); err != nil {
		return page[model.Sample]{}, err
	}
	samples, err := a.store.Samples(ctx, in.ID, chartPoints)
	return page[model.Sample]{rows: samples}, err
}

func (a *api) proposeSchema(ctx context.Context, in *OfRun) (page[model.Stage], error) {
	run, err := a.runWith(ctx, in.ID, model.PartItems)
	if err != nil {
		return page[model.Stage]{}, err
	}
	stages, err := results.ProposeStages(ctx, a.store, run)
	return page[model.Stage]{rows: stages}, err
}

func (a *api) runDefinition(ctx context.Context, in *OfRun, _ http.ResponseWriter) error {
	run, err := a.store.RunWithoutBatches(ctx, in.ID)
	if err != nil {
		return err
	}
	return exchangeOf(ctx).Blob(http.StatusOK, yamlType, []byte(readable(ctx, run.Definition)))
}
