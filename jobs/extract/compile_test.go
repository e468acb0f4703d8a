package extract

import (
	"slices"
	"strings"
	"testing"

	"trawl.example/trawl/model"
)

func TestEveryFaultIsReportedAtItsKey(t *testing.T) {
	_, problems := compileSpider(t, `
pages:
  - name: list
    expect: "a["
    parse: absent
    follow:
      - {css: a, page: lsit, match: "(?<=a)b", method: FETCH, headers: {A: "%(data.nope)s"}}
      - {page: list}
    items:
      - each: {css: li, split: p}
      - where: "item.a >"
        fields:
          - {name: a, css: a, xpath: //a}
          - {name: a, xpath: "//a["}
          - {name: b, json: "$.a", type: nubmer}
          - {name: c, css: a, format: "%Y"}
          - {name: d, css: a, replace: {pattern: a, with: $1}, or: [{css: "::html"}]}
          - {name: e, expr: value}
          - {name: f}
          - {name: g, css: a, value: 1}
  - name: list
`)
	want := map[string]string{
		"pages[0].expect":                             "closing ]",
		"pages[0].parse":                              "absent",
		"pages[0].follow[0].page":                     `did you mean "list"`,
		"pages[0].follow[0].match":                    "group",
		"pages[0].follow[0].method":                   "not an HTTP method",
		"pages[0].follow[0].headers":                  "data.nope",
		"pages[0].follow[1]":                          "needs css",
		"pages[0].items[0]":                           "needs fields",
		"pages[0].items[0].each.split":                "br",
		"pages[0].items[1].where":                     "",
		"pages[0].items[1].fields[0]":                 "only one of",
		"pages[0].items[1].fields[1].name":            "already named",
		"pages[0].items[1].fields[1].xpath":           "not XPath",
		"pages[0].items[1].fields[2].json":            "JSONPath",
		"pages[0].items[1].fields[2].type":            `did you mean "number"`,
		"pages[0].items[1].fields[3].format":          "type: date",
		"pages[0].items[1].fields[4].replace[0].with": "no group 1",
		"pages[0].items[1].fields[4].or[0].css":       "::html",
		"pages[0].items[1].fields[5].expr":            "value",
		"pages[0].items[1].fields[6]":                 "needs a source",
		"pages[0].items[1].fields[7].value":           "default",
		"pages[1].name":                               "taken",
	}
	for path, words := range want {
		if !slices.ContainsFunc(problems, func(p model.Problem) bool { return p.Path == path && strings.Contains(p.Message, words) }) {
			t.Errorf("no problem at %s says %q", path, words)
		}
	}
	if len(problems) != len(want) || t.Failed() {
		t.Errorf("got %d problems, want %d:\n%v", len(problems), len(want), problems)
	}
}

func TestPageTypeKnowsWhatItReads(t *testing.T) {
	for expr, want := range map[string]bool{"page.url + page.data.x": false, "page.text": true, "str(page)": true, "'page'": false} {
		rules := mustCompile(t, onePage(`items: [{each: {css: li}, fields: [{name: a, css: a, type: url}, {name: b, expr: "`+expr+`"}]}]`)).types[0]
		if row := rules.outermost[0]; rules.readsWhole != want || (rules.slimmer == nil) != want || len(row.within) != 1 {
			t.Errorf("with %s: got %+v and the row %+v", expr, rules, row)
		}
	}
}
