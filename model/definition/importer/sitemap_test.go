package importer_test

import (
	"errors"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"trawl.example/trawl/jobs/extract"
	"trawl.example/trawl/jobs/script"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition"
	"trawl.example/trawl/model/definition/importer"
	"trawl.example/trawl/web/demo"
)

// convert goes through YAML, as an imported spider does.
func convert(t *testing.T, sitemap string) (*model.Definition, []string) {
	t.Helper()
	def, notes, err := importer.WebScraper([]byte(sitemap))
	if err != nil {
		t.Fatal(err)
	}
	text, err := definition.YAML(def)
	def, problems := definition.Parse([]byte(text))
	if err != nil || problems != nil {
		t.Fatal(err, problems, text)
	}
	return def, notes
}

// scrape runs a definition's rules on the demo site, and gives the items as JSON.
func scrape(t *testing.T, def *model.Definition) (items []string) {
	t.Helper()
	module, _ := script.Compile("", script.Env{Builtins: extract.Builtins(def)})
	extractor, problems := extract.Compile(def, module, nil)
	if problems != nil {
		t.Fatal(problems)
	}
	site := demo.New()
	defer site.Close()
	for queue := []model.Request{{URL: def.Start[0].URL}}; len(queue) > 0; queue = queue[1:] {
		answer := httptest.NewRecorder()
		site.ServeHTTP(answer, httptest.NewRequest("GET", queue[0].URL, nil))
		response := &model.Response{URL: queue[0].URL, Status: answer.Code, Header: answer.Header(), Body: answer.Body.Bytes()}
		found, err := extractor.Page(t.Context(), &queue[0], response, nil)
		if err != nil {
			t.Fatal(err)
		}
		for _, item := range found.Items {
			items = append(items, model.Text(item.Fields))
		}
		queue = append(queue, found.Links...)
	}
	return items
}

func shopSitemap(tb testing.TB) string {
	tb.Helper()
	source, err := os.ReadFile("testdata/shop.json")
	if err != nil {
		tb.Fatal(err)
	}
	return string(source)
}

func sitemapOf(path string, selectors ...string) string {
	return strings.ReplaceAll(`{'_id':'s','startUrl':'http://`+demo.Host+path+`','selectors':[{`+strings.Join(selectors, "},{")+`}]}`, "'", `"`)
}

const atRoot = `'parentSelectors':['_root'],`

func TestSitemapsGiveWebScrapersRecords(t *testing.T) {
	for _, c := range []struct {
		sitemap, first string
		items          int
	}{
		{shopSitemap(t), `{"shop":"Fernhill Home Goods","name":"Terracotta Mug","prix à payer":"9.00","link":"Terracotta Mug",` +
			`"link-href":"http://demo.trawl.internal/shop/products/terracotta-mug","photo-src":"http://demo.trawl.internal/shop/images/terracotta-mug.svg",` +
			`"sku":"FH-0001","alt":"Terracotta Mug","tags":[{"tags":"Kitchen"},{"tags":"Terracotta"}]}`, 120},
		{sitemapOf("/shop/", `'id':'next','type':'SelectorLink','parentSelectors':['_root','next'],'selector':'li.next a','multiple':true`,
			`'id':'t','type':'SelectorText','parentSelectors':['_root','next'],'selector':'h2','multiple':true`), `{"t":"Terracotta Mug"}`, 120},
		{sitemapOf("/council/", atRoot+`'id':'m','type':'SelectorLink','selector':'td a','multiple':true`,
			`'id':'room','type':'SelectorText','parentSelectors':['m'],'selector':'.room'`),
			`{"m":"City Council","m-href":"http://demo.trawl.internal/council/meetings/1","room":"Council Chamber"}`, 12},
		{sitemapOf("/council/", atRoot+`'id':'t','type':'SelectorTable','selector':'table','multiple':true,'columns':`+
			`[{'header':'Meeting','name':'what','extract':true},{'header':'When','extract':false},{'header':'Room','name':'where','extract':true}]`),
			`{"what":"City Council","where":"Council Chamber"}`, 12},
		{sitemapOf("/shop/", atRoot+`'id':'e','type':'SelectorElement','selector':'main','multiple':true`,
			`'id':'f','type':'SelectorElement','parentSelectors':['e'],'selector':'h2 a','multiple':true`,
			`'id':'self','type':'SelectorText','parentSelectors':['f'],'selector':'_parent_'`,
			`'id':'inner','type':'SelectorText','parentSelectors':['f'],'selector':'a'`), `{"self":"Terracotta Mug","inner":null}`, 12},
	} {
		def, _ := convert(t, c.sitemap)
		if items := scrape(t, def); len(items) != c.items || items[0] != c.first {
			t.Errorf("got %d items: %.500s\nwant %d: %s", len(items), strings.Join(items, "\n"), c.items, c.first)
		}
	}
}

func TestSitemapsNameWhatCannotCarryOver(t *testing.T) {
	if _, notes := convert(t, "// exported in March\n"+shopSitemap(t)); notes != nil {
		t.Errorf("the shop has notes: %q", notes)
	}
	for selector, want := range map[string]string{
		`'type':'SelectorText','selector':'li:eq(2)'`:                                "is jQuery",
		`'type':'SelectorText','selector':'li','regex':'(?<=a)b'`:                    "capture group",
		`'type':'SelectorPopupLink','selector':'a'`:                                  "nothing like its type",
		`'type':'SelectorLink','selector':'a','linkType':'linkFromInlineScript'`:     "linkFromInlineScript is not carried over",
		`'type':'SelectorElementScroll','selector':'li','multiple':true`:             "scrolls 20 times",
		`'type':'SelectorElementClick','selector':'li','clickElementSelector':'.go'`: "clicks in a browser",
		`'type':'SelectorSitemapXmlLink','sitemapXmlMinimumPriority':'0.5'`:          "any priority",
	} {
		if _, notes := convert(t, sitemapOf("/", atRoot+`'id':'x',`+selector)); len(notes) != 1 || !strings.Contains(notes[0], want) {
			t.Errorf("%s gave %q", selector, notes)
		}
	}
}

func TestOtherFilesAreRefused(t *testing.T) {
	for source, want := range map[string]string{
		"<urlset>": "not valid JSON", `{"name":"a"}`: "not a Web Scraper sitemap", `{"selectors":[]}`: "no startUrl",
		sitemapOf("/", `'id':'a','type':'SelectorText'`, `'id':'a','type':'SelectorText'`): "two selectors",
	} {
		if _, _, err := importer.WebScraper([]byte(source)); !errors.Is(err, model.ErrBadInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", source, err)
		}
	}
}

func FuzzWebScraper(f *testing.F) {
	f.Add(shopSitemap(f))
	f.Add(sitemapOf("/", `'id':'a','type':'SelectorElement','parentSelectors':['_root','a','b'],'selector':'a, b','multiple':true`,
		`'id':'b','type':'SelectorLink','parentSelectors':['a'],'selector':'a'`))
	f.Fuzz(func(t *testing.T, source string) {
		if _, _, err := importer.WebScraper([]byte(source)); err == nil {
			convert(t, source)
		}
	})
}
