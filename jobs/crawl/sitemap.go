package crawl

import (
	"trawl.example/trawl/jobs/fetch"
	"trawl.example/trawl/jobs/fetch/weburl"
	"trawl.example/trawl/jobs/script"
	"trawl.example/trawl/model"
)

// sitemapLinks gives the pages that a sitemap lists, or the sitemaps of an index.
func sitemapLinks(request *model.Request, response *model.Response, limit model.Size) ([]model.Request, error) {
	match, err := script.Regexp(request.Match)
	if err != nil {
		return nil, err
	}
	base, err := weburl.NewBase(response.URL, nil)
	if err != nil {
		return nil, err
	}
	var links []model.Request
	for entry, err := range fetch.Sitemap(response, limit) {
		if err != nil {
			return nil, err
		}
		// An entry that is no URL resolves to nothing, and leads nowhere, like a broken link.
		resolved, _ := base.Resolve(entry.URL)
		url, fetchable := weburl.Fetchable(resolved)
		link := model.Request{URL: url, Page: request.Page, Data: request.Data}
		if entry.Index {
			// Pages go first, so that the queue holds one sitemap's worth at a time.
			link.Sitemap, link.Match, link.Priority = true, request.Match, 1
		}
		if fetchable && (entry.Index || match.MatchString(url)) {
			links = append(links, link)
		}
	}
	return links, nil
}
