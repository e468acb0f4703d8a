package editor

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"trawl.example/trawl/jobs/crawl"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition"
	ui "trawl.example/trawl/templates"
	view "trawl.example/trawl/templates/editor"
	"trawl.example/trawl/web/demo"
	"trawl.example/trawl/web/site"
)

// mostRequired is how many fields a new spider requires, of those that every row of its first page has.
const mostRequired = 3

var examples = []view.Example{
	{Label: "A shop", URL: "http://" + demo.Host + "/shop/"},
	{Label: "Council meetings", URL: "http://" + demo.Host + "/council/"},
	{Label: "A JSON API", URL: "http://" + demo.Host + "/api/products"},
}

func (e *editor) editPage(c echo.Context) error {
	spider, err := e.service.Store.Spider(c.Request().Context(), site.QueryOf(c).Get("name"))
	if err != nil {
		return err
	}
	return e.Render(c, http.StatusOK, view.Opening{Source: spider.Source, Name: spider.Name, Base: spider.Version, Section: "pages"}.Page())
}

// newPage asks for a URL. With page it opens the spider proposed for that snapshot, and with blank an empty one at that tab.
func (e *editor) newPage(c echo.Context) error {
	ctx, url := c.Request().Context(), strings.TrimSpace(c.QueryParam("url"))
	if s := e.snapshots.get(c.QueryParam("page"), site.Caller(c).UserID); s != nil {
		def, err := proposed(ctx, s, url)
		if err != nil {
			return err
		}
		return e.openNew(c, def, view.Opening{Snapshot: s.view(), Section: "pages"})
	}
	if section := c.QueryParam("blank"); section != "" {
		def := model.Definition{Name: "spider", Start: []model.Start{{URL: withScheme(url)}}, Pages: []model.Page{{Name: "listing"}}}
		return e.openNew(c, def, view.Opening{Section: section})
	}
	return e.Render(c, http.StatusOK, view.New(url, "", examples))
}

// build fetches the pasted URL.
func (e *editor) build(c echo.Context) error {
	d := &draft{editor: e, c: c, source: []byte("name: preview"), def: &model.Definition{}}
	url := withScheme(strings.TrimSpace(c.FormValue("url")))
	s, err := d.take(c.Request().Context(), model.Request{URL: url})
	if err != nil {
		return e.Render(c, http.StatusOK, view.New(url, err.Error(), examples))
	}
	return e.Redirect(c, ui.WithQuery("/spiders/new", "page", s.id, "url", url))
}

// proposed completes a page's proposal with validation and a CSV feed.
func proposed(ctx context.Context, s *snapshot, url string) (model.Definition, error) {
	def := *s.proposal.Definition
	def.Feeds = []model.Feed{{Name: "items", Format: "csv"}}
	if strings.Contains(url, demo.Host) {
		def.Name = "my-first-spider"
	}
	if strings.Contains(url, "[") {
		// The pasted URL has a range, of which the snapshot is only the first page.
		def.Start = []model.Start{{URL: url}}
	}
	source, err := definition.YAML(&def)
	// If the page cannot be read, nothing is required and the preview says why.
	extraction, _ := crawl.Extract(ctx, []byte(source), &model.Request{URL: s.response.URL}, s.response)
	def.Pipeline.Items = []model.Stage{{Use: "validate", Required: alwaysFilled(extraction.Items)}}
	return def, err
}

func alwaysFilled(items []model.Item) []string {
	if len(items) == 0 {
		return nil
	}
	names := slices.DeleteFunc(items[0].Fields.Names(), func(name string) bool {
		return slices.ContainsFunc(items, func(item model.Item) bool { return !model.Filled(item.Fields.Get(name)) })
	})
	return names[:min(len(names), mostRequired)]
}

// openNew opens a definition under a name that no spider has.
func (e *editor) openNew(c echo.Context, def model.Definition, opening view.Opening) error {
	taken, err := e.service.Store.SpiderNames(c.Request().Context())
	if err != nil {
		return err
	}
	if slices.Contains(taken, def.Name) {
		def.Name = view.Numbered(def.Name+"-", 2, taken)
	}
	if opening.Source, err = definition.YAML(&def); err != nil {
		return err
	}
	return e.Render(c, http.StatusOK, opening.Page())
}
