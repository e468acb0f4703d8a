package editor

import (
	"context"
	"errors"

	"trawl.example/trawl/jobs"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition"
	ui "trawl.example/trawl/templates"
	view "trawl.example/trawl/templates/editor"
	"trawl.example/trawl/web/site"
)

func (d *draft) save(ctx context.Context) (answer, error) {
	edit := jobs.Edit{Source: d.source, Name: d.Get("name"), Base: d.Int("base"), Author: site.Caller(d.c).Name}
	spider, err := d.service.SaveSpider(ctx, edit)
	if edit.Name != "" && (errors.Is(err, model.ErrConflict) || errors.Is(err, model.ErrNotFound)) {
		return d.conflict(ctx, edit, err)
	} else if err != nil {
		return answer{}, briefly(err)
	}
	saved := answer{Saved: ui.SpiderPath(spider.Name)}
	if d.Get("run") == "" {
		d.Flash(d.c, ui.Good, "The spider is saved.")
		return saved, nil
	}
	run, err := d.service.StartRun(ctx, jobs.Launch{Spider: spider.Name})
	if err != nil {
		_, cause := site.Explain(err)
		d.Flash(d.c, ui.Bad, "The spider is saved, but it could not start: "+cause)
		return saved, nil
	}
	return answer{Saved: ui.RunPath(run.ID)}, nil
}

// conflict lets the user choose, if the save was refused because the spider changed under them.
func (d *draft) conflict(ctx context.Context, edit jobs.Edit, refusal error) (answer, error) {
	stored, err := d.service.Store.Spider(ctx, edit.Name)
	switch {
	case errors.Is(err, model.ErrNotFound):
		return drawn(ctx, view.Gone(edit.Name))
	case err != nil:
		return answer{}, err
	case stored.Version == edit.Base:
		return answer{}, refusal
	}
	theirs, err := d.service.Store.SpiderVersion(ctx, stored.ID, stored.Version)
	if err != nil {
		return answer{}, err
	}
	mine, err := definition.Text(d.source)
	if err != nil {
		return answer{}, err
	}
	return drawn(ctx, view.Conflict(theirs, ui.Diff(theirs.Source, mine)))
}
