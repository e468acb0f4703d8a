package importer

import (
	"slices"
	"strings"

	"trawl.example/trawl/model"
)

// scrolls stands in for scrolling until a page stops growing.
const scrolls = 20

func (c *converter) follow(at scope, own []model.Field, link branch) {
	css := at.relative(link.css)
	if link.multiple {
		at, own, css = c.rowsOf(at, own, link), nil, ":scope"
	}
	data := merge(at.outer, own, c.columns(link.selector, css, false))
	at.page.Follow = append(at.page.Follow, model.Follow{
		Each: at.each(), Selector: model.Selector{CSS: css}, Data: data, Page: c.pageOf(link.id, data).Name,
	})
	if !link.multiple && at.rows == "" {
		c.notes.add("%q follows every link that matches, not only the first", link.id)
	}
}

// paginate passes on only what the page inherited, not its own columns.
func (c *converter) paginate(at scope, link branch) {
	rule := model.Follow{Selector: model.Selector{CSS: within(at.rows, link.css)}, Data: inheritedFields(at.page)}
	if link.kind == "Link" {
		rule.Page = c.pageOf(link.id, rule.Data).Name
	}
	switch how := link.text("paginationType"); how {
	case "clickMore", "clickOnce":
		render(at.page).Click = rule.CSS
		c.notes.add("%q is clicked in a browser, and only the page as it then stands is read; if the clicks replace the rows, follow the pages' URLs instead", link.id)
		return
	case "auto":
		c.notes.add("%q follows the href of what it matches; if that is a button, use render with click instead", link.id)
	default:
		c.noteLinkType(link.selector, how)
	}
	at.page.Follow = append(at.page.Follow, rule)
}

func (c *converter) noteLinkType(link *selector, how string) {
	if how != "" && how != "linkFromHref" {
		c.notes.add("%q now reads the link's href; its setting %s is not carried over", link.id, how)
	}
}

func (c *converter) addSitemaps(s *selector) {
	match := c.pattern(s, s.text("sitemapXmlUrlRegex"))
	for _, url := range s.options.Get("sitemapXmlUrls").Array() {
		start := model.Start{Sitemap: trim(url.String()), Match: match, Page: c.pageOf(s.id, nil).Name}
		if start.Sitemap != "" && !slices.ContainsFunc(c.def.Start, func(other model.Start) bool { return other.Sitemap == start.Sitemap && other.Page == start.Page }) {
			c.def.Start = append(c.def.Start, start)
		}
	}
	if s.options.Get("sitemapXmlMinimumPriority").Float() > 0.1 {
		c.notes.add("%q takes URLs of any priority; its minimum is not carried over", s.id)
	}
}

func render(page *pageType) *model.Render {
	if page.Render == nil {
		page.Render = new(model.Render)
	}
	return page.Render
}

// noteBrowserWork carries over scrolling and clicking as far as render can.
func (c *converter) noteBrowserWork(page *pageType, s *selector) {
	if s.kind == "ElementScroll" || s.options.Get("scroll").Bool() {
		render(page).Scroll = scrolls
		c.notes.add("%q scrolls %d times in a browser; raise render.scroll if the page is longer", s.id, scrolls)
	}
	if button := s.text("clickElementSelector"); s.kind == "ElementClick" && c.isCSS(s, button) {
		render(page).Click = button
		c.notes.add("%q clicks in a browser, and only the page as it then stands is read; rows that a click replaces are lost", s.id)
	}
	if s.options.Get("elementLimit").Int() > 0 {
		c.notes.add("%q takes every match; its limit is not carried over", s.id)
	}
	if s.options.Get("delay").Int() > 0 && !strings.HasPrefix(s.kind, "Element") {
		c.notes.add("%q had a delay, so the page may need JavaScript; if so, add render with wait_for", s.id)
	}
}
