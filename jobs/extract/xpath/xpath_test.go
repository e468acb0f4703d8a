package xpath

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"trawl.example/trawl/jobs/extract/dom"
)

const sample = `<!doctype html><h3>old</h3><div><h3>a</h3><h3>b</h3></div>
<section><table><tr id=row class="x y"><td>1<td>2<td k=v>3<td>4</table></section>
<div><p>x<!--note--></p></div><div><p> y  z </p></div>`

func selected(t rapid.TB, doc *dom.Document, source string, from dom.Node) (nodes []dom.Node) {
	path, err := Compile(source)
	if err != nil {
		t.Fatal(err)
	}
	path.Select(doc, from, func(n dom.Node) bool {
		nodes = append(nodes, n)
		return true
	})
	return nodes
}

func TestExpressionsRelativeToARow(t *testing.T) {
	doc, _ := dom.ParseHTML([]byte(sample))
	for source, want := range map[string]string{
		`td`:                                    "1|2|3|4",
		`./TD[2]/text()`:                        "2",
		`preceding::h3[1]`:                      "b",
		`preceding::h3`:                         "old|a|b",
		`preceding::*[last()]/self::head/../@a`: "",
		`following::p[1]`:                       "x",
		`td[2]/following-sibling::td[position() < 2]`: "3",
		`td[4]/preceding-sibling::td[last()]`:         "1",
		`td/following-sibling::td`:                    "2|3|4",
		`td[. > 1][position() = 1]`:                   "2",
		`td[position() mod 2 = 0 and not(@k)]`:        "2|4",
		`(//p)[position() > 1]`:                       "y z",
		`//h3[1]`:                                     "old|a",
		`//p | td[1] | //h3[. = 'a'] | td[1]`:         "a|1|x|y z",
		`td/../@id`:                                   "row",
		`td/@k/..`:                                    "3",
		`@*`:                                          "row|x y",
		`//comment()`:                                 "note",
		`self::*[has-class("y", "x")]/@id`:            "row",
		`//h3[re:test(., "^OL", "i")]`:                "old",
		`name(ancestor::*[2])`:                        "table",
		`count(td) * 2 - sum(td) div 4`:               "5.5",
		`-round(2.5) + floor(1.9) + ceiling(0.1)`:     "-1",
		`td = 3 and td != 3 and true() = td`:          "true",
		`number("x")`:                                 "NaN",
		`string-length(normalize-space((//p)[2]))`:    "3",
		`concat(substring("12345", 1.5, 2.6), substring-before("a-b", "-"), substring-after("a-b", "-"))`: "234ab",
		`translate(upper-case("ébc"), "ÉB", "e")`:                                                         "eC",
	} {
		var got []string
		for _, n := range selected(t, doc, source, dom.Node{Node: doc.Find("#row").Get(0)}) {
			got = append(got, n.Text())
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%s = %q; want %q", source, got, want)
		}
	}
}

func TestBadExpressionsSayWhy(t *testing.T) {
	for source, words := range map[string]string{
		"":                        "ends too soon",
		"//a[@b":                  "] is missing",
		"//a] b":                  `"]" was not expected`,
		"//a/":                    "name is missing",
		"//a[.='b]":               "quote",
		"//a::text":               "/text()",
		"//a[contain(., 'b')]":    `did you mean "contains"`,
		"contains(.)":             "1 arguments",
		"count(1)":                "nodes are needed",
		"matches(., '(?=a)')":     "group",
		strings.Repeat("(", 5000): "more than 4096",
	} {
		if _, err := Compile(source); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%.30q: error = %v; want one with %q", source, err, words)
		}
	}
}

// The second of each pair means the same as the first, but takes none of its short cuts.
func TestShortCutsChangeNoResult(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"<div>", "<span>", "</div>", "</span>", "text", strings.Repeat("<i></i>", 40), "<b></b>"})
	names := rapid.SampledFrom([]string{"child", "descendant", "descendant-or-self", "ancestor", "parent", "following", "preceding", "following-sibling", "preceding-sibling"})
	rapid.Check(t, func(t *rapid.T) {
		doc, _ := dom.ParseHTML([]byte(strings.Join(rapid.SliceOfN(pieces, 10, 30).Draw(t, "page"), "")))
		step := "//*/" + names.Draw(t, "axis") + "::" + rapid.SampledFrom([]string{"b", "div", "node()"}).Draw(t, "test")
		for _, pair := range [][2]string{{step, step + "[position() > 0]"}, {step + "[1]", step + "[position() = 1]"}} {
			if !slices.Equal(selected(t, doc, pair[0], doc.Root()), selected(t, doc, pair[1], doc.Root())) {
				t.Fatalf("%s and %s differ", pair[0], pair[1])
			}
		}
	})
}

func FuzzCompile(f *testing.F) {
	for _, source := range []string{`//td[position() > 1]/preceding::*[1] | @*/..`, `concat(name(..), -1 div 0, .//text()[last()])`, `(//p)[2]/ancestor-or-self::*`} {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if _, err := Compile(source); err != nil || strings.Count(source, "[") > 3 {
			return
		}
		doc, _ := dom.ParseHTML([]byte(sample))
		if got := selected(t, doc, source, dom.Node{Node: doc.Find("#row").Get(0)}); !slices.Equal(got, doc.Sort(slices.Clone(got))) {
			t.Fatalf("%q gives repeats, or nodes out of order", source)
		}
	})
}
