package propose

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"trawl.example/trawl/model"
)

var (
	document = regexp.MustCompile(`(?i)^(mailto:|tel:|javascript:|#)|\.(pdf|docx?|xlsx?|pptx?|zip|jpe?g|png|mp[34]|ics)($|[?#])`)
	nextWord = regexp.MustCompile(`(?i)^((next|older)( page| posts| entries)?|weiter|nächste( seite)?|suivante?|siguiente|volgende|próxima)?\s*[›»→>]?$`)
)

// detailLink picks the link that leads each row to a page of its own.
func (p *page) detailLink(l list, fields []model.Field) string {
	for _, field := range fields {
		targets := values(p.firsts(l.sample(), field.CSS), attributeReader("href"))
		distinct := len(slices.Compact(slices.Sorted(slices.Values(targets))))
		if field.Type == "url" && 5*distinct >= 4*len(l.sample()) && share(targets, document.MatchString) < 0.2 {
			return field.CSS
		}
	}
	return ""
}

// nextLink finds the link to the listing's next page.
func (p *page) nextLink() []model.Follow {
	leads := func(n *html.Node) bool {
		return attribute(n, "href") != "" && !document.MatchString(attribute(n, "href"))
	}
	options := []string{"a[rel~=next]", "link[rel~=next]", "a.next", ".next a", `a[aria-label^="next" i]`, `a[title^="next page" i]`}
	for _, link := range p.all(p.root(), "a[href]") {
		if text := p.text(link); text != "" && nextWord.MatchString(text) && !strings.Contains(text, `"`) {
			options = append(options, `a:contains("`+strings.Fields(text)[0]+`")`)
		}
	}
	for _, css := range options {
		var targets []string
		for _, n := range p.all(p.root(), css) {
			if leads(n) {
				targets = append(targets, attribute(n, "href"))
			}
		}
		// A pager may stand both above and below its list.
		if len(slices.Compact(targets)) == 1 {
			return []model.Follow{{Selector: model.Selector{CSS: css}}}
		}
	}
	return nil
}
