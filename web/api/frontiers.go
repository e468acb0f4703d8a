package api

import (
	"context"

	"trawl.example/trawl/jobs/frontier"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition"
	"trawl.example/trawl/web/results"
)

// OfSlot is the part of a request that names a frontier's slot.
type OfSlot struct {
	Frontier string `path:"frontier"`
	Slot     string `path:"slot"`
}

type queued struct {
	Queued int64 `json:"queued" doc:"How many links joined the queue."`
}

func (a *api) routeFrontiers() {
	s := a.section("Frontiers", "Queues of links that outlive runs.")
	list(s, operation{route: "GET /frontiers", role: viewer, summary: "List frontiers"}, whole(a.store.Frontiers))
	list(s, operation{route: "GET /frontiers/{frontier}/slots", role: viewer, summary: "List a frontier's slots"}, a.listSlots)
	answer(s, operation{route: "GET /frontiers/{frontier}/slots/{slot}", role: viewer, summary: "Get a slot's counts"},
		func(ctx context.Context, in *OfSlot) (model.Slot, error) {
			return a.store.Slot(ctx, in.Frontier, in.Slot)
		})
	list(s, operation{route: "GET /frontiers/{frontier}/slots/{slot}/links", role: viewer, summary: "List a slot's links"}, a.listLinks)
	answer(s, operation{
		route: "POST /frontiers/{frontier}/slots/{slot}/links", role: editor, summary: "Add links to a slot", takes: text("text/plain"),
		notes: "The body has one URL on each line. Those that the slot has seen before are skipped.",
	}, a.addLinks)
	answer(s, operation{route: "POST /frontiers/{frontier}/slots/{slot}/retry", role: editor, summary: "Queue a slot's failed links again"},
		func(ctx context.Context, in *OfSlot) (queued, error) {
			count, err := a.store.RetryLinks(ctx, in.Frontier, in.Slot)
			return queued{count}, err
		})
	perform(s, operation{route: "DELETE /frontiers/{frontier}/slots/{slot}", role: editor, summary: "Clear a slot"},
		func(ctx context.Context, in *OfSlot) error { return a.store.ClearSlot(ctx, in.Frontier, in.Slot) })
}

func (a *api) listSlots(ctx context.Context, in *struct {
	Frontier string `path:"frontier"`
	Paging[uint]
},
) (page[model.Slot], error) {
	slots, err := a.store.Slots(ctx, in.Frontier)
	return sliced(slots, in.Paging), err
}

type link struct {
	model.Link
	Attempts int    `json:"attempts" doc:"How many runs have failed on it."`
	Error    string `json:"error,omitempty"`
}

func (a *api) listLinks(ctx context.Context, in *struct {
	OfSlot
	State model.LinkState `query:"state" enum:"queued,leased,failed,done" default:"queued"`
	Paging[string]
},
) (page[link], error) {
	links, next, err := results.Links(ctx, a.store, results.LinkQuery{Frontier: in.Frontier, Slot: in.Slot, State: in.State, Cursor: in.Cursor, Limit: in.size()})
	return mapped(page[model.StoredLink]{links, next}, func(l model.StoredLink) link { return link{l.Link, l.Attempts, l.Error} }), err
}

func (a *api) addLinks(ctx context.Context, in *struct {
	OfSlot
	Priority int `query:"priority" doc:"Lower is read sooner."`
},
) (out queued, err error) {
	body, err := readBody(ctx)
	if err != nil {
		return out, err
	}
	lines, err := definition.Text(body)
	if err != nil {
		return out, err
	}
	links, err := frontier.ParseLinks(lines, in.Priority)
	if err == nil {
		out.Queued, err = a.store.AddLinks(ctx, in.Frontier, in.Slot, links)
	}
	return out, err
}
