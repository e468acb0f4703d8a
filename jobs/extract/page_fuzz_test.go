package extract

import (
	"encoding/json"
	"testing"

	"trawl.example/trawl/model"
)

// FuzzPage covers charsets, XML, JSON, JSON-LD, split rows, forms and links.
func FuzzPage(f *testing.F) {
	f.Add("text/html", `<html lang=de><base href="/s/"><p>1,5<br><a href="é?é">4.3.2026</a><script type="application/ld+json">{"@graph":[{"@type":"P","a":1}]}</script>`+
		`<form action=?a><input name=a value=b><select name=c multiple><option selected>d</select><textarea name=e>f</textarea></form>`)
	f.Add("text/xml; charset=latin1", `<?xml version="1.0"?><r xmlns:d="u"><p d:a="1"><![CDATA[x]]>&amp;<a href="b"/></p></r>`)
	f.Add("application/json", `{"a": [{"a": "<p>1e3</p>"}, 1.10, null, "\ud800"]}`)
	f.Add("", "\xff\xfe<\x00p\x00>\x00")
	var extractors []*Extractor
	for _, rule := range []string{
		`follow: [{css: a}], items: [{each: {css: p, split: br}, fields: [{name: a, xpath: ".", type: number}, {name: b, css: a, type: date}, {name: c, css: "*", type: html}]}]`,
		`items: [{each: {jsonld: P}}, {fields: [{name: a, css: script, json: a}, {name: b, xpath: "//@*", all: true, type: url}]}]`,
		`items: [{each: {json: a}, fields: [{name: a, json: a, css: p}, {name: b, json: "@this"}]}]`,
		`items: [{fields: [{name: a, expr: 'page.form("form", {}).body'}]}]`,
	} {
		extractors = append(extractors, mustCompile(f, onePage(rule)))
	}
	f.Fuzz(func(t *testing.T, contentType, body string) {
		for _, e := range extractors {
			x, _ := e.Page(t.Context(), &model.Request{}, response(contentType, body), nil)
			for _, item := range x.Items {
				if text := item.Fields.AppendJSON(nil); !json.Valid(text) {
					t.Errorf("the item %s is not JSON", text)
				}
			}
		}
	})
}
