package extract

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"trawl.example/trawl/model"
)

const product = `<html lang="de"><h1> Blue&nbsp;
 <b>ket</b>tle<script>x()</script><style>p{}</style></h1>
<p class=none> </p><p class=price>1.234 €</p><p class=stock>In stock (22 of 30)</p><p class=day>03.04.2026 14:30</p>
<div id=about><p>one<br>two</p><p>three</p></div><ul><li>a<li><li>b<li>7</ul>
<a href=" ../my  file.pdf#p2 ">Manual</a><img src="/i.png"><noscript><img class=real src=/real.png></noscript>
<dl><dt>Size<dd>L<dt>Colour<dd>blue</dl><pre>a
 b</pre>`

func TestFieldSteps(t *testing.T) {
	checkFields(t, response("text/html", product), map[string]string{
		`css: h1`:                     `"Blue kettle"`,
		`css: "#about"`:               `"one two three"`,
		`css: script`:                 `"x()"`,
		`css: p`:                      `"1.234 €"`,
		`css: li, all: true`:          `["a","b","7"]`,
		`css: li, join: ", "`:         `"a, b, 7"`,
		`css: h2`:                     `null`,
		`css: h2, all: true`:          `[]`,
		`css: h2, join: ""`:           `null`,
		`css: h2, default: 0`:         `0`,
		`value: {a: [1, false]}`:      `{"a":[1,false]}`,
		`value: false, default: true`: `false`,
		`xpath: "count(//li)"`:        `"4"`,

		`css: .stock, regex: '\d+'`:                                              `"22"`,
		`css: .stock, regex: 'of (\d+)'`:                                         `"30"`,
		`css: .stock, regex: '\d+', all: true, type: integer`:                    `[22,30]`,
		`css: li, regex: '\d'`:                                                   `"7"`,
		`css: .stock, replace: {pattern: '.*\((\d+).*', with: '$1st $USD'}`:      `"22st $USD"`,
		`css: li, replace: [{pattern: a, with: b}, {pattern: b, with: c}]`:       `"c"`,
		`css: li, replace: {pattern: a, with: ""}`:                               `null`,
		`css: .stock, map: [{match: Out, value: 0}, {match: ^In, value: 1}]`:     `1`,
		`css: li, all: true, map: [{match: a, value: x}]`:                        `["x","b","7"]`,
		`css: li, all: true, expr: "len(value)"`:                                 `3`,
		`css: li, regex: '[ab]', join: "-", expr: "value.upper()"`:               `"A-B"`,
		`css: h2, expr: "fail('not skipped')", default: x`:                       `"x"`,
		`expr: page.url, regex: '\w+$'`:                                          `"b"`,
		`expr: "['1', '2']", type: number`:                                       `[1,2]`,
		`expr: "page.css('a')", type: url`:                                       `"https://site.example/my%20%20file.pdf#p2"`,
		`css: h2, type: number, or: [{css: h3}, {css: .price}], default: 0`:      `1234`,
		`css: h2, all: true, or: [{css: dd}]`:                                    `["L","blue"]`,
		`css: h1, type: date, format: "%Y", or: [{css: .day}]`:                   `"2026-04-03"`,
		`css: dt, all: true, fields: [{name: k, css: dt}, {name: v, css: + dd}]`: `[{"k":"Size","v":"L"},{"k":"Colour","v":"blue"}]`,
		`fields: [{name: a, css: li, hidden: true}, {name: b, expr: item.a}]`:    `{"b":"a"}`,

		`css: .day, type: datetime`:                    `"2026-04-03T14:30:00Z"`,
		`css: .day, type: date, format: "%m.%d.%Y %R"`: `"2026-03-04"`,
		`value: "yes", type: boolean`:                  `true`,
		`css: "#about", type: html`:                    `"<div id=\"about\"><p>one<br/>two</p><p>three</p></div>"`,
		`css: pre, type: html`:                         `"<pre>a\n b</pre>"`,
		`css: img, type: url, all: true`:               `["https://site.example/i.png","https://site.example/real.png"]`,
		`css: li, type: url`:                           `null`,
		`css: li, regex: '\d', type: url`:              `"https://site.example/a/7"`,
		`css: img, type: file`:                         `{"url":"https://site.example/i.png"}`,
		`css: li, all: true, type: integer`:            `[null,null,7]`,
	})
}

func TestJSONValuesKeepTheirTypeAndDigits(t *testing.T) {
	body := `{"id": 12345678901234567890, "price": 19.90, "name": " a  b ", "none": null, "off": false, "empty": "", "at": 1772582400,
		"tags": ["x", "y"], "rows": [{"n": 1}, {"n": 2}], "a.b": 1, "html": "<tr><td>cell</td><td><a href=/p>p</a></td></tr>"}`
	checkFields(t, response("text/html", "\uFEFF"+body), map[string]string{
		`json: id`:                      `12345678901234567890`,
		`json: id, type: text`:          `"12345678901234567890"`,
		`json: price, type: number`:     `19.90`,
		`json: price, type: integer`:    `null`,
		`json: name`:                    `" a  b "`,
		`json: none, default: 1`:        `1`,
		`json: "off", default: 1`:       `false`,
		`json: empty, default: 1`:       `""`,
		`json: at, type: date`:          `"2026-03-04"`,
		`json: tags`:                    `["x","y"]`,
		`json: tags, all: true`:         `["x","y"]`,
		`json: tags, join: +`:           `"x+y"`,
		`json: price, all: true`:        `[19.90]`,
		`json: "rows.#.n"`:              `[1,2]`,
		`json: "rows.#(n>1)"`:           `{"n":2}`,
		`json: 'a\.b'`:                  `1`,
		`json: html, css: td`:           `"cell"`,
		`json: html, css: a, type: url`: `"https://site.example/p"`,

		`json: rows, all: true, fields: [{name: m, json: "n"}]`: `[{"m":1},{"m":2}]`,
	})
}

func TestJSONInsideHTML(t *testing.T) {
	checkFields(t, response("text/html", `<script>go()</script><script id=s>window["x"] = {"a": {"b": "two  spaces"}}; go()</script>
		<i data-x='{"n": 1.50}'></i>
		<script type="application/ld+json">{broken</script>
		<script type="application/ld+json">/*<![CDATA[*/ {"@graph": [{"@type": ["Thing", "schema:Event"], "name": "A
B"}]} /*]]>*/</script>
		<script type="application/ld+json">[{"@type": "Event", "name": "C", "location": {"@type": "Place", "name": "Hall"}}]</script>`),
		map[string]string{
			`css: script, json: a.b`:                            `"two  spaces"`,
			`xpath: //i/@data-x, json: "n"`:                     `1.50`,
			`css: "#s", fields: [{name: b, json: a.b}]`:         `{"b":"two  spaces"}`,
			`jsonld: Event, json: name, all: true`:              `["A B","C"]`,
			`jsonld: Place`:                                     `{"@type":"Place","name":"Hall"}`,
			`jsonld: Place, fields: [{name: t, json: "@type"}]`: `{"t":"Place"}`,
			`jsonld: Product`:                                   `null`,
		})
}

func TestItemRules(t *testing.T) {
	for _, c := range []struct{ rule, body, want string }{
		{`each: {json: rows}, where: "item.n > 1"`, `{"rows": [{"n": 1}, null, {"n": null}, {"n": 2.50, "a": 1}]}`, `{"n":2.50,"a":1}`},
		{`type: row`, `[{"n": 1}, {"n": 2}]`, "{\"n\":1}\n{\"n\":2}"},
		{`each: {json: "@this"}, fields: [{name: v, json: "@this"}]`, `[7]`, `{"v":7}`},
		{`each: {json: html, css: li}, fields: [{name: v, css: li}]`, `{"html": "<li>a<li>b"}`, "{\"v\":\"a\"}\n{\"v\":\"b\"}"},
		{
			`each: {css: li}, where: item.keep, fields: [{name: keep, css: "::attr(class)", hidden: true}, {name: v, css: li}]`,
			`<li>a<li class=x>b`, `{"v":"b"}`,
		},
		{
			`each: {css: p, split: br}, fields: [{name: v, css: p}, {name: a, css: "a::attr(href)"}, {name: h, xpath: "preceding-sibling::h2"}]`,
			`<h2>H</h2><p><b>one <a href=x>link<br></a>two</b><br> <br>three</p>`,
			`{"v":"one link","a":"x","h":"H"}` + "\n" + `{"v":"two","a":null,"h":"H"}` + "\n" + `{"v":"three","a":null,"h":"H"}`,
		},
	} {
		if got := itemLines(mustRead(t, onePage("items: [{"+c.rule+"}]"), response("", c.body))); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.rule, got, c.want)
		}
	}
}

func TestValuesThatDoNotConvertAreCounted(t *testing.T) {
	x := mustRead(t, onePage(`items: [{type: offer, each: {css: li}, where: "item.name != 'Heading'", fields: [
		{name: name, css: b},
		{name: sale, fields: [{name: price, css: i, type: number, or: [{css: u}]}]}]}]`),
		response("text/html", `<li><b>Heading</b><i>Price</i><li><b>A</b><i>call us</i><li><b>B</b><i>see</i><u>5</u>`))
	want := []model.Unconverted{{Type: "offer", Field: "sale.price", Text: "call us", Cause: "holds no number"}}
	if !slices.Equal(x.Unconverted, want) || x.Items[0].Type != "offer" || x.Items[0].URL != pageURL {
		t.Errorf("got %+v", x)
	}
}

func TestFilesAreDownloaded(t *testing.T) {
	e := mustCompile(t, onePage(`items: [{fields: [{name: v, css: a, type: file, all: true}]}]`))
	download := func(_ context.Context, url string) (model.File, error) {
		if strings.HasSuffix(url, "gone") {
			return model.File{}, errors.New(url + " answered 404")
		}
		return model.File{URL: url, Path: "p", SHA256: "s", Bytes: 3}, nil
	}
	x, err := e.Page(t.Context(), &model.Request{}, response("text/html", `<a href="x#top"></a><a href=gone></a>`), download)
	want := `{"v":[{"url":"https://site.example/a/x","path":"p","sha256":"s","bytes":3},null]}`
	if err != nil || itemLines(x) != want || x.Unconverted[0].Cause != "could not be downloaded: the URL answered 404" {
		t.Errorf("got %+v, %v", x, err)
	}
}

func TestSelectorsThatMatchNothingAreReported(t *testing.T) {
	x := mustRead(t, onePage(`items: [{each: {css: "table.t > tr"}, fields: [{name: untried, css: td}]},
		{fields: [{name: a, css: td}, {name: b, xpath: "//table/tr"}]}]`), response("text/html", `<table class=t><tr><td>1</table>`))
	const because = "browsers and Trawl put a tbody between a table and its rows; try "
	want := []model.SelectorResult{
		{Path: "pages[0].items[0].each.css", Selector: "table.t > tr", Hint: because + "table.t > tbody > tr"},
		{Path: "pages[0].items[1].fields[0].css", Selector: "td", Matched: true},
		{Path: "pages[0].items[1].fields[1].xpath", Selector: "//table/tr", Hint: because + "//table/tbody/tr"},
	}
	if !slices.Equal(x.Matched, want) {
		t.Errorf("got %+v", x.Matched)
	}
}
