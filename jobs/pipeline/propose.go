package pipeline

import (
	"iter"

	"trawl.example/trawl/jobs/pipeline/schema"
	"trawl.example/trawl/model"
)

// proposalItems is as many as a proposal needs to read.
const proposalItems = 100_000

// ProposeSchema writes a JSON Schema that a run's items of one type all pass, for a validate
// stage. An empty type stands for every type.
func ProposeSchema(records iter.Seq2[model.Record, error], itemType string) (model.Object, error) {
	var proposal schema.Proposal
	read := 0
	for record, err := range records {
		if err != nil {
			return nil, err
		}
		if itemType != "" && record.Type != itemType {
			continue
		}
		fields := record.Item().Fields
		if fields.Get(changeField) != nil {
			fields = fields.Without(marks...)
		}
		proposal.Add(fields)
		if read++; read == proposalItems {
			break
		}
	}
	if read == 0 {
		return nil, model.Refuse(model.ErrBadInput, "the run has no items to propose a schema from")
	}
	return proposal.Schema(), nil
}
