package extract

import (
	"context"
	"errors"

	"github.com/tidwall/gjson"

	"trawl.example/trawl/jobs/extract/convert"
	"trawl.example/trawl/jobs/extract/dom"
	"trawl.example/trawl/model"
)

// reader applies a page type to one page.
type reader struct {
	page
	extractor *Extractor
	ctx       context.Context
	request   *model.Request
	download  Download

	out      model.Extraction
	outcomes []outcome
	// values is a stack on which fields gather their matches.
	values []any

	// The rest is made on first use, and kept because the next field or row needs it too.
	members, pageMembers members
	embedded             map[dom.Node]gjson.Result
	lastFragment         *dom.Document
	lastFragmentText     string
	settledLocale        *convert.Locale
	scripted             *pageValue
}

func (r *reader) run() {
	r.checkExpected()
	for _, rule := range r.rules.items {
		r.eachRow(rule.rows, func(row match) { r.readItem(rule, row) })
	}
	for _, rule := range r.rules.follow {
		r.eachRow(rule.rows, func(row match) { r.readLinks(rule, row) })
	}
	if r.rules.parse != nil && r.err == nil {
		r.fail(r.runParse())
	}
}

func (r *reader) checkExpected() {
	s := r.rules.expect
	if s == nil {
		return
	}
	r.find(s, match{}, false, func(match) bool { return false })
	if r.outcomes[s.index]&matched == 0 {
		message := "nothing on the page matches expect: " + s.report.Selector
		if hint := r.hint(s); hint != "" {
			message += "; " + hint
		}
		r.fail(errors.New(message))
	}
}

func (r *reader) locale() convert.Locale {
	if r.settledLocale == nil {
		var declared string
		if r.extractor.locale == "" {
			declared = r.language()
		}
		r.settledLocale = new(convert.NewLocale(r.extractor.locale, declared, r.extractor.zone))
	}
	return *r.settledLocale
}

// outcome is what became of a selector on a page.
type outcome uint8

const (
	tried outcome = 1 << iota
	matched
	metBadJSON
)

func (r *reader) selectorResults() []model.SelectorResult {
	results := make([]model.SelectorResult, 0, len(r.outcomes))
	for i, s := range r.rules.selectors {
		result := model.SelectorResult{Path: s.report.Path, Selector: s.report.Selector, Matched: r.outcomes[i]&matched != 0}
		if !result.Matched {
			result.Hint = r.hint(s)
		}
		if r.outcomes[i]&tried != 0 {
			results = append(results, result)
		}
	}
	return results
}

func (r *reader) hint(s *selector) string {
	switch {
	case r.outcomes[s.index]&metBadJSON != 0:
		return "the text that it reads is not valid JSON"
	case r.format == formatJSON && s.readsMarkup() && s.source.JSON == "":
		return "the page is JSON; use json, or add it to say which value holds the HTML"
	case r.format == formatXML && s.readsMarkup():
		return "the page is XML, where names keep their capitals and their prefix, as in pubDate and dc:creator (dc|creator in CSS)"
	}
	return s.report.Hint
}
