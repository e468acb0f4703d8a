package web

import (
	"fmt"
	"net/url"

	"trawl.example/trawl/templates/pages"
	"trawl.example/trawl/web/site"
)

const (
	// pageRows is the length of a page of most lists.
	pageRows = 50
	// windowRows is that of a list which is read whole, and seldom needs a second page.
	windowRows = 200
)

// window gives the page that the query asks for of a list that was read whole.
func window[Row any](rows []Row, path string, query site.Query) ([]Row, pages.Paging) {
	from := query.Int("from")
	rows, more := trim(rows[min(from, int64(len(rows))):], windowRows)
	return rows, pager{path: path, cursor: "from"}.links(query, more, from+windowRows)
}

// trim cuts a list that was read with one row to spare, and reports whether there are more.
func trim[Row any](rows []Row, limit int) ([]Row, bool) {
	return rows[:min(len(rows), limit)], len(rows) > limit
}

// pager makes the links between the pages of a list.
type pager struct {
	path string
	// cursor names the parameter that says where a page begins.
	cursor string
	// kept names the parameters that stay the same from page to page.
	kept   []string
	anchor string
}

// links gives the paging of the page that the query asks for. With more, the next begins at next.
func (p pager) links(query site.Query, more bool, next any) pages.Paging {
	values := url.Values{}
	for _, name := range p.kept {
		if query.Get(name) != "" {
			values[name] = query.Values[name]
		}
	}
	var paging pages.Paging
	if query.Get(p.cursor) != "" {
		paging.First = p.path + "?" + values.Encode() + p.anchor
	}
	if more {
		values.Set(p.cursor, fmt.Sprint(next))
		paging.Next = p.path + "?" + values.Encode() + p.anchor
	}
	return paging
}

// last gives the last row of a list, or an empty one.
func last[Row any](rows []Row) (row Row) {
	if len(rows) > 0 {
		row = rows[len(rows)-1]
	}
	return row
}
