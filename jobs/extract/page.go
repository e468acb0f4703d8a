package extract

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding"

	"trawl.example/trawl/jobs/extract/dom"
	"trawl.example/trawl/jobs/fetch/weburl"
	"trawl.example/trawl/model"
)

// page is a decoded response. It is parsed only when something asks.
type page struct {
	response *model.Response
	rules    *pageType
	text     []byte
	// encoding is what the page's links and forms are written in. It is nil for UTF-8.
	encoding encoding.Encoding
	format   format
	json     gjson.Result

	doc  *dom.Document
	base *weburl.Base
	// err is the first fault that fails the page. After it, selectors match nothing.
	err error
}

func (p *page) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// document is nil for JSON, and for a page that does not parse.
func (p *page) document() *dom.Document {
	if p.doc != nil || p.err != nil {
		return p.doc
	}
	switch p.format {
	case formatHTML:
		p.doc, p.err = p.rules.parseHTML(p.text)
	case formatXML:
		p.doc, p.err = dom.ParseXML(p.text)
	}
	return p.doc
}

// resolve makes a reference absolute, as a browser would on this page.
func (p *page) resolve(ref string) (string, error) {
	if p.base == nil {
		base, err := weburl.NewBase(cmp.Or(p.response.URL, "about:blank"), p.encoding)
		if err != nil {
			return "", fmt.Errorf("read the page's own URL: %w", err)
		}
		p.base = p.rebased(base)
	}
	return p.base.Resolve(ref)
}

// rebased applies the page's <base>. Browsers ignore one that is no web address.
func (p *page) rebased(own *weburl.Base) *weburl.Base {
	href := p.baseHref()
	if href == "" {
		return own
	}
	url, _ := own.Resolve(href)
	if _, web := weburl.Fetchable(url); web {
		if base, err := weburl.NewBase(url, p.encoding); err == nil {
			return base
		}
	}
	return own
}

const baseCSS = "base[href]"

var baseElement = mustCSS(baseCSS)

func (p *page) baseHref() (href string) {
	switch doc := p.document(); {
	case doc == nil:
	case doc.XML:
		href = doc.Root().Get("xml:base")
	default:
		baseElement.Select(doc, doc.Root().Node, func(base dom.Node) bool {
			href = base.Get("href")
			return false
		})
	}
	return href
}

// language is the tag that the page declares, if it declares just one.
func (p *page) language() string {
	var tag string
	if doc := p.document(); doc != nil {
		tag = cmp.Or(doc.Root().Get("lang"), doc.Root().Get("xml:lang"))
		if tag == "" && doc.XML {
			tag = doc.Find("channel > language").First().Text()
		}
	}
	if tag = cmp.Or(tag, p.response.Header.Get("Content-Language")); strings.Contains(tag, ",") {
		return ""
	}
	return strings.TrimSpace(tag)
}

// notJSON explains why a page cannot be read as JSON.
func (p *page) notJSON() error {
	text := bytes.TrimSpace(p.text)
	if len(text) == 0 {
		return errors.New("the page is empty, where JSON was expected")
	}
	return fmt.Errorf("the page is not valid JSON: %w; it starts %.60q", syntaxError(text), text[:min(len(text), 240)])
}
