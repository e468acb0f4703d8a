package extract

import (
	"trawl.example/trawl/jobs/extract/dom"
	"trawl.example/trawl/jobs/extract/slim"
)

// parseHTML parses what the type's selectors can reach of a page.
func (t *pageType) parseHTML(text []byte) (doc *dom.Document, err error) {
	t.slimmer.Slim(text, func(slimmed []byte) { doc, err = dom.ParseHTML(slimmed) })
	return doc, err
}

// newSlimmer is nil for a type that needs its pages whole.
func (t *pageType) newSlimmer() *slim.Slimmer {
	if t.readsWhole {
		return nil
	}
	return slim.New(append(reach(t.outermost), slim.Selector{CSS: baseCSS}))
}

// reach lists the selectors that look at the page's own nodes. Whatever stands
// under a JSON path looks only at that JSON.
func reach(selectors []*selector) (reached []slim.Selector) {
	for _, s := range selectors {
		one := slim.Selector{CSS: s.source.CSS, XPath: s.source.XPath}
		switch {
		case s.jsonld != "":
			one.CSS = "script[type]"
		case !s.readsMarkup():
			continue
		case s.source.JSON == "":
			one.Within = reach(s.within)
		}
		reached = append(reached, one)
	}
	return reached
}
