package importer

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"trawl.example/trawl/model"
)

const (
	maxSelectors = 500
	rootID       = "_root"
)

// selector is one node of a Web Scraper sitemap.
type selector struct {
	id, kind string
	parents  []string
	// multiple says that each match is a record of its own.
	multiple bool
	options  gjson.Result
}

func (s *selector) text(key string) string { return strings.TrimSpace(s.options.Get(key).String()) }

// isElement is true of the kinds that only give their children a place to run.
func (s *selector) isElement() bool {
	return s.kind == "Element" || s.kind == "ElementScroll" || s.kind == "ElementClick"
}

// WebScraper converts a sitemap of the Web Scraper browser extension to a definition.
// Its errors wrap model.ErrBadInput.
func WebScraper(source []byte) (def *model.Definition, remarks []string, err error) {
	text, err := readText(source)
	if err != nil {
		return nil, nil, err
	}
	sitemap, err := readSitemap(text)
	if err != nil {
		return nil, nil, err
	}
	c := &converter{reached: map[*selector]bool{}}
	c.def.Name = spiderName(sitemap.Get("_id").String())
	for _, url := range sitemap.Get("startUrl").Array() {
		if url := trim(url.String()); url != "" {
			c.def.Start = append(c.def.Start, model.Start{URL: url})
		}
	}
	if len(c.def.Start) == 0 {
		return nil, nil, refuse("the sitemap has no startUrl")
	}
	if c.selectors, err = readSelectors(sitemap.Get("selectors").Array()); err != nil {
		return nil, nil, err
	}
	if err := c.convert(); err != nil {
		return nil, nil, err
	}
	return &c.def, c.notes, nil
}

func readSitemap(text string) (gjson.Result, error) {
	const advice = "in Web Scraper, choose Export Sitemap and copy all of the text"
	plain := pretty.Spec([]byte(text))
	if err := json.Unmarshal(plain, new(json.RawMessage)); err != nil {
		return gjson.Result{}, refuse("this is not valid JSON (%v); %s", err, advice)
	}
	sitemap := gjson.ParseBytes(plain)
	if !sitemap.Get("selectors").IsArray() {
		return sitemap, refuse("this is not a Web Scraper sitemap, which has a list of selectors; %s", advice)
	}
	return sitemap, nil
}

func readSelectors(list []gjson.Result) (selectors []*selector, err error) {
	if len(list) > maxSelectors {
		return nil, refuse("the sitemap has over %d selectors", maxSelectors)
	}
	for i, options := range list {
		s := &selector{id: options.Get("id").String(), multiple: options.Get("multiple").Bool(), options: options}
		s.kind = strings.TrimPrefix(s.text("type"), "Selector")
		if s.id == "" || s.id == rootID || s.kind == "" {
			return nil, refuse("selector %d needs a type and an id of its own", i+1)
		}
		if slices.ContainsFunc(selectors, func(other *selector) bool { return other.id == s.id }) {
			return nil, refuse("two selectors have the id %q; rename one in Web Scraper", s.id)
		}
		for _, parent := range options.Get("parentSelectors").Array() {
			s.parents = append(s.parents, parent.String())
		}
		selectors = append(selectors, s)
	}
	return selectors, nil
}

var notInNames = regexp.MustCompile(`[^\pL\pN_]+`)

func spiderName(id string) string {
	name := []rune(strings.Trim(notInNames.ReplaceAllString(id, "-"), "-"))
	if len(name) == 0 {
		return "imported"
	}
	return string(name[:min(len(name), 100)])
}
