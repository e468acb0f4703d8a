package results

import (
	"context"

	"trawl.example/trawl/jobs/pipeline"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// ProposeStages gives a validate stage for each item type of a run, with a schema that its items fit.
func ProposeStages(ctx context.Context, st *store.Store, run *model.Run) ([]model.Stage, error) {
	var stages []model.Stage
	for _, kind := range run.Report.Types {
		if kind.Items == 0 {
			continue
		}
		schema, err := pipeline.ProposeRunSchema(ctx, st, run, kind)
		if err != nil {
			return nil, err
		}
		stages = append(stages, model.Stage{Use: "validate", Types: []string{kind.Type}, Schema: schema})
	}
	if len(stages) == 0 {
		return nil, model.Refuse(model.ErrConflict, "run %d has no items to propose a schema from", run.ID)
	}
	return stages, nil
}
