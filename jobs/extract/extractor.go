// Package extract turns a page into items and links, by the rules of its page type.
package extract

import (
	"context"
	"fmt"
	"slices"
	"time"

	"trawl.example/trawl/jobs/extract/slim"
	"trawl.example/trawl/jobs/script"
	"trawl.example/trawl/model"
)

// Extractor holds a definition's compiled page types. It is safe for concurrent use.
type Extractor struct {
	types []*pageType
	names []string
	vars  model.Object
	// locale is the spider's own, which wins over a page's language.
	locale string
	zone   *time.Location
}

// pageType is how to read one kind of page.
type pageType struct {
	name   string
	expect *selector
	items  []*itemRule
	follow []*followRule
	parse  *script.Func
	// selectors lists every selector of the type, in the order of their indexes.
	selectors []*selector
	// outermost are those that start at the page. Each holds the ones relative to its matches.
	outermost []*selector
	// readsWhole says that a script or an expression may look at any part of the page.
	readsWhole bool
	slimmer    *slim.Slimmer
}

// needsJSON reports whether the type's rules can make nothing of a page that is not JSON.
func (t *pageType) needsJSON() bool {
	return len(t.outermost) > 0 && !slices.ContainsFunc(t.outermost, func(s *selector) bool { return s.readsMarkup() || s.jsonld != "" })
}

// Download stores the file at a URL, for a field of type file.
type Download func(ctx context.Context, url string) (model.File, error)

// Page reads a response as the type that req names, or else as the first type. It keeps no
// reference to the response's body. With a nil download, a file field gives only its URL.
func (e *Extractor) Page(ctx context.Context, req *model.Request, resp *model.Response, download Download) (model.Extraction, error) {
	t, err := e.pageType(req.Page)
	if err != nil {
		return model.Extraction{}, err
	}
	r := &reader{extractor: e, ctx: ctx, request: req, download: download, outcomes: make([]outcome, len(t.selectors))}
	if r.page, err = decode(resp, t); err != nil {
		return model.Extraction{}, err
	}
	r.run()
	if r.err != nil {
		return model.Extraction{}, r.err
	}
	r.out.Matched = r.selectorResults()
	return r.out, nil
}

func (e *Extractor) pageType(name string) (*pageType, error) {
	if name == "" && len(e.types) > 0 {
		return e.types[0], nil
	}
	if i := slices.Index(e.names, name); i >= 0 {
		return e.types[i], nil
	}
	return nil, fmt.Errorf("there is no page type %q; %s", name, model.Suggest(name, e.names))
}
