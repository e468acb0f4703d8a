package crawl

import (
	"context"
	"errors"
	"slices"
	"strings"

	"trawl.example/trawl/exporter"
	"trawl.example/trawl/jobs/pipeline"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// finish winds up a run that has its ending. Each step can be repeated after a crash.
func (c *crawler) finish(ctx context.Context) error {
	outcome := *c.run
	end := *c.progress.Ending
	outcome.Incomplete = c.whyIncomplete(end)
	if err := c.finishStages(ctx, &outcome, &end); err != nil {
		return errors.Join(err, c.awaitCheckpoint())
	}
	if err := c.checkpoint(ctx); err != nil {
		return err
	}
	notes, err := c.finishFeeds(ctx, &outcome, &end)
	if err != nil {
		return err
	}
	outcome.Counters, outcome.Status, outcome.Reason = c.counters, end.Status, end.Reason
	outcome.Complete = outcome.Incomplete == ""
	sentences := append([]string{c.summary(end.Reason), end.Cause}, notes...)
	if c.counters.Pages == 0 && end.Cause != "" {
		sentences = sentences[1:]
	}
	outcome.Message = c.log.clean(strings.Join(slices.DeleteFunc(sentences, func(s string) bool { return s == "" }), " "))
	return c.end(context.WithoutCancel(ctx), &outcome)
}

func (c *crawler) finishStages(ctx context.Context, outcome *model.Run, end *ending) error {
	if c.stages == nil {
		return nil
	}
	var saveErr error
	verdict, err := c.stages.Finish(ctx, pipeline.Ending{Status: end.Status, Reason: end.Reason, Incomplete: outcome.Incomplete},
		func(items []model.Item) error {
			if err := c.addItems(items); err != nil {
				return err
			}
			saveErr = c.checkpointIfFull(ctx)
			return saveErr
		})
	if saveErr != nil || ctx.Err() != nil {
		return errors.Join(saveErr, context.Cause(ctx))
	}
	if outage(err) {
		return err
	}
	outcome.Report, outcome.Drift = verdict.Report, verdict.Drift
	outcome.Incomplete = verdict.Incomplete
	good := end.Status == model.Succeeded || end.Status == model.Partial
	switch {
	case err != nil:
		outcome.Report = c.stages.Report()
		c.log.add(model.LogError, err.Error())
		if good {
			*end = *failed(model.ReasonPipeline, err)
		}
		outcome.Incomplete = c.whyIncomplete(*end)
	case good && verdict.Failure != "":
		*end = ending{model.Failed, verdict.Reason, verdict.Failure}
	}
	return nil
}

func (c *crawler) finishFeeds(ctx context.Context, outcome *model.Run, end *ending) ([]string, error) {
	if c.exporter == nil {
		return nil, nil
	}
	result, err := c.exporter.Finish(ctx, exporter.Ending{Status: end.Status, Complete: outcome.Incomplete == ""})
	if result.Lost > 0 && end.Status == model.Succeeded {
		end.Status = model.Partial
		outcome.Incomplete = c.whyIncomplete(*end)
	}
	return result.Notes, err
}

// end saves the outcome, with all that must happen exactly when a run ends.
func (c *crawler) end(ctx context.Context, outcome *model.Run) error {
	return c.store.Release(ctx, c.lease, outcome, func(tx *store.Store) (err error) {
		if err := tx.AppendLog(ctx, outcome.ID, c.log.take()); err != nil {
			return err
		}
		followUp := false
		if c.session != nil {
			if followUp, err = c.session.Close(ctx, tx, outcome); err != nil {
				return err
			}
		}
		if c.engine.config.Ended == nil {
			return nil
		}
		return c.engine.config.Ended(ctx, tx, outcome, followUp)
	})
}

// suspend gives back a run that stopped with err before its end. The order is why
// its context ended, if it did.
func (c *crawler) suspend(ctx context.Context, err, order error) error {
	outcome := *c.run
	switch {
	case errors.Is(err, model.ErrLeaseLost) || errors.Is(order, model.ErrLeaseLost):
		return model.ErrLeaseLost
	case store.DiskFull(err):
		outcome.AwaitRoom()
	case errors.Is(order, errPaused):
		outcome.Status, outcome.Reason, outcome.Message = model.Paused, model.ReasonPaused, "Paused at its last checkpoint."
	case order != nil:
		// A cancel that came while the run was being wound up waits for the next worker, too.
		outcome.Status, outcome.Reason = model.Queued, model.ReasonInterrupted
		outcome.Message = "Interrupted. The run can go on from its last checkpoint."
	default:
		return c.abandon(ctx, err)
	}
	if releaseErr := c.store.Release(ctx, c.lease, &outcome, nil); releaseErr != nil {
		return errors.Join(err, releaseErr)
	}
	return nil
}

// abandon leaves a run that met an error to be claimed when its lease lapses.
func (c *crawler) abandon(ctx context.Context, err error) error {
	cause := c.log.clean(err.Error())
	c.log.add(model.LogError, "Stopped: "+cause)
	// A database that is away takes no note, and the error says so already.
	_ = c.store.Fenced(ctx, c.lease, func(tx *store.Store) error {
		if logErr := tx.AppendLog(ctx, c.run.ID, c.log.take()); logErr != nil || !outage(err) {
			return logErr
		}
		return tx.Stall(ctx, c.lease, "Waiting to go on from its last checkpoint: "+cause)
	})
	return errors.New(cause)
}
