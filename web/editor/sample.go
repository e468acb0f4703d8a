package editor

import (
	"context"
	"fmt"
	"iter"

	"trawl.example/trawl/jobs/pipeline"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
	view "trawl.example/trawl/templates/editor"
	"trawl.example/trawl/web/editor/form"
)

const sampleSize = 200

// sample gives the items of the fetched pages or, if that has more, of the spider's last run.
func (d *draft) sample(ctx context.Context) (form.Sample, error) {
	sample := form.Sample{From: "the preview"}
	for position := range d.def.Pages {
		// A page that cannot be read adds nothing, and the preview says why.
		extraction, _ := d.extract(ctx, position)
		sample.Items = append(sample.Items, extraction.Items[:min(len(extraction.Items), sampleSize-len(sample.Items))]...)
	}
	runs, err := d.service.Store.Runs(ctx, store.RunQuery{Spider: d.def.Name, Limit: 1})
	if err != nil || d.def.Name == "" || len(runs) == 0 || min(runs[0].Items, sampleSize) <= int64(len(sample.Items)) {
		return sample, err
	}
	items, err := d.firstItems(ctx, runs[0].ID)
	if len(items) > len(sample.Items) {
		sample = form.Sample{Items: items, From: fmt.Sprint("run ", runs[0].ID)}
	}
	return sample, err
}

func (d *draft) firstItems(ctx context.Context, runID int64) (items []model.Item, err error) {
	for record, err := range d.service.Store.Records(ctx, runID, 0) {
		if err != nil || len(items) == sampleSize {
			return items, err
		}
		items = append(items, record.Item())
	}
	return items, nil
}

func (d *draft) addCondition(ctx context.Context) (answer, error) {
	sample, err := d.sample(ctx)
	if err != nil {
		return answer{}, err
	}
	condition := form.Condition{Field: d.Get("field"), Operator: d.Get("operator"), Value: d.Get("value")}
	where, err := condition.AddTo(d.Lines("current"), sample.Items)
	return answer{Edits: []view.Edit{view.Set(d.path(), where)}}, err
}

func (d *draft) proposeSchema(ctx context.Context) (answer, error) {
	sample, err := d.sample(ctx)
	if err != nil {
		return answer{}, err
	}
	if len(sample.Items) == 0 {
		return answer{}, model.Refuse(model.ErrBadInput, "there are no sample items yet; start a test run first")
	}
	var itemType string
	if i, stages := d.position(2), d.def.Pipeline.Items; i >= 0 && i < len(stages) && len(stages[i].Types) == 1 {
		itemType = stages[i].Types[0]
	}
	schema, err := pipeline.ProposeSchema(asRecords(sample.Items), itemType)
	return answer{Edits: []view.Edit{view.Set(d.path(), schema)}, Message: "The schema fits the items from " + sample.From + "."}, err
}

func asRecords(items []model.Item) iter.Seq2[model.Record, error] {
	return func(yield func(model.Record, error) bool) {
		for _, item := range items {
			if !yield(model.Record{Type: item.Type, JSON: model.Text(item.Fields)}, nil) {
				return
			}
		}
	}
}
