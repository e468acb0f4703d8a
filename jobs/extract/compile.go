package extract

import (
	"fmt"
	"regexp"
	"slices"

	"trawl.example/trawl/jobs/script"
	"trawl.example/trawl/model"
)

// Compile prepares a definition's page types, and reports every fault in them.
func Compile(def *model.Definition, module *script.Module, vars model.Object) (*Extractor, model.Problems) {
	e := &Extractor{vars: vars, locale: def.Locale, zone: def.Location()}
	c := compiler{extractor: e, module: module}
	for i, page := range def.Pages {
		if slices.Contains(e.names, page.Name) {
			c.Add(fmt.Sprintf("pages[%d].name", i), "each page type needs a name of its own, and %q is taken", page.Name)
		}
		e.names = append(e.names, page.Name)
	}
	for i, page := range def.Pages {
		e.types = append(e.types, c.pageType(fmt.Sprintf("pages[%d]", i), page))
	}
	return e, c.Problems
}

type compiler struct {
	model.Problems
	extractor *Extractor
	module    *script.Module
	// current is the page type being compiled.
	current *pageType
}

func (c *compiler) pageType(path string, page model.Page) *pageType {
	t := &pageType{name: page.Name, readsWhole: page.Parse != ""}
	c.current = t
	if page.Expect != "" {
		t.expect = c.expect(path+".expect", page.Expect)
	}
	t.items = compileEach(path+".items", page.Items, c.itemRule)
	t.follow = compileEach(path+".follow", page.Follow, c.followRule)
	if page.Parse != "" {
		var err error
		t.parse, err = c.module.Func(page.Parse, 1)
		c.Check(path+".parse", err)
	}
	if c.Problems == nil {
		t.slimmer = t.newSlimmer()
	}
	return t
}

func compileEach[Source, Compiled any](path string, sources []Source, compile func(string, Source) Compiled) []Compiled {
	var all []Compiled
	for i, source := range sources {
		all = append(all, compile(fmt.Sprintf("%s[%d]", path, i), source))
	}
	return all
}

// pattern is nil for no pattern, and for a bad one.
func (c *compiler) pattern(path, source string) *regexp.Regexp {
	if source == "" {
		return nil
	}
	pattern, err := script.Regexp(source)
	c.Check(path, err)
	return pattern
}
