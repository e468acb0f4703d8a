package exporter

import (
	"context"
	"fmt"
	"slices"
	"time"

	"go.starlark.net/starlark"

	"trawl.example/trawl/jobs/script"
	"trawl.example/trawl/model"
)

// A runaway expression takes its whole limit of steps on every item. Once slow
// failures have wasted this much time, it is no longer asked.
const (
	slowFailure = 20 * time.Millisecond
	mostWasted  = 10 * time.Second
)

// question is a user's expression, as one goroutine asks it of item after item.
type question struct {
	key    string
	expr   *script.Func
	wasted time.Duration
	last   error
}

func (q *question) ask(ctx context.Context, args ...starlark.Value) (bool, error) {
	if q.wasted >= mostWasted {
		return false, q.last
	}
	start := time.Now()
	yes, err := q.expr.Test(ctx, args...)
	if err == nil {
		return yes, nil
	}
	if took := time.Since(start); took > slowFailure {
		q.wasted += took
	}
	q.last = fmt.Errorf("%s: %w", q.key, err)
	return false, q.last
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
