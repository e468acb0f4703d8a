package extract

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"trawl.example/trawl/model"
)

func TestEncodings(t *testing.T) {
	padding := "<!--" + strings.Repeat("x", 2000) + "-->"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("<p>café")
	for _, c := range []struct{ contentType, body, want string }{
		{"text/html; charset=windows-1252", "\uFEFF<p>café", "café"},
		{"text/html; charset=latin1", "<p>caf\xe9 \x80", "café €"},
		{"text/html; charset=utf-8", "<meta charset=latin1><p>café", "café"},
		{"text/html; charset=utf-8", "<p>caf\xe9", "caf\uFFFD"},
		{"text/html", "<meta charset=koi8-r><p>\xc4\xc1", "да"},
		{"text/html", padding + "<meta charset=koi8-r><p>\xc4\xc1", "да"},
		{"text/html", padding + "<p>café", "café"},
		{"text/html", padding + "<p>caf\xe9", "café"},
		{"text/html", utf16, "café"},
		{"text/xml", "<?xml version='1.0' encoding='ISO-8859-2'?><p>\xb1</p>", "ą"},
		{"text/xml", "<p><![CDATA[<b><meta charset=latin1>]]>é</p>", "<b><meta charset=latin1>é"},
		{"text/plain", "just text", "just text"},
	} {
		checkFields(t, response(c.contentType, c.body), map[string]string{`css: ":root"`: `"` + c.want + `"`})
	}
}

const feed = `<?xml version="1.0"?><?xml-stylesheet href="a.xsl"?>
<rss xmlns:dc="urn:dc" xmlns:media="urn:media"><channel><language>de</language><title>News&nbsp;& views` + "\x0b" + `</title>
<item><title>A <![CDATA[<b> & c]]></title><link>/a</link><media:title>M</media:title><dc:creator>Ann</dc:creator><Size>1.234</Size><size>2</size>
<guid isPermaLink="false">g</guid><pubDate>Wed, 04 Mar 2026 14:30:00 EST</pubDate><enclosure url="/a.mp3"/>
<description><![CDATA[<p>Hi <img src="/i.png"></p>]]></description></item></channel></rss>`

func TestXML(t *testing.T) {
	for _, contentType := range []string{"application/rss+xml", "text/html"} {
		checkFields(t, response(contentType, feed), map[string]string{
			`css: title, all: true`:                         `["News & views","A <b> & c"]`,
			`css: "*|title", all: true`:                     `["News & views","A <b> & c","M"]`,
			`css: "dc|creator"`:                             `"Ann"`,
			`css: 'dc\:creator::text'`:                      `"Ann"`,
			`xpath: //dc:creator`:                           `"Ann"`,
			`xpath: "//*[local-name() = 'creator']"`:        `"Ann"`,
			`xpath: "namespace-uri(//*:creator)"`:           `"urn:dc"`,
			`xpath: channel/item/size`:                      `"2"`,
			`css: Size, type: number`:                       `1234`,
			`css: pubdate`:                                  `null`,
			`css: pubDate, type: datetime`:                  `"2026-03-04T14:30:00-05:00"`,
			`css: "[isPermaLink=false]::attr(isPermaLink)"`: `"false"`,
			`css: "link, enclosure", type: url, all: true`:  `["https://site.example/a","https://site.example/a.mp3"]`,
			`css: description, type: html`:                  `"<p>Hi <img src=\"/i.png\"></p>"`,
			`expr: "page.css('link').get()"`:                `"<link>/a</link>"`,

			`css: "description::text", fields: [{name: i, css: "img::attr(src)"}]`: `{"i":"/i.png"}`,
		})
	}
	checkFields(t, response("", `<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/blog/"><entry><link href="one"/></entry></feed>`),
		map[string]string{`xpath: /feed/entry/link, type: url`: `"https://site.example/blog/one"`})
	checkFields(t, response("text/xml", `<?xml version="1.0"?><!DOCTYPE html><html><P>a<br>b`), map[string]string{`css: p`: `"a b"`})
}

func TestJSONLines(t *testing.T) {
	checkFields(t, response("application/x-ndjson", "{\"a\":1}\r\n\r\n{\"a\":2}\r\n"), map[string]string{`json: "#.a"`: `[1,2]`})
}

func TestBadPagesFailClearly(t *testing.T) {
	const byCSS, byJSON = `items: [{fields: [{name: a, css: a}]}]`, `items: [{fields: [{name: a, json: a}]}]`
	for _, c := range []struct{ keys, contentType, body, words string }{
		{byJSON, "application/json", `{"a": [1, 2`, "not valid JSON: unexpected end"},
		{byJSON, "text/html", `<h1>Please sign in</h1>`, "Please sign in"},
		{byJSON, "application/json", ``, "empty"},
		{byJSON, "application/json", strings.Repeat("[", 1<<20), "nests more than 512"},
		{`items: [{fields: [{name: a, json: a, css: a}]}]`, "application/json", `{"a"`, "not valid JSON"},
		{`items: [{each: {json: a}}]`, "application/json", `{"a": [1]}`, "needs fields"},
		{`follow: [{json: next}]`, "application/json", `{"next": 2}`, "2 is not a URL"},
		{byCSS, "text/html", strings.Repeat("<div>", 1<<18), "nests more than 512"},
		{byCSS, "text/xml", strings.Repeat("<a>", 1<<18), "nests more than 512"},
		{byCSS, "text/xml", `<rss><a>1</a>`, "ends before"},
		{`expect: "table > tr"`, "text/html", `<table><tr>`, "tbody"},
		{`items: [{fields: [{name: a, expr: "1 // 0"}]}]`, "text/html", ``, "pages[0].items[0].fields[0].expr"},
	} {
		_, err := read(t, onePage(c.keys), response(c.contentType, c.body))
		checkError(t, err, c.words)
	}
}

func TestAnErrorPageNeedNotBeJSON(t *testing.T) {
	resp := response("text/html", "<h1>Not found</h1>")
	resp.Status = http.StatusNotFound
	if x := mustRead(t, onePage(`statuses: [404], items: [{each: {json: rows}}]`), resp); len(x.Items) > 0 {
		t.Errorf("got %s", itemLines(x))
	}
}

func TestItemsOutliveTheBody(t *testing.T) {
	for keys, body := range map[string]string{`css: p`: `<p>text`, `json: a`: `{"a":"text"}`, `expr: page.text`: `text`} {
		resp := response("", body)
		x := mustRead(t, onePage("items: [{fields: [{name: v, "+keys+"}]}]"), resp)
		if clear(resp.Body); itemLines(x) != `{"v":"text"}` {
			t.Errorf("%s gave %s", keys, itemLines(x))
		}
	}
}

func TestCancellingStopsAPage(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	e := mustCompile(t, onePage(`items: [{each: {css: li}, fields: [{name: v, css: li}]}]`))
	if _, err := e.Page(ctx, &model.Request{}, response("", "<li>a<li>b"), nil); !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v", err)
	}
}

func TestMatches(t *testing.T) {
	for source, want := range map[string]bool{`a:contains("Sign out")`: true, "form": false} {
		if got, err := Matches(response("text/html", "<a>Sign out</a>"), source); got != want || err != nil || CheckCSS(source) != nil {
			t.Errorf("%s = %v, %v", source, got, err)
		}
	}
}
