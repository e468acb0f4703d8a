package extract

import (
	"sync"
	"testing"

	"trawl.example/trawl/model"
)

func TestPageAndSelections(t *testing.T) {
	checkFields(t, response("text/html", `<html lang=de><ul><li id=a> one <b>1</b></li><li>two 2</li></ul>`), map[string]string{
		`expr: "[page.url, page.status, page.depth, page.data.absent]"`:                                    `["` + pageURL + `",200,0,null]`,
		`expr: "[page.headers['content-type'], page.headers.get('X', 1), 'CONTENT-TYPE' in page.headers]"`: `["text/html",1,true]`,
		`expr: "page.text[:5]"`:                                      `"<html"`,
		`expr: "page.css('li').get()"`:                               `"<li id=\"a\"> one <b>1</b></li>"`,
		`expr: "page.css('li::text').getall()"`:                      `[" one ","two 2"]`,
		`expr: "[li.text() for li in page.xpath('//li')]"`:           `["one 1","two 2"]`,
		`expr: "page.css('li')[-1:].text()"`:                         `"two 2"`,
		`expr: "page.css('ul').xpath('li').css('b::text').getall()"`: `["1"]`,
		`expr: "[page.css('li').attrib, page.css('h1').attrib]"`:     `[{"id":"a"},{}]`,
		`expr: "[page.css('h1').get(), page.css('h1').get('x'), bool(page.css('h1')), len(page.css('li'))]"`: `[null,"x",false,2]`,
		`expr: "[page.css('::text').re('[0-9]'), page.css('::text').re_first('t(w)')]"`:                      `[["1","2"],"w"]`,
		`expr: "[page.urljoin('../c'), page.urljoin(None)]"`:                                                 `["https://site.example/c",null]`,
		`expr: "html('<p>a<br>b</p>').css('p').text()"`:                                                      `"a b"`,
		`expr: "[parse_number('1.234 €'), parse_number('none'), parse_number(None), parse_number(1.234)]"`:   `[1234,null,null,1.234]`,
		`expr: "[parse_date('3.4.2026 9:00'), parse_date('soon'), parse_date('26', format='%y').year]"`:      `["2026-04-03T09:00:00Z",null,2026]`,
	})
	checkFields(t, response("application/json", `{"items": [{"n": 1.50}]}`), map[string]string{
		`expr: "page.json()['items'][0]"`:          `{"n":1.50}`,
		`expr: "page.json(path='items.0.n') + 1"`:  `2.5`,
		`expr: "page.json('absent') == None"`:      `true`,
		`expr: "page.css('a').getall() + ['end']"`: `["end"]`,
	})
}

func withScript(body string) string {
	return "pages: [{name: main, parse: parse}, {name: other}]\nscript: |\n  shared = html('<i>a</i><i>b</i>')\n  def parse(page):\n    " + body
}

func TestParseFunction(t *testing.T) {
	x := mustRead(t, withScript(`for a in page.css("a"):
      emit({"title": a.text(), "n": 1}, type="link")
      follow(a, page="other", data={"from": a.text()}, priority=2)
    follow(None)
    follow("/api", json_body={"q": "%(x)s"}, method="put")
    follow(page.form("form", {"q": "x"}), store=True)
    return [{"returned": True}]`), response("text/html", `<a href=1>One</a><form action=/s></form>`))
	if got := itemLines(x); got != "{\"title\":\"One\",\"n\":1}\n{\"returned\":true}" || x.Items[0].Type != "link" || x.Items[1].Type != "item" {
		t.Errorf("items: %+v", x.Items)
	}
	want := `{"url":"/a/1","page":"other","data":{"from":"One"},"priority":2}` +
		`{"url":"/api","method":"PUT","headers":{"Content-Type":"application/json"},"body":"{\"q\":\"%(x)s\"}"}{"url":"/s?q=x","store":true}`
	if got := linkLines(t, x.Links...); got != want {
		t.Errorf("links:\n got %s\nwant %s", got, want)
	}
}

func TestScriptFaultsFailThePage(t *testing.T) {
	for body, words := range map[string]string{
		`follow("/x", page="othre")`: `did you mean "other"`,
		`follow(5)`:                  "a URL is text",
		`emit("text")`:               "want dict",
		`emit({"a": page.css("a")})`: "selection cannot be stored",
		`page.css("a[")`:             "not a CSS selector",
		`page.xpath("//a[")`:         "not XPath",
		`page.json()`:                "not valid JSON",
		`page.form("form")`:          "no form",
		`page.ulr`:                   "no .ulr",
		`return 5`:                   "returned",
		"text = 'x' * 100000\n    for i in range(1000000000): emit({'a': text})": "memory",
	} {
		_, err := read(t, withScript(body), response("text/html", "<p>"))
		checkError(t, err, words)
	}
	_, err := read(t, onePage(`items: [{fields: [{name: a, expr: "emit({})"}]}]`), response("text/html", ""))
	checkError(t, err, "only in a page type's parse function")
}

func TestPagesAreReadConcurrently(t *testing.T) {
	e := mustCompile(t, withScript(`emit({"v": shared.xpath("//i[2] | //b").text() + page.css("p:nth-child(odd)").text()})`))
	var readers sync.WaitGroup
	for range 8 {
		readers.Go(func() {
			if x, err := e.Page(t.Context(), &model.Request{}, response("", "<p>c"), nil); err != nil || itemLines(x) != `{"v":"bc"}` {
				t.Errorf("got %s, %v", itemLines(x), err)
			}
		})
	}
	readers.Wait()
}
