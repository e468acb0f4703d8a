package api

import (
	"cmp"
	"context"
	"fmt"
)

const (
	usualRows = 100
	mostRows  = 1000
)

// Paging is the part of a request that picks a page of a list.
type Paging[Cursor any] struct {
	Limit  int    `query:"limit" minimum:"0" doc:"The most rows in the page, up to 1000."`
	Cursor Cursor `query:"cursor" doc:"Where the page begins. The Link header of the page before sets it."`
}

func (p Paging[Cursor]) size() int { return min(cmp.Or(p.Limit, usualRows), mostRows) }

// page is a part of a list. Its next is the cursor of the part that follows, or empty.
type page[Row any] struct {
	rows []Row
	next string
}

// cut makes a page of rows that were read with one to spare.
func cut[Row, Cursor any](rows []Row, size int, cursor func(last Row) Cursor) page[Row] {
	if len(rows) <= size {
		return page[Row]{rows: rows}
	}
	return page[Row]{rows[:size], fmt.Sprint(cursor(rows[size-1]))}
}

type listed[Row any] struct {
	Link string `header:"Link" doc:"The next page, as rel=\"next\". The last page has none."`
	Body []Row  `nullable:"false"`
}

// list adds an operation that gives a page of a list.
func list[In, Row any](s section, op operation, handler func(context.Context, *In) (page[Row], error)) {
	handle(s, op, func(ctx context.Context, in *In) (*listed[Row], error) {
		found, err := handler(ctx, in)
		out := &listed[Row]{Body: append([]Row{}, found.rows...)}
		if found.next != "" {
			address := exchangeOf(ctx).Request().URL
			query := address.Query()
			query.Set("cursor", found.next)
			out.Link = fmt.Sprintf(`<%s%s?%s>; rel="next"`, s.site.Prefix, address.EscapedPath(), query.Encode())
		}
		return out, err
	})
}

// sliced makes a page of a list that is short enough to read whole. Its cursor counts rows.
func sliced[Row any](rows []Row, p Paging[uint]) page[Row] {
	return cut(rows[min(p.Cursor, uint(len(rows))):], p.size(), func(Row) uint { return p.Cursor + uint(p.size()) })
}

// mapped turns each row of a page into what the API shows of it.
func mapped[Row, Shown any](p page[Row], show func(Row) Shown) page[Shown] {
	shown := page[Shown]{next: p.next}
	for _, row := range p.rows {
		shown.rows = append(shown.rows, show(row))
	}
	return shown
}

// whole makes a handler of a list that is always read whole.
func whole[Row any](read func(context.Context) ([]Row, error)) func(context.Context, *Paging[uint]) (page[Row], error) {
	return func(ctx context.Context, in *Paging[uint]) (page[Row], error) {
		rows, err := read(ctx)
		return sliced(rows, *in), err
	}
}
