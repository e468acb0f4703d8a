package results

import (
	"context"
	"fmt"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// placeFormat writes a link's place in its queue as a cursor.
const placeFormat = "%d.%d"

// LinkQuery picks a page of a slot's links in one state. An empty Cursor is the start.
type LinkQuery struct {
	Frontier, Slot string
	State          model.LinkState
	Cursor         string
	Limit          int
}

// Links gives a page of links, and the cursor of the next page if there is one.
func Links(ctx context.Context, st *store.Store, q LinkQuery) (links []model.StoredLink, next string, err error) {
	var after model.LinkPlace
	if _, err := fmt.Sscanf(q.Cursor, placeFormat, &after.Priority, &after.Seq); err != nil && q.Cursor != "" {
		return nil, "", model.Refuse(model.ErrBadInput, "the cursor %.60q is not a place in a list of links", q.Cursor)
	}
	if links, err = st.Links(ctx, q.Frontier, q.Slot, q.State, after, q.Limit); len(links) == 0 {
		return nil, "", err
	}
	// Links with much data make a page short, so its length does not tell whether more follow.
	after = links[len(links)-1].Place()
	further, err := st.Links(ctx, q.Frontier, q.Slot, q.State, after, 1)
	if len(further) > 0 {
		next = fmt.Sprintf(placeFormat, after.Priority, after.Seq)
	}
	return links, next, err
}
