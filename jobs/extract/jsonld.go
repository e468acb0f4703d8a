package extract

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"trawl.example/trawl/jobs/extract/dom"
)

var linkedDataBlocks = mustCSS(`script[type*="ld+json" i]`)

// linkedData finds the objects of a JSON-LD type. Those inside other objects, such as
// the products of an ItemList, count only when none stands by itself.
func (r *reader) linkedData(s *selector, row match) []gjson.Result {
	var blocks []gjson.Result
	if r.isJSON(row) {
		blocks = append(blocks, r.asJSON(s, row))
	} else if row = r.asMarkup(row); row.doc != nil {
		linkedDataBlocks.Select(row.doc, row.node.Node, func(block dom.Node) bool {
			blocks = append(blocks, r.asJSON(s, match{doc: row.doc, node: block}))
			return true
		})
	}
	var found []gjson.Result
	for _, deep := range []bool{false, true} {
		for _, block := range blocks {
			found = appendOfType(found, block, s.jsonld, deep)
		}
		if len(found) > 0 {
			break
		}
	}
	return found
}

func appendOfType(found []gjson.Result, value gjson.Result, wanted string, deep bool) []gjson.Result {
	if value.Type != gjson.JSON {
		return found
	}
	if value.IsObject() && slices.ContainsFunc(value.Get(`\@type`).Array(), func(name gjson.Result) bool { return shortType(name.Str) == wanted }) {
		return append(found, value)
	}
	for key, inner := range value.All() {
		if deep || value.IsArray() || key.Str == "@graph" {
			found = appendOfType(found, inner, wanted, deep)
		}
	}
	return found
}

// shortType reads https://schema.org/Product and schema:Product as Product.
func shortType(name string) string { return name[strings.LastIndexAny(name, "/:#")+1:] }
