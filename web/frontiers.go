package web

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"trawl.example/trawl/jobs/frontier"
	"trawl.example/trawl/model"
	"trawl.example/trawl/templates"
	"trawl.example/trawl/templates/pages"
	"trawl.example/trawl/web/results"
	"trawl.example/trawl/web/site"
)

func (s *Server) frontierList(ctx context.Context, query site.Query) (site.View, error) {
	frontiers, err := s.service.Store.Frontiers(ctx)
	return site.View{Component: pages.Frontiers(window(frontiers, "/frontiers", query)), Live: true}, err
}

func (s *Server) frontierPage(ctx context.Context, query site.Query) (site.View, error) {
	name := query.Get("frontier")
	slots, err := s.service.Store.Slots(ctx, name)
	slots, paging := window(slots, templates.Path("frontiers", name), query)
	return site.View{Component: pages.Frontier(name, slots, paging), Live: true}, err
}

func (s *Server) slotPage(ctx context.Context, query site.Query) (view site.View, err error) {
	v := pages.Slot{Frontier: query.Get("frontier"), State: cmp.Or(model.LinkState(query.Get("state")), model.LinkQueued)}
	if v.Slot, err = s.service.Store.Slot(ctx, v.Frontier, query.Get("slot")); err != nil {
		return view, err
	}
	links, next, err := results.Links(ctx, s.service.Store, results.LinkQuery{
		Frontier: v.Frontier, Slot: v.Name, State: v.State, Cursor: query.Get("after"), Limit: pageRows,
	})
	v.Links, v.Paging = links, pager{path: templates.SlotPath(v.Frontier, v.Name), cursor: "after", kept: []string{"state"}}.links(query, next != "", next)
	return site.View{Component: v.Page(), Live: true}, err
}

func (s *Server) addLinks(ctx context.Context, query site.Query) (string, string, error) {
	name, slot := strings.TrimSpace(query.Get("frontier")), strings.TrimSpace(query.Get("slot"))
	priority, err := strconv.Atoi(cmp.Or(query.Get("priority"), "0"))
	if err != nil {
		return "", "", model.Refuse(model.ErrBadInput, "the priority %q is not a whole number", query.Get("priority"))
	}
	links, err := frontier.ParseLinks(query.Get("urls"), priority)
	if err != nil {
		return "", "", err
	}
	added, err := s.service.Store.AddLinks(ctx, name, slot, links)
	message := "Queued " + templates.Count(added, "new link") + "."
	if known := int64(len(links)) - added; known > 0 {
		message += " Skipped " + templates.Number(known) + " seen before."
	}
	return templates.SlotPath(name, slot), message, err
}

func (s *Server) retryLinks(ctx context.Context, query site.Query) (string, string, error) {
	queued, err := s.service.Store.RetryLinks(ctx, query.Get("frontier"), query.Get("slot"))
	return templates.SlotPath(query.Get("frontier"), query.Get("slot")), "Queued " + templates.Count(queued, "link") + " again.", err
}

func (s *Server) clearSlot(ctx context.Context, query site.Query) (string, string, error) {
	return templates.Path("frontiers", query.Get("frontier")), "Slot " + query.Get("slot") + " is cleared.",
		s.service.Store.ClearSlot(ctx, query.Get("frontier"), query.Get("slot"))
}
