package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"time"

	"trawl.example/trawl/model/access"
	"trawl.example/trawl/model/store"
	"trawl.example/trawl/web/watch"
)

const (
	// heartbeat is the longest silence of a stream, since proxies close idle ones. The token is checked as often.
	heartbeat = 15 * time.Second
	// liveBatches bounds an event of a run that goes on, which may have very many batches.
	liveBatches = 100
)

func (a *api) followRun(ctx context.Context, in *OfRun, w http.ResponseWriter) error {
	events, checked := watch.NewEvents(w), time.Now()
	poll := func(ctx context.Context) ([]byte, bool, error) { return a.pollRun(ctx, in.ID) }
	var sent []byte
	for update := range a.watched.Watch(ctx, strconv.FormatInt(in.ID, 10), poll) {
		if update.Err != nil {
			return update.Err
		}
		if time.Since(checked) > heartbeat {
			if _, err := a.site.Identify(exchangeOf(ctx).Request()); errors.Is(err, access.ErrUnauthorized) {
				break
			}
			sent, checked = nil, time.Now()
		}
		if !bytes.Equal(update.Value, sent) && events.Send("run", update.Value) != nil {
			break
		}
		if sent = update.Value; update.Last && events.Send("end", update.Value) == nil {
			return nil
		}
	}
	// The run goes on, so the stream must not close as it does at a run's end.
	panic(http.ErrAbortHandler)
}

func (a *api) pollRun(ctx context.Context, id int64) (event []byte, ended bool, err error) {
	run, err := a.store.RunWithoutBatches(ctx, id)
	if err != nil {
		return nil, false, err
	}
	query := store.BatchQuery{RunID: id, NewestFirst: true}
	if !run.Status.Ended() {
		query.Limit = liveBatches
	}
	if run.Batches, err = a.store.Batches(ctx, query); err != nil {
		return nil, false, err
	}
	slices.Reverse(run.Batches)
	event, err = json.Marshal(run)
	return event, run.Status.Ended(), err
}
