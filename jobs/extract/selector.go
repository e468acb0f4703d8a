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
	source model.Selector
	css    *css.Selector
	xpath  *xpath.Path
	jsonld string
	// plainKey says that the JSON path is just the name of a key.
	plainKey bool
	// within are the selectors relative to this one's matches.
	within []*selector

	// index is the selector's place in its page type's list.
	index  int
	report model.SelectorResult
}

func (s *selector) readsMarkup() bool { return s.css != nil || s.xpath != nil }

// selector compiles the source, if there is one, as relative to row. A nil row is the page.
func (c *compiler) selector(path string, source model.Selector, row *selector) *selector {
	if source == (model.Selector{}) {
		return nil
	}
	s := &selector{source: source, jsonld: shortType(source.JSONLD), plainKey: isPlainKey(source.JSON)}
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

func (c *compiler) expect(path, written string) *selector {
	source := model.Selector{CSS: written}
	compiled, err := css.Compile(written)
	c.Check(path, err)
	return c.register(&selector{source: source, css: compiled, report: model.SelectorResult{Path: path, Selector: written, Hint: hint(source)}}, nil)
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
