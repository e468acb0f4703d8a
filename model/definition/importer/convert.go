package importer

import (
	"slices"

	"trawl.example/trawl/model"
)

// maxWork bounds the selectors visited, since one with several parents is visited for each.
const maxWork = 20_000

// converter turns Web Scraper's tree of selectors into page types: one for the
// start URLs, and one for each link that has selectors under it.
type converter struct {
	def       model.Definition
	selectors []*selector
	pages     []*pageType
	reached   map[*selector]bool
	notes     notes
	work      int
}

type pageType struct {
	model.Page
	// id is that of the link which leads here.
	id string
	// inherited names the columns that come with the request. Web Scraper repeats
	// a page's columns in the records of the pages that it leads to.
	inherited []string
	stale     bool
}

// scope is where selectors run: a whole page, or each row of it.
type scope struct {
	page *pageType
	// id names the selector that made it, and rows is its CSS.
	id, rows string
	// outer is the columns from outside the row.
	outer []model.Field
	// path is the selectors that enclose it.
	path []*selector
}

func (c *converter) convert() error {
	c.pageOf(rootID, nil)
	isStale := func(p *pageType) bool { return p.stale }
	for i := 0; i >= 0 && c.work <= maxWork; i = slices.IndexFunc(c.pages, isStale) {
		c.build(c.pages[i])
	}
	if c.work > maxWork {
		return refuse("the sitemap's selectors have too many parents to convert")
	}
	for _, page := range c.pages {
		c.def.Pages = append(c.def.Pages, page.Page)
	}
	for _, s := range c.selectors {
		if !c.reached[s] {
			c.notes.add("%q is left out: no selector that was carried over leads to it", s.id)
		}
	}
	return nil
}

// pageOf gives the page type behind a link, and marks it for building if it has gained columns.
func (c *converter) pageOf(id string, columns []model.Field) *pageType {
	i := slices.IndexFunc(c.pages, func(p *pageType) bool { return p.id == id })
	if i < 0 {
		i, c.pages = len(c.pages), append(c.pages, &pageType{id: id, Page: model.Page{Name: c.pageName(id)}, stale: true})
	}
	page := c.pages[i]
	for _, column := range columns {
		if !slices.Contains(page.inherited, column.Name) {
			page.inherited, page.stale = append(page.inherited, column.Name), true
		}
	}
	return page
}

func (c *converter) pageName(id string) string {
	name := id
	if id == rootID {
		name = "start"
	}
	for slices.ContainsFunc(c.pages, func(p *pageType) bool { return p.Name == name }) {
		name += " page"
	}
	return name
}

func (c *converter) build(page *pageType) {
	page.Page, page.stale = model.Page{Name: page.Name}, false
	ids := []string{page.id}
	// Pagination leads to more pages of the same type, and the selectors under it run on all of them.
	for i := 0; i < len(ids); i++ {
		for _, s := range c.children(ids[i]) {
			if s.kind == "Pagination" && !slices.Contains(ids, s.id) {
				ids = append(ids, s.id)
			}
		}
	}
	c.fill(scope{page: page, id: page.Name, outer: inheritedFields(page)}, c.children(ids...))
}

func (c *converter) children(ids ...string) (children []*selector) {
	for _, s := range c.selectors {
		if slices.ContainsFunc(s.parents, func(parent string) bool { return slices.Contains(ids, parent) }) {
			c.reached[s], children = true, append(children, s)
		}
	}
	c.work += len(children)
	return children
}

// fill adds a scope's rules to its page. Its columns go into the records of each
// branch or, when it has none, into a record of their own.
func (c *converter) fill(at scope, children []*selector) {
	own, branches := c.sort(at, "", children)
	recorded := false
	for _, b := range branches {
		recorded = c.branch(at, own, b) || recorded
	}
	if !recorded && len(own) > 0 {
		at.record(own)
	}
}

func (at scope) each() *model.Each {
	if at.rows == "" {
		return nil
	}
	return &model.Each{Selector: model.Selector{CSS: at.rows}}
}

func (at scope) record(own []model.Field) {
	at.page.Items = append(at.page.Items, model.ItemRule{Type: at.id, Each: at.each(), Fields: merge(at.outer, own)})
}

// branch is a selector that makes records or leads to other pages, with its CSS within the scope.
type branch struct {
	*selector
	css string
}

// sort separates the selectors that give one column from the branches.
func (c *converter) sort(at scope, prefix string, children []*selector) (own []model.Field, branches []branch) {
	for _, s := range children {
		css, ok := c.css(s)
		if !ok || c.work > maxWork {
			continue
		}
		if css = within(prefix, css); len(css)+len(at.rows) > maxCSS {
			c.notes.add("%q is left out: with those around it, its selector is over %d characters long", s.id, maxCSS)
			continue
		}
		switch c.noteBrowserWork(at.page, s); {
		case s.isElement() && slices.Contains(at.path, s):
			c.notes.add("%q is read at one level only, not within itself", s.id)
		case s.isElement() && !s.multiple:
			inner := at
			inner.path = append(slices.Clip(at.path), s)
			columns, more := c.sort(inner, css, c.children(s.id))
			own, branches = append(own, columns...), append(branches, more...)
		case s.isElement(), c.leadsOn(s), s.kind == "Table", s.multiple && s.kind != "Group" && at.rows == "":
			branches = append(branches, branch{s, css})
		default:
			own = append(own, c.columns(s, at.relative(css), s.multiple)...)
		}
	}
	return own, branches
}

func (c *converter) leadsOn(s *selector) bool {
	hasChildren := slices.ContainsFunc(c.selectors, func(child *selector) bool { return slices.Contains(child.parents, s.id) })
	return s.kind == "Pagination" || s.kind == "SitemapXmlLink" || s.kind == "Link" && hasChildren
}

// branch adds a branch's rules, and reports whether the scope's own columns went with them.
func (c *converter) branch(at scope, own []model.Field, b branch) bool {
	switch {
	case b.kind == "SitemapXmlLink":
		c.addSitemaps(b.selector)
		return false
	case b.kind == "Pagination", b.kind == "Link" && slices.Contains(b.parents, b.id):
		c.paginate(at, b)
		return false
	case c.leadsOn(b.selector):
		c.follow(at, own, b)
		return true
	}
	rows := c.rowsOf(at, own, b)
	switch {
	case b.kind == "Table":
		c.addTable(rows, b.selector)
	case b.isElement():
		c.fill(rows, c.children(b.id))
	default:
		rows.record(c.columns(b.selector, ":scope", false))
	}
	return at.rows == ""
}

// rowsOf gives the scope of each of a branch's matches.
func (c *converter) rowsOf(at scope, own []model.Field, b branch) scope {
	rows := scope{page: at.page, id: b.id, rows: within(at.rows, b.css), outer: at.outer, path: append(slices.Clip(at.path), b.selector)}
	if at.rows == "" {
		rows.outer = merge(at.outer, c.fromPage(own))
	} else if len(own) > 0 {
		c.notes.add("the columns of %q come as items of their own, and are not repeated in those of %q", at.id, b.id)
	}
	return rows
}

// merge lets a later column replace an earlier one of the same name.
func merge(lists ...[]model.Field) (merged []model.Field) {
	places := map[string]int{}
	for _, field := range slices.Concat(lists...) {
		if i, taken := places[field.Name]; taken {
			merged[i] = field
		} else {
			places[field.Name], merged = len(merged), append(merged, field)
		}
	}
	return merged
}
