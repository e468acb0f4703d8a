package mirror_test

import (
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/testkit"
	"trawl.example/trawl/templates/editor"
	"trawl.example/trawl/web/editor/mirror"
)

const assets = mirror.Assets("/asset")

func open(t *testing.T, body string) *mirror.Page {
	t.Helper()
	response := &model.Response{URL: "https://shop.test/a/list", Status: http.StatusOK, Header: http.Header{}, Body: []byte(body)}
	page, err := mirror.Open(response)
	if err != nil {
		t.Fatal(err)
	}
	return page
}

// copyOf gives the copy as a browser would parse it.
func copyOf(t *testing.T, page *mirror.Page) *goquery.Document {
	t.Helper()
	var text strings.Builder
	if err := page.WriteHTML(&text, assets); err != nil {
		t.Fatal(err)
	}
	copied, err := goquery.NewDocumentFromReader(strings.NewReader(text.String()))
	if err != nil {
		t.Fatal(err)
	}
	return copied
}

var (
	outsideInCSS = regexp.MustCompile(`(?i)(url\(\s*|@import\s+)["']?(https?:)?//`)
	cssComment   = regexp.MustCompile(`(?s)/\*.*?\*/`)
)

func checkHarmless(t *testing.T, copied *goquery.Document) {
	t.Helper()
	const harmful = `script, meta, base, iframe, object, embed, [src], [srcset], [action], [onclick], [onload], [target],
		link:not([rel=stylesheet]), [href]:not([href^="#"]):not([href^="/asset?"])`
	for _, element := range copied.Find(harmful).EachIter() {
		markup, _ := goquery.OuterHtml(element)
		t.Errorf("the copy has %.200s", markup)
	}
	for _, element := range copied.Find("style, [style]").EachIter() {
		styles := element.AttrOr("style", "") + element.Filter("style").Text()
		if outsideInCSS.MatchString(cssComment.ReplaceAllString(styles, "")) {
			t.Errorf("a style loads from outside: %.200s", styles)
		}
	}
}

func TestTheCopyLoadsOnlyThroughTheDashboard(t *testing.T) {
	page := open(t, `<base href="/b/"><link rel="Stylesheet preconnect" href="s.css"><link rel=dns-prefetch href=//x.test>
		<style>@import 'i.css'; p { background: URL( //x.test/p.png ) }</style>
		<p style="background: url('q.png')" onclick="go()"><img src=tiny.gif data-src=big.png srcset="x.png 2x">
		<noscript>&lt;meta http-equiv=refresh content=0&gt;</noscript><xmp><link rel=preconnect href=//x.test></xmp>
		<svg><style>&lt;/style&gt;&lt;img src=//x.test&gt;</style><a xlink:href="//x.test"><image href="//x.test"/></a></svg>
		<math><mtext><table><mglyph><style><img src=//x.test></style></table></math>`)
	copied := copyOf(t, page)
	checkHarmless(t, copied)
	markup, _ := copied.Html()
	for _, name := range []string{"shop.test%2Fb%2Fs.css", "shop.test%2Fb%2Fi.css", "x.test%2Fp.png", "shop.test%2Fb%2Fq.png", "shop.test%2Fb%2Fbig.png"} {
		if !strings.Contains(markup, "/asset?url=https%3A%2F%2F"+name) {
			t.Errorf("%s is not loaded by %s", name, markup)
		}
	}
}

func TestWhatLightsUp(t *testing.T) {
	page := open(t, `<h1>Head</h1><ul><li><b id=a>one</b><b id=b>two</b><li><b id=c>three</b></ul><p id=p>x<br><i id=i>y</i>`)
	copied := copyOf(t, page)
	rows := &model.Each{Selector: model.Selector{CSS: "li"}}
	for _, c := range []struct {
		each  *model.Each
		field model.Field
		want  string
	}{
		{rows, model.Field{Selector: model.Selector{CSS: "b::text"}}, "a c"},
		{rows, model.Field{Selector: model.Selector{CSS: "b::attr(id)"}, All: true}, "a b c"},
		{rows, model.Field{Selector: model.Selector{CSS: `b:contains("tw")`}}, "b"},
		{rows, model.Field{Selector: model.Selector{XPath: "b[last()]/text()"}}, "b c"},
		{&model.Each{Selector: model.Selector{CSS: "p"}, Split: "br"}, model.Field{Selector: model.Selector{CSS: "i"}}, "i"},
	} {
		survey := page.Survey(nil, model.Page{Items: []model.ItemRule{{Each: c.each, Fields: []model.Field{c.field}}}})
		var ids []string
		for _, number := range survey.Matches["items[0].fields[0]"].Nodes {
			ids = append(ids, copied.Find(`[data-trawl="`+strconv.Itoa(number)+`"]`).AttrOr("id", "?"))
		}
		if got := strings.Join(ids, " "); got != c.want {
			t.Errorf("%v lights %s, want %s", c.field.Selector, got, c.want)
		}
	}
}

func TestWhatAClickMakes(t *testing.T) {
	page := open(t, `<h1 id=heading>Lamps</h1><table><tr><th>Picture<th>Price<th>Name<th>Tags
		<tr class=lamp><td id=picture><img src=a.png><td id=price>$5<td><a id=name href=a>A</a> <svg><rect id=shape /></svg><td><ul class=tags><li id=tag>x<li>y</ul>
		<tr class=lamp><td><img src=b.png><td>$6<td><a href=b>B</a><td></table>`)
	copied := copyOf(t, page)
	pageType := model.Page{Items: []model.ItemRule{{Each: &model.Each{Selector: model.Selector{CSS: ".lamp"}}}}}
	for _, c := range []struct{ id, want string }{
		{"price", `{"name":"price","css":"td:nth-child(2)","type":"number"}`},
		{"price", "null"},
		{"picture", `{"name":"image","css":"img","type":"url"}`},
		{"name", `{"name":"text","css":"a"}`},
		{"name", `{"name":"url","css":"a","type":"url"}`},
		{"name", "null"},
		{"tag", `{"name":"tags","css":"ul.tags \u003e li","all":true}`},
		{"heading", `{"name":"title","xpath":"//h1"}`},
		{"shape", "that has no text, link or image address to read"},
	} {
		number, _ := strconv.Atoi(copied.Find("#"+c.id).AttrOr("data-trawl", ""))
		picked, err := page.Survey(nil, pageType).Add(number, "")
		got, _ := json.Marshal(picked.Added)
		if err != nil {
			got = []byte(err.Error())
		} else if picked.Added != nil {
			pageType.Items[0].Fields = append(pageType.Items[0].Fields, *picked.Added)
		}
		if string(got) != c.want {
			t.Errorf("a click on #%s gave %s, want %s", c.id, got, c.want)
		}
	}
}

// Whatever is clicked on a real page, the field that it makes finds it again.
func TestClicksOnSavedPages(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(testkit.Shared(t, "pages"), "*.html"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no saved pages: %v", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			body, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			page := open(t, string(body))
			copied := copyOf(t, page)
			checkHarmless(t, copied)
			elements, random := copied.Find("p, a, td, span, h2, h3, img"), rand.New(rand.NewPCG(1, 2))
			for range 10 {
				if element := elements.Eq(random.IntN(elements.Length())); element.Is("img") || strings.TrimSpace(element.Text()) != "" {
					number, _ := strconv.Atoi(element.AttrOr("data-trawl", ""))
					checkClick(t, page, number)
				}
			}
		})
	}
}

func checkClick(t *testing.T, page *mirror.Page, number int) {
	t.Helper()
	pageType := model.Page{Items: []model.ItemRule{{Each: &model.Each{Selector: model.Selector{CSS: "tr, article, ul > li"}}}}}
	picked, err := page.Survey(editor.Path{}, pageType).Add(number, "")
	if err != nil {
		t.Fatal(err)
	}
	pageType.Items[0].Fields = []model.Field{*picked.Added}
	matches := page.Survey(editor.Path{}, pageType).Matches[picked.Path.String()]
	if matches == nil || !slices.Contains(matches.Nodes, number) && !strings.Contains(picked.Added.CSS, "::attr") {
		t.Errorf("a click on element %d gave %+v, which finds %v", number, *picked.Added, matches)
	}
}
