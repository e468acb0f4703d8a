package exporter

import (
	"context"
	"time"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"

	"trawl.example/trawl/model"
)

// endTrigger is recorded for the batch that the end of the run closes.
const endTrigger = "end"

// trigger decides when a batch that holds at least one item is to close.
// It keeps no state of its own, so a new batch resets every trigger.
type trigger interface {
	// name is what the batch records.
	name() string
	fires(ctx context.Context, b *progress, at moment) (bool, error)
}

// moment is when a trigger is asked.
type moment int

const (
	// beforeItem: an item waits, and starts the next batch if this one closes.
	beforeItem moment = iota
	afterItem
	// onTimer: the time that a trigger waits for may have come.
	onTimer
)

// progress is what triggers know of the open batch.
type progress struct {
	items int64
	// bytes is the size before post-processing, and nextBytes the same with the waiting item.
	bytes, nextBytes int64
	opened           time.Time
	first, last      model.Record
}

// triggers are asked in this order, so the first of two that fire together is recorded.
func (f *feed) triggers() (list []trigger) {
	if f.Batch.Items > 0 {
		list = append(list, itemsTrigger(f.Batch.Items))
	}
	if f.Batch.Size > 0 {
		list = append(list, sizeTrigger(f.Batch.Size))
	}
	if f.Batch.Duration > 0 {
		list = append(list, durationTrigger(f.Batch.Duration))
	}
	if f.when != nil {
		list = append(list, &whenTrigger{question{key: "batch.when", expr: f.when}})
	}
	return list
}

type itemsTrigger int64

func (itemsTrigger) name() string { return "items" }

func (limit itemsTrigger) fires(_ context.Context, b *progress, _ moment) (bool, error) {
	return b.items >= int64(limit), nil
}

type sizeTrigger int64

func (sizeTrigger) name() string { return "size" }

func (limit sizeTrigger) fires(_ context.Context, b *progress, at moment) (bool, error) {
	return b.bytes >= int64(limit) || at == beforeItem && b.nextBytes > int64(limit), nil
}

type durationTrigger time.Duration

func (durationTrigger) name() string { return "duration" }

func (limit durationTrigger) fires(_ context.Context, b *progress, at moment) (bool, error) {
	return at != afterItem && time.Since(b.opened) >= time.Duration(limit), nil
}

type whenTrigger struct{ question }

func (*whenTrigger) name() string { return "when" }

func (t *whenTrigger) fires(ctx context.Context, b *progress, at moment) (bool, error) {
	if at != afterItem {
		return false, nil
	}
	return t.ask(ctx, itemValue(b.last), starlarkstruct.FromStringDict(starlark.String("batch"), starlark.StringDict{
		"items":   starlark.MakeInt64(b.items),
		"bytes":   starlark.MakeInt64(b.bytes),
		"seconds": starlark.Float(time.Since(b.opened).Seconds()),
		"first":   itemValue(b.first),
	}))
}
