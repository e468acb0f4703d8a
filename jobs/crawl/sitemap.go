package crawl

import (
	"trawl.example/trawl/jobs/fetch"
	"trawl.example/trawl/jobs/script"
	"trawl.example/trawl/model"
)

// sitemapLinks gives the pages that a sitemap lists, or the sitemaps of an index.
func sitemapLinks(request *model.Request, response *model.Response, limit model.Size) ([]model.Request, error) {
	match, err := script.Regexp(request.Match)
	if err != nil {
		return nil, err
	}
	var links []model.Request
	for entry, err := range fetch.Sitemap(response, limit) {
		if err != nil {
			return nil, err
		}
		link := model.Request{URL: entry.URL, Page: request.Page, Data: request.Data}
		if entry.Index {
			// Pages go first, so that the queue holds one sitemap's worth at a time.
			link.Sitemap, link.Match, link.Priority = true, request.Match, 1
		}
		if entry.Index || match.MatchString(entry.URL) {
			links = append(links, link)
		}
	}
	return links, nil
}
