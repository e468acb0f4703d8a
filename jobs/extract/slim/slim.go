// Package slim cuts from an HTML page what given selectors cannot reach, so that less
// is left to parse. The selectors then give on the slimmed page what they give on the whole.
//
// It follows the state of x/net/html's tree builder, with scripting off, without building a
// tree. An element is cut only if it leaves that state as it found it, and nothing in it may
// match. Markup whose effect is not modelled here leaves the page whole.
package slim

import (
	"bytes"
	"sync"
)

// Selector is a CSS or XPath selector, with those that are read from its matches.
type Selector struct {
	CSS, XPath string
	Within     []Selector
}

// Slimmer slims pages for one set of selectors. A nil Slimmer leaves them whole.
type Slimmer struct {
	patterns
	tags map[string]*tag
}

// New gives nil if a selector may depend on any part of a page.
func New(selectors []Selector) *Slimmer {
	s := &Slimmer{}
	for _, selector := range selectors {
		if !s.add(selector) {
			return nil
		}
	}
	s.tags = s.tagTable()
	return s
}

var passes = sync.Pool{New: func() any { return new(pass) }}

// maxPooled keeps one huge page from holding its memory for good.
const maxPooled = 4 << 20

// Slim calls use with the slimmed form of a UTF-8 page, which is valid during that call.
func (s *Slimmer) Slim(page []byte, use func(slimmed []byte)) {
	if s == nil || bytes.IndexByte(page, 0) >= 0 {
		use(page)
		return
	}
	p := passes.Get().(*pass)
	p.reset(s, page)
	if p.run() {
		use(p.out)
	} else {
		use(page)
	}
	if len(page) <= maxPooled {
		passes.Put(p)
	}
}
