package exporter

import (
	"cmp"
	"context"
	"fmt"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// Why a batch is held, while its run goes on.
const (
	heldForTest       = "a test run delivers nothing"
	heldUntilValid    = "the feed delivers only when the run has succeeded"
	heldUntilComplete = "a file has this name already, and only a complete run replaces it"
)

// Ending is how the crawl and its pipelines ended.
type Ending struct {
	Status   model.Status
	Complete bool
}

// Result is what became of the feeds.
type Result struct {
	// Lost counts the batches that failed and the items that a feed failed on. Any makes the run partial.
	Lost int
	// Notes are sentences for the run's message.
	Notes []string
}

// Finish writes the last batches, waits for their deliveries, and then releases or
// keeps what is held. After a crash, Start and Finish may be called again.
func (e *Exporter) Finish(ctx context.Context, end Ending) (Result, error) {
	defer context.AfterFunc(ctx, func() { e.cancel(context.Cause(ctx)) })()
	e.ending.once.Do(func() {
		e.ending.Ending = end
		close(e.ending.known)
	})
	result, err := e.wait()
	// A lost delivery means that the run has not succeeded, so what cannot be undone comes last.
	for _, replace := range []bool{false, true} {
		if err == nil && result.Lost == 0 && end.Status == model.Succeeded && e.release(end, replace) {
			result, err = e.wait()
		}
	}
	if err != nil {
		return Result{}, err
	}
	if result.Lost > 0 && end.Status == model.Succeeded {
		end.Status = model.Partial
	}
	held, err := e.explainHeld(end)
	return Result{result.Lost, append(result.Notes, held...)}, err
}

// release starts to deliver the held batches that may go, and reports whether any feed may have some.
func (e *Exporter) release(end Ending, replace bool) (started bool) {
	for _, w := range e.writers {
		due := w.Deliver == deliverValid
		if replace {
			due = w.replaces() && (end.Complete || w.replace)
		}
		if due && (!w.outside() || e.config.Run.Kind != model.KindTest) {
			started = true
			e.spawn(w.feed, func(ctx context.Context) error { return w.courier.deliverAll(ctx, model.BatchHeld, replace) })
		}
	}
	return started
}

// wait lets every feed come to rest, and adds up what was lost.
func (e *Exporter) wait() (Result, error) {
	e.running.Wait()
	if err := context.Cause(e.ctx); err != nil {
		return Result{}, err
	}
	var result Result
	for _, w := range e.writers {
		result.Lost += int(w.counts.Errors)
		result.Notes = append(result.Notes, w.notes()...)
		if err := w.addFailures(e.ctx, &result); err != nil {
			return Result{}, err
		}
	}
	return result, nil
}

func (w *writer) addFailures(ctx context.Context, result *Result) error {
	failed, first := 0, ""
	for batch, err := range w.Store.EachBatch(ctx, w.batchesIn(model.BatchFailed)) {
		if err != nil {
			return err
		}
		failed, first = failed+1, cmp.Or(first, batch.Note)
	}
	if result.Lost += failed; failed > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("The feed %s could not deliver %s: %s.", w.Name, model.Count(failed, "batch"), first))
	}
	return nil
}

func (w *writer) batchesIn(state model.BatchState) store.BatchQuery {
	return store.BatchQuery{RunID: w.Run.ID, Feed: w.Name, State: state}
}

func (w *writer) notes() (notes []string) {
	if w.counts.Errors > 0 {
		notes = append(notes, fmt.Sprintf("The feed %s had an error on %s: %s.", w.Name, model.Count(w.counts.Errors, "item"), w.counts.FirstError))
	}
	for _, warning := range w.counts.Warnings {
		notes = append(notes, fmt.Sprintf("In the feed %s, %s.", w.Name, warning))
	}
	switch {
	case w.settled.Batches > 0 || w.cursor == 0 && !w.replaces():
	case w.replaces():
		notes = append(notes, fmt.Sprintf("The feed %s got no item, so it replaced no file.", w.Name))
	case w.counts.Errors == 0:
		notes = append(notes, fmt.Sprintf("The feed %s accepted no item, so it wrote no file.", w.Name))
	}
	return notes
}

// explainHeld says, on each batch that stays held and for the run, why it does.
func (e *Exporter) explainHeld(end Ending) (notes []string, err error) {
	s := e.config.Store
	for _, w := range e.writers {
		if e.config.Run.Kind == model.KindTest || w.Deliver != deliverValid && !w.replaces() {
			continue
		}
		held, why := w.batchesIn(model.BatchHeld), w.whyHeld(end)
		totals, err := s.BatchTotals(e.ctx, held)
		if err == nil && len(totals) > 0 {
			notes = append(notes, fmt.Sprintf("The feed %s holds back %s: %s.", w.Name, model.Count(totals[0].Batches, "file"), why))
			err = s.Fenced(e.ctx, e.config.Lease, func(tx *store.Store) error { return tx.MoveBatches(e.ctx, held, model.BatchHeld, why) })
		}
		if err != nil {
			return nil, err
		}
	}
	return notes, nil
}

var endings = map[model.Status]string{model.Partial: "is partial", model.Failed: "failed", model.Cancelled: "was cancelled"}

func (f *feed) whyHeld(end Ending) string {
	switch {
	case end.Status == model.Succeeded:
		return "the run is not complete, so the existing file was not replaced"
	case f.Deliver == deliverValid:
		return "the run " + endings[end.Status] + ", and the feed delivers only when it has succeeded"
	}
	return "the run " + endings[end.Status] + ", so the existing file was not replaced"
}
