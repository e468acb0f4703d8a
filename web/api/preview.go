package api

import (
	"context"
	"net/http"

	"trawl.example/trawl/jobs/crawl"
	"trawl.example/trawl/jobs/extract/propose"
	"trawl.example/trawl/jobs/fetch"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition"
	"trawl.example/trawl/web/site"
)

type preview struct {
	URL         string          `json:"url" doc:"The page's address after redirects."`
	Status      int             `json:"status"`
	Items       []item          `json:"items"`
	Links       []model.Request `json:"links"`
	Unconverted []unconverted   `json:"unconverted,omitempty" doc:"Values that became null because they would not convert."`
	Unmatched   []unmatched     `json:"unmatched,omitempty" doc:"Selectors that matched nothing."`
}

type unconverted struct {
	Type  string `json:"type"`
	Field string `json:"field"`
	Text  string `json:"text"`
	Cause string `json:"cause"`
}

type unmatched struct {
	Path     string `json:"path"`
	Selector string `json:"selector"`
	Hint     string `json:"hint,omitempty"`
}

// ofThePage words a failure to fetch or read a page as the caller's to mend, not as a fault of Trawl's.
func ofThePage(err error) error {
	if status, _ := site.Explain(err); err != nil && status == http.StatusInternalServerError {
		return model.Refuse(model.ErrBadInput, "%v", err)
	}
	return err
}

func (a *api) preview(ctx context.Context, in *struct {
	URL  string `query:"url" doc:"By default, the first start entry."`
	Page string `query:"page" doc:"The page type. By default, the first."`
}, source []byte,
) (preview, error) {
	response, err := a.service.Engine.Fetch(ctx, source, in.Page, in.URL)
	if err != nil {
		return preview{}, ofThePage(err)
	}
	found, err := crawl.Extract(ctx, source, &model.Request{URL: response.URL, Page: in.Page}, response)
	return previewOf(response, found), ofThePage(err)
}

func previewOf(response *model.Response, found model.Extraction) preview {
	out := preview{URL: response.URL, Status: response.Status, Items: []item{}, Links: append([]model.Request{}, found.Links...)}
	for i, it := range found.Items {
		out.Items = append(out.Items, item{int64(i), it.Type, it.URL, it.Fields.AppendJSON(nil)})
	}
	for _, value := range found.Unconverted {
		out.Unconverted = append(out.Unconverted, unconverted(value))
	}
	for _, selector := range found.Matched {
		if !selector.Matched {
			out.Unmatched = append(out.Unmatched, unmatched{selector.Path, selector.Selector, selector.Hint})
		}
	}
	return out
}

type proposal struct {
	Source     string `json:"source" doc:"A definition as YAML, ready to put."`
	Rows       int    `json:"rows" doc:"How many items the page gives."`
	DetailLink string `json:"detail_link,omitempty" doc:"CSS, relative to a row, for the link to its own page."`
}

func (a *api) propose(ctx context.Context, in *struct {
	URL string `query:"url" required:"true" doc:"A page that lists things, or describes one."`
},
) (proposal, error) {
	bare, err := definition.YAML(&model.Definition{Name: draftName, Start: []model.Start{{URL: in.URL}}})
	if err != nil {
		return proposal{}, err
	}
	response, err := a.service.Engine.Fetch(ctx, []byte(bare), "", in.URL)
	if err == nil && response.Status >= http.StatusMultipleChoices {
		err = fetch.StatusError(response.Status)
	}
	if err != nil {
		return proposal{}, ofThePage(err)
	}
	guess, err := propose.Spider(response)
	if err != nil {
		return proposal{}, ofThePage(err)
	}
	source, err := definition.YAML(guess.Definition)
	return proposal{source, guess.Rows, guess.DetailLink}, err
}
