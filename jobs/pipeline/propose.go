package pipeline

import (
	"context"
	"iter"
	"slices"

	"trawl.example/trawl/jobs/pipeline/schema"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// A proposal reads sampleItems of a type that has more, in equal shares from each of the run's stretches.
const sampleItems, sampleStretches = 10_000, 20

// ProposeSchema writes a JSON Schema that the items of one type all pass, for a validate
// stage. An empty type stands for every type.
func ProposeSchema(records iter.Seq2[model.Record, error], itemType string) (model.Object, error) {
	p := proposer{itemType: itemType}
	for record, err := range records {
		if err != nil {
			return nil, err
		}
		p.learn(record)
	}
	return p.finish()
}

// ProposeRunSchema is ProposeSchema for a run of any size. Of a large one it reads a sample, and
// asks that a field be filled only if the report, which covers every item, says that it always is.
func ProposeRunSchema(ctx context.Context, st *store.Store, run *model.Run, kind model.TypeReport) (model.Object, error) {
	if kind.Items <= sampleItems {
		return ProposeSchema(st.Records(ctx, run.ID, 0), kind.Type)
	}
	p := proposer{itemType: kind.Type}
	for i := range int64(sampleStretches) {
		from, to := run.Items*i/sampleStretches, run.Items*(i+1)/sampleStretches
		if err := p.sample(st.Records(ctx, run.ID, from), to); err != nil {
			return nil, err
		}
	}
	fields := run.Report.FieldsOf(kind.Type)
	p.Doubt(func(name string) bool {
		return !slices.ContainsFunc(fields, func(field model.FieldReport) bool { return field.Name == name && field.Filled == 1 })
	})
	return p.finish()
}

type proposer struct {
	schema.Proposal
	itemType string
	learned  int
}

func (p *proposer) learn(record model.Record) {
	if p.itemType != "" && record.Type != p.itemType {
		return
	}
	fields := record.Item().Fields
	if fields.Get(changeField) != nil {
		fields = fields.Without(marks...)
	}
	p.Add(fields)
	p.learned++
}

// sample learns one stretch's share, from the records before the index end.
func (p *proposer) sample(records iter.Seq2[model.Record, error], end int64) error {
	enough := p.learned + sampleItems/sampleStretches
	for record, err := range records {
		if err != nil || record.Index >= end || p.learned == enough {
			return err
		}
		p.learn(record)
	}
	return nil
}

func (p *proposer) finish() (model.Object, error) {
	if p.learned == 0 {
		return nil, model.Refuse(model.ErrBadInput, "the run has no items to propose a schema from")
	}
	return p.Schema(), nil
}
