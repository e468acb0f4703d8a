package extract

import (
	"cmp"
	"regexp"
	"strings"

	"trawl.example/trawl/jobs/extract/css"
	"trawl.example/trawl/jobs/extract/xpath"
	"trawl.example/trawl/model"
)

// selector is a compiled model.Selector, and a node in its page type's tree of them.
type selector struct {
	css    *css.Selector
	xpath  *xpath.Path
	json   string
	jsonld string
	// plainKey says that json is just the name of a key.
	plainKey bool
	// reads is what is taken from an element that matches.
	reads reading
	// within are the selectors relative to this one's matches.
	within []*selector

	// index is the selector's place in its page type's list.
	index  int
	report model.SelectorResult
}

// reading is what a rule takes from an element.
type reading int

const (
	readsText reading = iota
	// readsLink is its href or src, or else its text.
	readsLink
	// readsMarkup is all that is in it: for HTML, lines, or a form.
	readsMarkup
	// readsRow is nothing but what the selectors within read.
	readsRow
)

func (s *selector) readsMarkup() bool { return s.css != nil || s.xpath != nil }

// selector compiles the source, if there is one, as relative to row. A nil row is the page.
func (c *compiler) selector(path string, source model.Selector, row *selector, reads reading) *selector {
	if source == (model.Selector{}) {
		return nil
	}
	s := &selector{json: source.JSON, jsonld: shortType(source.JSONLD), plainKey: isPlainKey(source.JSON), reads: reads}
	var key string
	var err error
	switch {
	case source.CSS != "" && source.XPath != "", source.JSONLD != "" && source.CSS+source.XPath != "":
		c.Add(path, "use only one of css, xpath and jsonld; put the others under or")
	case source.CSS != "":
		key = ".css"
		s.css, err = css.Compile(source.CSS)
	case source.XPath != "":
		key = ".xpath"
		s.xpath, err = xpath.Compile(source.XPath)
	case source.JSONLD != "":
		key = ".jsonld"
	}
	c.Check(path+key, err)
	c.Check(path+".json", checkJSONPath(source.JSON))
	written := strings.TrimSpace(cmp.Or(source.CSS, source.XPath, source.JSONLD) + " " + source.JSON)
	s.report = model.SelectorResult{Path: path + cmp.Or(key, ".json"), Selector: written, Hint: hint(source)}
	return c.register(s, row)
}

func (c *compiler) expect(path, source string) *selector {
	compiled, err := css.Compile(source)
	c.Check(path, err)
	report := model.SelectorResult{Path: path, Selector: source, Hint: hint(model.Selector{CSS: source})}
	return c.register(&selector{css: compiled, reads: readsRow, report: report}, nil)
}

func (c *compiler) register(s, row *selector) *selector {
	s.index = len(c.current.selectors)
	c.current.selectors = append(c.current.selectors, s)
	if row == nil {
		c.current.outermost = append(c.current.outermost, s)
	} else {
		row.within = append(row.within, s)
	}
	return s
}

var (
	rowInTable = regexp.MustCompile(`(\btable\b[^\s>/,]*)(\s*>\s*|/)(tr\b)`)
	jsonIndex  = regexp.MustCompile(`\b\[(\d+)\]`)
)

// hint is the likely fix, should the selector match nothing.
func hint(source model.Selector) string {
	switch markup := source.CSS + source.XPath; {
	case rowInTable.MatchString(markup):
		return "browsers and Trawl put a tbody between a table and its rows; try " + rowInTable.ReplaceAllString(markup, "${1}${2}tbody${2}${3}")
	case jsonIndex.MatchString(source.JSON):
		return "a gjson path counts with a dot; try " + jsonIndex.ReplaceAllString(source.JSON, ".$1")
	}
	return ""
}

// CheckCSS reports what is wrong with a CSS selector.
func CheckCSS(source string) error {
	_, err := css.Compile(source)
	return err
}

// Matches reports whether a CSS selector matches anything on a page.
func Matches(resp *model.Response, source string) (bool, error) {
	compiled, err := css.Compile(source)
	if err != nil {
		return false, err
	}
	p, err := decode(resp, &pageType{readsWhole: true})
	if err != nil {
		return false, err
	}
	doc := p.document()
	return doc != nil && compiled.Exists(doc, doc.Root().Node), p.err
}

func mustCSS(source string) *css.Selector {
	compiled, err := css.Compile(source)
	if err != nil {
		panic(err)
	}
	return compiled
}
