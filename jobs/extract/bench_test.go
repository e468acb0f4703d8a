package extract

import (
	"fmt"
	"strings"
	"testing"

	"trawl.example/trawl/model"
)

func benchmarkRows(b *testing.B, keys string, resp *model.Response, rows int) {
	e := mustCompile(b, onePage(keys))
	b.ReportAllocs()
	for b.Loop() {
		if x, err := e.Page(b.Context(), &model.Request{}, resp, nil); err != nil || len(x.Items) != rows {
			b.Fatalf("got %d items, %v", len(x.Items), err)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
}

var description = strings.Repeat(`amber basin café cedar delta ember 東京 fjord grove harbor `, 4)

func BenchmarkJSONRows(b *testing.B) {
	row := `{"sku":"SKU-0000001","title":"amber basin cedar delta","price":12.5,"stock":22,"description":"` + description + `\"best\"","tags":["a1","b2","c3"]}`
	body := `{"results":[` + strings.Repeat(row+",", 99) + row + `],"more":["/2","/3"]}`
	benchmarkRows(b, `follow: [{json: more}], items: [{each: {json: results}, fields: [{name: sku, json: sku}, {name: title, json: title},
		{name: price, json: price}, {name: stock, json: stock}, {name: description, json: description}, {name: tags, json: tags}]}]`,
		response("application/json", body), 100)
}

func BenchmarkProductPage(b *testing.B) {
	body := `<!doctype html><html lang=en><div class=product><h1>amber basin</h1><p class=price>$12.50</p><p class=stock><i></i>
		In stock (22 available)</p><h2 id=about>About</h2><p>` + description + `</p><table><tr><th>SKU<td data-field=sku>SKU-1</table>
		<ul class=tags><li>a1<li>b2<li>c3</ul></div>`
	benchmarkRows(b, `items: [{each: {css: div.product}, fields: [{name: sku, css: "td[data-field=sku]"}, {name: title, css: h1},
		{name: price, css: p.price, type: number}, {name: stock, css: p.stock, regex: '\d+', type: integer},
		{name: description, css: "#about + p"}, {name: tags, css: "ul.tags li", all: true}]}]`, response("text/html; charset=utf-8", body), 1)
}

// BenchmarkLongTable shows that a row costs the same in a short table and a long one.
func BenchmarkLongTable(b *testing.B) {
	for _, c := range [][3]string{
		{"css", `css: "tr:nth-child(n+2):not(table > caption)"`, `css: "td:first-child ~ td"`},
		{"position", `xpath: "//tr[position() > 1 and position() <= last()]"`, `xpath: "td[2] | th"`},
		{"heading", `css: "tr ~ tr"`, `xpath: "concat(preceding::h1[1], //h1, following-sibling::tr, following-sibling::p[1])"`},
		{"expr", `xpath: "//tr/following-sibling::tr"`, `expr: "page.css('h1').text()"`},
		{"date", `css: "tr + tr"`, `css: td, type: datetime`},
	} {
		for _, rows := range []int{5_000, 50_000} {
			b.Run(fmt.Sprint(c[0], "/", rows), func(b *testing.B) {
				body := "<h1>Title</h1><table>" + strings.Repeat("<tr><td>March 4, 2026 2:30 pm<td>2</tr>\n", rows+1)
				benchmarkRows(b, `items: [{each: {`+c[1]+`}, fields: [{name: v, `+c[2]+`}]}]`, response("text/html", body), rows)
			})
		}
	}
}
