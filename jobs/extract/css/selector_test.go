package css

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"pgregory.net/rapid"

	"trawl.example/trawl/jobs/extract/dom"
)

const sample = `<div id=outer><dl id=row class=card>
<dt>Name</dt><dd class=a>one <b>two</b> three</dd><dt>size</dt><dd><a href=/x title="a, b > c">link</a></dd>
</dl><p>after</p><p class="md:flex">last</p><svg viewBox="0 0 1 1"><use xlink:href="#i"/></svg></div>`

func selected(doc *dom.Document, s *Selector, from *html.Node) (nodes []dom.Node) {
	s.Select(doc, from, func(n dom.Node) bool {
		nodes = append(nodes, n)
		return true
	})
	return nodes
}

func TestSelectorsRelativeToARow(t *testing.T) {
	doc, _ := dom.ParseHTML([]byte(sample))
	for source, want := range map[string]string{
		`dd::text`:                       "one|three",
		`dd.a ::text`:                    "one|two|three",
		`dd.a *::text`:                   "one|two|three",
		`dd.a > *::text`:                 "two",
		`::attr(id)`:                     "row",
		`.card::attr("id")`:              "row",
		`a::attr(href), B, dt::text`:     "Name|two|size|/x",
		`dd ::text, b::text`:             "one|two|three|link",
		`#outer dt`:                      "",
		`dl dt`:                          "Name|size",
		`> dt`:                           "Name|size",
		`:scope > b`:                     "",
		`dl + p`:                         "after",
		`~ p`:                            "after|last",
		`p`:                              "",
		`dt:contains("Name") + dd b`:     "two",
		`a:contains("(")`:                "",
		`dt:contains(name)`:              "",
		`dt:not(:contains("Name"))`:      "size",
		`dt:has(+ dd > a)`:               "size",
		`dd:not(#outer .a)`:              "link",
		`:is(b, a)`:                      "two|link",
		`[title="a, b > c"]`:             "link",
		`> :nth-child(odd)`:              "Name|size",
		`dt:nth-last-of-type(-n + 1)`:    "size",
		`~ .md\:flex`:                    "last",
		`~ svg[viewBox]::attr(viewBox)`:  "0 0 1 1",
		`~ svg use::attr(xlink:href)`:    "#i",
		`~ svg [xlink|href^="#"]::text,`: "error",
	} {
		s, err := Compile(source)
		if err != nil {
			if want != "error" {
				t.Error(err)
			}
			continue
		}
		var got []string
		for _, n := range selected(doc, s, doc.Find("#row").Get(0)) {
			if text := n.Text(); text != "" {
				got = append(got, text)
			}
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%s = %q; want %q", source, got, want)
		}
	}
}

func TestBadSelectorsSayWhy(t *testing.T) {
	for source, words := range map[string]string{
		"a[href":                     "closing ]",
		"a >":                        "missing",
		"":                           "missing",
		"a::href":                    "::attr(name)",
		"a::text b":                  "must come last",
		"a:text":                     "::text",
		"dc:creator":                 "prefix|name",
		"//a/@href":                  "xpath",
		"a[id=5]":                    `[name="value"]`,
		"li:nth-child(one)":          "not a position",
		":not(a::text)":              "inside brackets",
		strings.Repeat("a ", 65):     "more than 64",
		bracketed(":not(", "a", ")"): "nest more than",
	} {
		if _, err := Compile(source); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%q: error = %v; want one with %q", source, err, words)
		}
	}
}

func bracketed(open, inner, shut string) string {
	return strings.Repeat(open, maxNesting+1) + inner + strings.Repeat(shut, maxNesting+1)
}

func drawPage(t *rapid.T) *dom.Document {
	pieces := rapid.SampledFrom([]string{"<div>", "<div class=a>", "<p>", "<b>", "<b class=a>", "</div>", "</b>", "</p>", "<br>", "text", "<!---->"})
	doc, _ := dom.ParseHTML([]byte(strings.Join(rapid.SliceOfN(pieces, 20, 60).Draw(t, "page"), "")))
	return doc
}

func drawSelector(t *rapid.T, before, after string) (string, *Selector) {
	compounds := rapid.SampledFrom([]string{
		"div", "p", "b", "*", ".a", "div:not(.a)", ":not(div > b)", ":has(b)", ":first-child", ":nth-child(2n)", ":nth-child(02)",
		":nth-last-child(n+2)", "b:nth-of-type(odd)", "div:nth-last-of-type(-n+2)", "[class]",
	})
	source := before + compounds.Draw(t, "first")
	for range rapid.IntRange(0, 4).Draw(t, "more") {
		source += rapid.SampledFrom([]string{" ", " > ", "+", " ~ ", ", "}).Draw(t, "combinator") + compounds.Draw(t, "compound")
	}
	s, err := Compile(source + after)
	if err != nil {
		t.Fatal(err)
	}
	return source + after, s
}

func TestStepByStepGivesWhatGoqueryGivesForTheWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		doc := drawPage(t)
		source, s := drawSelector(t, "", "")
		got, want := selected(doc, s, doc.Root().Node), doc.Find(source).Nodes
		if !slices.EqualFunc(got, want, func(a dom.Node, b *html.Node) bool { return a.Node == b }) {
			t.Fatalf("%s matches %d nodes, and in goquery %d", source, len(got), len(want))
		}
	})
}

func TestLaterSiblingsGiveTheSameByDegreesAsAtOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		doc := drawPage(t)
		source, s := drawSelector(t, rapid.SampledFrom([]string{"~ ", "+ * + * + * + "}).Draw(t, "start"), rapid.SampledFrom([]string{"", " ::text"}).Draw(t, "end"))
		for _, row := range doc.Find("*").Nodes {
			if got, want := selected(doc, s, row), s.find(&search{doc: doc, from: row}, nil); !slices.Equal(got, want) {
				t.Fatalf("%s gives %d nodes, and at once %d", source, len(got), len(want))
			}
		}
	})
}

// BenchmarkRowsOfALongList takes the first match for each row, which must not cost the list's length.
func BenchmarkRowsOfALongList(b *testing.B) {
	doc, _ := dom.ParseHTML([]byte(strings.Repeat("<h2>Name</h2><hr><p>some <a>text</a></p>", 20_000)))
	rows := doc.Find("h2").Nodes
	for _, source := range []string{"~ p a", "~ hr + p ::text", "~ p, ~ hr", ":nth-child(2n+1)"} {
		s, _ := Compile(source)
		b.Run(source, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				s.Exists(doc, rows[i%len(rows)])
			}
		})
	}
}

func FuzzCompile(f *testing.F) {
	for _, source := range []string{`dd ::text, a::attr(href)`, `> dt:has(+ dd):not(:contains("a\29 "))`, `*|a[x|y="1" i]:nth-child(2n+1) ~ p`} {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		s, err := Compile(source)
		if err != nil {
			return
		}
		doc, _ := dom.ParseHTML([]byte(sample))
		if got := selected(doc, s, doc.Find("#row").Get(0)); !slices.Equal(got, doc.Sort(slices.Clone(got))) {
			t.Fatalf("%q gives repeats, or nodes out of order", source)
		}
	})
}
