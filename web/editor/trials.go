package editor

import (
	"context"
	"errors"
	"fmt"

	"trawl.example/trawl/jobs"
	"trawl.example/trawl/model"
	ui "trawl.example/trawl/templates"
	view "trawl.example/trawl/templates/editor"
)

func (d *draft) probe(ctx context.Context) (answer, error) {
	return answer{Tone: ui.Good, Message: "The connection works."}, d.service.Engine.Probe(ctx, d.source, d.position(1))
}

func (d *draft) notify(ctx context.Context) (answer, error) {
	return answer{Tone: ui.Good, Message: "The test message was sent."}, briefly(d.service.TestNotification(ctx, d.source, d.position(1)))
}

func (d *draft) test(ctx context.Context) (answer, error) {
	run, err := d.service.StartRun(ctx, jobs.Launch{Source: d.source, Test: true})
	if err != nil {
		return answer{}, briefly(err)
	}
	return drawn(ctx, view.TestRun(run, nil))
}

// watch shows a test run as it now stands.
func (d *draft) watch(ctx context.Context) (answer, error) {
	run, err := d.service.Store.RunWithoutBatches(ctx, d.Int("run"))
	if err != nil {
		return answer{}, err
	}
	items, err := d.firstItems(ctx, run.ID)
	if err != nil {
		return answer{}, err
	}
	rows := make([]model.Object, len(items))
	for i, item := range items {
		rows[i] = item.Fields
	}
	return drawn(ctx, view.TestRun(run, rows))
}

// briefly names only the first of a definition's problems, since the editor lists them all.
func briefly(err error) error {
	problems, faulty := errors.AsType[model.Problems](err)
	if !faulty {
		return err
	}
	return fmt.Errorf("mend %s first: %w", ui.Count(len(problems), "problem"), problems[:1])
}
