package editor

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/tidwall/gjson"

	"trawl.example/trawl/jobs/crawl"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition"
	ui "trawl.example/trawl/templates"
	view "trawl.example/trawl/templates/editor"
	"trawl.example/trawl/web/editor/form"
	"trawl.example/trawl/web/editor/mirror"
	"trawl.example/trawl/web/site"
)

// previewPatience bounds the reading of a page, and the trial of filters.
const previewPatience = 10 * time.Second

// draft is one request about an unsaved definition.
type draft struct {
	*editor
	site.Query
	c      echo.Context
	source []byte
	// def is as much of the source as can be read.
	def *model.Definition
	// page is the position of the page type in view.
	page int
}

func (e *editor) draftOf(c echo.Context) *draft {
	d := &draft{editor: e, Query: site.QueryOf(c), c: c}
	d.source = []byte(d.Get("source"))
	d.def, _ = definition.Parse(d.source)
	d.page = max(0, min(int(d.Int("page")), len(d.def.Pages)-1))
	return d
}

// pageType is the page type at a position, or an empty one.
func (d *draft) pageType(position int) model.Page {
	if position < len(d.def.Pages) {
		return d.def.Pages[position]
	}
	return model.Page{}
}

// snapshot is the page fetched for the page type at a position, or nil.
func (d *draft) snapshot(position int) *snapshot {
	ids := d.Values["snapshot"]
	if position >= len(ids) {
		return nil
	}
	s := d.snapshots.get(ids[position], site.Caller(d.c).UserID)
	// Undo, or an edit of the YAML, may have moved the page type that it was fetched for.
	if s != nil && s.request.Page != d.pageType(position).Name && d.pagePosition(s.request.Page) >= 0 {
		return nil
	}
	return s
}

// path leads to the value that the action is about.
func (d *draft) path() (path view.Path) {
	for _, step := range gjson.Parse(d.Get("path")).Array() {
		if step.Type == gjson.Number {
			path = append(path, int(step.Int()))
		} else {
			path = append(path, step.Str)
		}
	}
	return path
}

// position gives the step of the path at a depth, which is -1 unless it counts into a list.
func (d *draft) position(depth int) int {
	if path := d.path(); depth < len(path) {
		if position, ok := path[depth].(int); ok {
			return position
		}
	}
	return -1
}

// extract reads the page fetched for the page type at a position, with the engine.
func (d *draft) extract(ctx context.Context, position int) (model.Extraction, error) {
	s := d.snapshot(position)
	if s == nil {
		return model.Extraction{}, errNoPage
	}
	ctx, cancel := context.WithTimeout(ctx, previewPatience)
	defer cancel()
	request := model.Request{URL: s.response.URL, Page: d.pageType(position).Name, Data: s.request.Data}
	if request.Data != nil {
		// The rule that led here may have been edited since, and now send other data.
		links := d.linksTo(ctx, position)
		if i := slices.IndexFunc(links, func(link model.Request) bool { return literal(link.URL) == s.request.URL }); i >= 0 {
			request.Data = links[i].Data
		}
	}
	return crawl.Extract(ctx, d.source, &request, s.response)
}

// linksTo gives the links to a page type that the pages fetched for other types have.
func (d *draft) linksTo(ctx context.Context, position int) (links []model.Request) {
	for other, page := range d.def.Pages {
		if s := d.snapshot(other); s != nil && other != position {
			// A page that cannot be read has no links.
			extraction, _ := crawl.Extract(ctx, d.source, &model.Request{URL: s.response.URL, Page: page.Name, Data: s.request.Data}, s.response)
			links = append(links, extraction.Links...)
		}
	}
	return slices.DeleteFunc(links, func(link model.Request) bool { return link.Page != d.pageType(position).Name || link.Method != "" })
}

var errNoPage = model.Refuse(model.ErrBadInput, "fetch a page to see its data here")

func (d *draft) survey() (*mirror.Page, *mirror.Survey, error) {
	s := d.snapshot(d.page)
	if s == nil {
		return nil, nil, errNoPage
	}
	page, err := mirror.Open(s.response)
	if err != nil {
		return nil, nil, err
	}
	return page, page.Survey(view.Path{"pages", d.page}, d.pageType(d.page)), nil
}

func (d *draft) draw(ctx context.Context) (answer, error) {
	in := form.Input{Definition: d.def, Section: d.Get("section"), Page: d.page, Pinned: d.Get("pinned"), Zone: d.Get("zone")}
	if _, err := crawl.Check(d.source); err != nil && !errors.As(err, &in.Problems) {
		return answer{}, err
	}
	if err := d.inform(ctx, &in); err != nil {
		return answer{}, err
	}
	limited, cancel := context.WithTimeout(ctx, previewPatience)
	defer cancel()
	parts := form.Build(limited, in)
	if parts.Preview = d.preview(ctx); d.Get("unreadable") == "true" {
		parts.Form = nil
	}
	result, err := drawn(ctx, parts.Draw())
	ids := d.Values["snapshot"]
	result.Page, result.Lost = &d.page, d.page < len(ids) && ids[d.page] != "" && d.snapshot(d.page) == nil
	return result, err
}

// inform adds what the open section needs beyond the definition.
func (d *draft) inform(ctx context.Context, in *form.Input) (err error) {
	if page, survey, err := d.survey(); err == nil {
		in.Matches, in.JSON, in.Proposal = survey.Matches, page.IsJSON(), d.snapshot(d.page).proposal
	}
	switch in.Section {
	case "pipeline", "feeds":
		in.Sample, err = d.sample(ctx)
	case "schedules":
		in.Spiders, err = d.service.Store.SpiderNames(ctx)
		in.Spiders = slices.DeleteFunc(in.Spiders, func(name string) bool { return name == d.def.Name })
	}
	return err
}

func (d *draft) preview(ctx context.Context) view.Preview {
	extraction, err := d.extract(ctx, d.page)
	if _, faulty := errors.AsType[model.Problems](err); faulty {
		return view.Preview{Note: "It goes on once the problems are mended."}
	} else if errors.Is(err, context.DeadlineExceeded) {
		return view.Preview{Note: "Reading this page takes longer than " + previewPatience.String() + "."}
	} else if err != nil {
		return view.Preview{Note: ui.Capital(err.Error())}
	}
	return view.Preview{Extraction: &extraction}
}
