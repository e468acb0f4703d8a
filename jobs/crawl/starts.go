package crawl

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"

	"trawl.example/trawl/jobs/extract"
	"trawl.example/trawl/jobs/fetch"
	"trawl.example/trawl/jobs/fetch/weburl"
	"trawl.example/trawl/jobs/script"
	"trawl.example/trawl/model"
)

// maxStartHosts bounds the hosts that one entry's ranges may name.
const maxStartHosts = 100_000

// starts is a definition's start list. Its requests are made one at a time, by index,
// so that a long range needs no memory and a resume needs only a number.
type starts []start

type start struct {
	model.Start
	urls urlRanges
	vars model.Object
	// end is the index just past this entry's last request.
	end int64
}

func compileStarts(def *model.Definition, vars model.Object, paramsKnown bool) (starts, model.Problems) {
	var list starts
	var problems model.Problems
	scripted := slices.ContainsFunc(def.Pipeline.Startup, func(stage model.Stage) bool { return stage.Use == "script" })
	if len(def.Start) == 0 && !def.Consumes() && !scripted {
		problems.Add("start", "a spider needs a URL to start from, as in start: [https://example.com/]")
	}
	for i, entry := range def.Start {
		path := fmt.Sprintf("start[%d]", i)
		checkStartKeys(entry, path, def, &problems)
		s, err := compileStart(entry, vars)
		if errors.Is(err, errBadURL) && !paramsKnown && strings.HasPrefix(cmp.Or(entry.URL, entry.Sitemap), "%(") {
			// Each run may bring the param that makes this a URL.
			continue
		}
		if problems.Check(path, err) {
			s.end = list.count() + s.urls.count
			list = append(list, s)
		}
	}
	if list.count() > maxStartURLs {
		problems.Add("start", "the list gives more than %d URLs; split them between runs with a param", maxStartURLs)
	}
	return list, problems
}

func checkStartKeys(entry model.Start, path string, def *model.Definition, problems *model.Problems) {
	if entry.Page != "" && !slices.Contains(def.PageNames(), entry.Page) {
		problems.Add(path+".page", "there is no page type %q; %s", entry.Page, model.Suggest(entry.Page, def.PageNames()))
	}
	if entry.Match == "" {
		return
	}
	if entry.Sitemap == "" {
		problems.Add(path+".match", "match picks the URLs of a sitemap; add sitemap, or remove match")
	}
	_, err := script.Regexp(entry.Match)
	problems.Check(path+".match", err)
}

var errBadURL = errors.New("is not a URL to start from")

func compileStart(entry model.Start, vars model.Object) (start, error) {
	s := start{Start: entry, vars: vars}
	if (entry.URL == "") == (entry.Sitemap == "") {
		return s, errors.New("a start entry needs either url or sitemap")
	}
	url, err := model.Expand(strings.TrimSpace(cmp.Or(entry.URL, entry.Sitemap)), vars, model.InURL)
	if err != nil {
		return s, err
	}
	if s.urls, err = parseRanges(url); err != nil {
		return s, err
	}
	if s.urls.count/s.urls.perHost() > maxStartHosts {
		return s, fmt.Errorf("the ranges name more than %d hosts", maxStartHosts)
	}
	// The numbers grow, so the URLs between are good if the first and last are.
	if _, err = s.request(0); err == nil {
		_, err = s.request(s.urls.count - 1)
	}
	return s, err
}

// request leaves out the URL's password, which the client gets from passwords.
func (s start) request(index int64) (model.Request, error) {
	request, err := s.typedRequest(index)
	request.URL = fetch.Passwords{}.Take(request.URL)
	return request, err
}

func (s start) typedRequest(index int64) (model.Request, error) {
	typed := s.urls.at(index)
	url, err := weburl.Parse(typed)
	if err != nil {
		return model.Request{}, fmt.Errorf("%q %w: %w", model.WithoutPassword(typed), errBadURL, err)
	}
	request, err := extract.Shape(s.Sending, url, s.vars)
	request.Page, request.Data, request.Sitemap, request.Match = s.Page, s.Data, s.Sitemap != "", s.Match
	return request, err
}

func (list starts) count() int64 {
	if len(list) == 0 {
		return 0
	}
	return list[len(list)-1].end
}

func (list starts) request(index int64) (model.Request, error) {
	s := list[sort.Search(len(list), func(i int) bool { return list[i].end > index })]
	return s.request(index - s.end + s.urls.count)
}

// eachHost yields a URL, as typed, for each host of each entry.
func (list starts) eachHost(yield func(string) bool) {
	for _, s := range list {
		for index, step := int64(0), s.urls.perHost(); index < s.urls.count; index += step {
			if request, err := s.typedRequest(index); err == nil && !yield(request.URL) {
				return
			}
		}
	}
}

// hosts lists the hosts of the start URLs.
func (list starts) hosts() []string {
	var hosts []string
	for url := range list.eachHost {
		hosts = append(hosts, weburl.Host(url))
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

func (list starts) passwords() fetch.Passwords {
	passwords := fetch.Passwords{}
	for url := range list.eachHost {
		passwords.Take(url)
	}
	return passwords
}

// domains gives the default of crawl.domains.
func (list starts) domains() []string {
	domains := list.hosts()
	for i, host := range domains {
		domains[i] = strings.TrimPrefix(host, "www.")
	}
	return domains
}
