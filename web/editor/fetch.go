package editor

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"trawl.example/trawl/jobs/extract/propose"
	"trawl.example/trawl/jobs/fetch"
	"trawl.example/trawl/model"
	"trawl.example/trawl/web/site"
)

// fetch gets the typed address for the page type in view, or else the first page that leads to that type.
func (d *draft) fetch(ctx context.Context) (answer, error) {
	request, err := d.firstRequest(ctx)
	if typed := strings.TrimSpace(d.Get("url")); typed != "" {
		request, err = model.Request{URL: withScheme(typed), Data: request.Data}, nil
	}
	if err != nil {
		return answer{}, err
	}
	request.Page = d.pageType(d.page).Name
	s, err := d.take(ctx, request)
	if err != nil {
		return answer{}, err
	}
	return answer{Snapshot: s.view()}, nil
}

func withScheme(typed string) string {
	if typed == "" || strings.Contains(typed, "://") || strings.HasPrefix(typed, "%(") {
		return typed
	}
	return "https://" + typed
}

func (d *draft) firstRequest(ctx context.Context) (model.Request, error) {
	name := d.pageType(d.page).Name
	for _, start := range d.def.Start {
		if start.URL != "" && cmp.Or(start.Page, d.pageType(0).Name) == name {
			return model.Request{URL: start.URL, Data: start.Data}, nil
		}
	}
	if links := d.linksTo(ctx, d.page); len(links) > 0 {
		return model.Request{URL: literal(links[0].URL), Data: links[0].Data}, nil
	}
	return model.Request{}, model.Refuse(model.ErrBadInput, "type the address of a page of this type above, to see it here")
}

var expandable = regexp.MustCompile(`%\(|\[\d+-`)

// literal escapes what a start URL would read as a template or a range, for an address that a page gave.
func literal(url string) string {
	return expandable.ReplaceAllStringFunc(url, strings.NewReplacer("%", "%25", "[", "%5B").Replace)
}

// take fetches a page with the draft's settings, and holds it. The request's URL is read as a start URL.
func (d *draft) take(ctx context.Context, request model.Request) (*snapshot, error) {
	response, err := d.service.Engine.Fetch(ctx, d.source, request.Page, request.URL)
	if err == nil {
		err = readable(response, d.pageType(d.page).Statuses)
	}
	var proposal propose.Proposal
	if err == nil {
		proposal, err = propose.Spider(response)
	}
	if err != nil {
		return nil, model.Refuse(model.ErrBadInput, "the page could not be fetched: %v", err)
	}
	if len(d.def.Pages) == 0 && len(proposal.Definition.Pages) > 0 {
		request.Page = proposal.Definition.Pages[0].Name
	}
	s := &snapshot{user: site.Caller(d.c).UserID, request: request, response: response, proposal: proposal, fetching: forAssets(d.def)}
	d.snapshots.add(s)
	return s, nil
}

func readable(response *model.Response, statuses []int) error {
	if response.Status >= http.StatusMultipleChoices && !slices.Contains(statuses, response.Status) {
		return fetch.StatusError(response.Status)
	}
	if kind := http.DetectContentType(response.Body); !strings.HasPrefix(kind, "text/") && kind != "application/octet-stream" {
		return model.Refuse(model.ErrBadInput, "it is a file of type %s, and Trawl reads HTML, XML and JSON", kind)
	}
	return nil
}
