package exporter

import (
	"context"
	"fmt"
	"slices"

	"go.starlark.net/starlark"

	"trawl.example/trawl/jobs/script"
	"trawl.example/trawl/model"
)

// question is a user's expression, which names its key when it fails.
type question struct {
	key  string
	expr *script.Func
}

func (q question) ask(ctx context.Context, args ...starlark.Value) (bool, error) {
	yes, err := q.expr.Test(ctx, args...)
	if err != nil {
		return false, fmt.Errorf("%s: %w", q.key, err)
	}
	return yes, nil
}

func itemValue(record model.Record) starlark.Value { return script.FromValue(record.Item().Fields) }

// filter decides which items a feed accepts. It belongs to one goroutine.
type filter struct {
	types []string
	where question
}

func (f *feed) filter() *filter {
	return &filter{f.Filter.Types, question{key: "filter.where", expr: f.where}}
}

func (f *filter) accepts(ctx context.Context, record model.Record) (bool, error) {
	if len(f.types) > 0 && !slices.Contains(f.types, record.Type) {
		return false, nil
	}
	if f.where.expr == nil {
		return true, nil
	}
	return f.where.ask(ctx, itemValue(record))
}
