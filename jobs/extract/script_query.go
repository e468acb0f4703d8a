package extract

import (
	"sync"
	"sync/atomic"

	"trawl.example/trawl/jobs/extract/css"
	"trawl.example/trawl/jobs/extract/dom"
	"trawl.example/trawl/jobs/extract/xpath"
	"trawl.example/trawl/jobs/script"
)

// query is the selector of a call to css() or xpath().
type query struct{ language, source string }

func queryOf(call arguments) (query, error) {
	q := query{language: call.name}
	err := call.unpack("query", &q.source)
	return q, err
}

func (q query) compile() (func(*dom.Document, dom.Node, func(dom.Node) bool), error) {
	if q.language == "xpath" {
		path, err := cachedXPath(q.source)
		return path.Select, err
	}
	selector, err := cachedCSS(q.source)
	return func(doc *dom.Document, from dom.Node, yield func(dom.Node) bool) {
		if from.IsElement() {
			selector.Select(doc, from.Node, yield)
		}
	}, err
}

// Scripts give the same few selectors and patterns as text on every page.
var (
	cachedCSS    = remembered(css.Compile)
	cachedXPath  = remembered(xpath.Compile)
	cachedRegexp = remembered(script.Regexp)
)

// remembered starts afresh now and then, since a script may build a new selector for each row.
func remembered[T any](compile func(string) (T, error)) func(string) (T, error) {
	const most, longest = 1024, 2048
	var cache sync.Map
	var count atomic.Int64
	return func(source string) (T, error) {
		if known, ok := cache.Load(source); ok {
			return known.(T), nil
		}
		compiled, err := compile(source)
		if err == nil && len(source) <= longest {
			if count.Add(1)%most == 0 {
				cache.Clear()
			}
			cache.Store(source, compiled)
		}
		return compiled, err
	}
}
