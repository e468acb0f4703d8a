package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"trawl.example/trawl/model/definition"
	"trawl.example/trawl/model/testkit"
)

const (
	rules     = "start: [https://shop.example/]\npages: [{items: [{fields: [{name: título, css: h1}]}]}]\n"
	jsonRules = `"start": ["https://shop.example/"], "pages": [{"items": [{"fields": [{"name": "título", "css": "h1"}]}]}]`
)

func TestADefinitionRoundTrips(t *testing.T) {
	r := start(t)
	r.get("/spiders").is("[]\n")
	source := "# mine\n" + r.shop(`params: {big: 12345678901234567890, list: [1.50, null]}
feeds: [{format: csv, batch: {size: 10MB, duration: 5m}, postprocess: [{use: gzip, level: 6}]}]
schedules: [{every: 90m}]`)
	created := r.call(201, "PUT /spiders/shop", source)
	if got := created.Header.Get("Location"); got != "/api/v1/spiders/shop" {
		t.Errorf("Location is %q", got)
	}
	r.call(200, "GET /spiders/shop", "", "Accept", "application/yaml").is(source)
	asJSON := r.call(200, "GET /spiders/shop", "", "Accept", "text/html, */*").is(created.Body).
		has("params", `{"big":12345678901234567890,"list":[1.50,null]}`, "feeds.0.batch.size", `"10MB"`)
	r.call(200, "PUT /spiders/shop", asJSON.Body, "Content-Type", "application/json").is(asJSON.Body)
	r.get("/spiders").has("#.name", `["shop"]`, "0.version", "2")
	r.get("/spiders/shop/feeds").has("0.latest", `"/api/v1/spiders/shop/feeds/items/latest"`, "0.batch.duration", `"5m"`)
	r.get("/upcoming").has("#.spider", `["shop"]`, "0.schedule.every", `"1h30m"`)

	r.get("/spiders/shop/loss").has("versions", "2")
	r.call(204, "DELETE /spiders/shop", "")
	r.call(404, "GET /spiders/shop", "")
	r.call(404, "DELETE /spiders/shop", "")
}

func TestPutTakesADefinitionAsPeopleSaveIt(t *testing.T) {
	r := start(t)
	want := r.call(201, "PUT /spiders/b%C3%BCcher", "name: bücher\n"+rules).Body
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(rules)
	testkit.Must(t, err)
	for _, body := range []string{
		rules, utf16, "\ufeff" + strings.ReplaceAll(rules, "\n", "\r\n"),
		"# a comment\n\n---\n" + rules + "...\n", "  " + strings.ReplaceAll(rules, "\n", "\n  "),
		"{" + jsonRules + "}", "\ufeff\n {\n\t" + jsonRules + "\n}\n", `{"name": "bücher", ` + jsonRules + "}",
	} {
		for _, kind := range []string{"", "application/json", "application/x-www-form-urlencoded", "text/yaml; charset=utf-8"} {
			r.call(200, "PUT /spiders/b%c3%bccher", body, "Content-Type", kind).is(want)
		}
	}
	r.call(201, "PUT /spiders/null", "# kept\n"+rules).has("name", `"null"`)
	r.call(200, "GET /spiders/null", "", "Accept", "application/yaml").says("# kept\n")
}

func TestABadDefinitionGetsEveryFault(t *testing.T) {
	r := start(t)
	const bad = "start: [https://shop.example/]\ncrawl: {retrys: 1}\npages:\n  - items: [{fields: [{name: a, css: 'h1['}]}]\n"
	paths := `["crawl.retrys","pages[0].items[0].fields[0].css"]`
	r.call(422, "PUT /spiders/shop", "name: shop\n"+bad).has("errors.#.path", paths, "errors.#.line", "[3,5]").says(`did you mean \"retries\"`)
	r.call(422, "PUT /spiders/shop", bad).has("errors.#.path", paths, "errors.#.line", "[2,4]")
	r.call(422, "POST /drafts/check", bad).has("errors.#.line", "[2,4]")
	r.call(422, "PUT /spiders/shop", rules+"name: other\n").has("errors.#.path", `["name"]`, "errors.0.line", "3")
	r.call(422, "PUT /spiders/shop", strings.ReplaceAll("name: shop\n"+rules, "\n", "")).says("--data-binary")
	for _, body := range []string{"", "{}", "[]", "null", `{"name": `, "\xff\x00"} {
		r.call(422, "PUT /spiders/shop", body).has("errors.0.line", "1")
	}
	r.call(422, "PUT /spiders/a%2Fb", rules).says(`\"a/b\" cannot be a name`)
	r.call(413, "PUT /spiders/shop", strings.Repeat(" ", definition.MaxSize+1)).says("8MiB")
	r.get("/spiders").is("[]\n")
}

func TestIfMatchKeepsALaterSave(t *testing.T) {
	r := start(t)
	r.call(412, "PUT /spiders/shop", rules, "If-Match", "*")
	first := r.call(201, "PUT /spiders/shop", rules, "If-None-Match", "*").Header.Get("ETag")
	r.call(412, "PUT /spiders/shop", rules, "If-None-Match", "*")
	if got := r.get("/spiders/shop").Header.Get("ETag"); got != first || !strings.HasPrefix(got, `"`) {
		t.Errorf("GET has the ETag %s, and PUT had %s", got, first)
	}
	second := r.call(200, "PUT /spiders/shop", rules+"description: b", "If-Match", first).Header.Get("ETag")
	r.call(412, "PUT /spiders/shop", rules+"description: c", "If-Match", first)
	r.call(412, "DELETE /spiders/shop", "", "If-Match", first)
	r.get("/spiders/shop").has("description", `"b"`)
	r.call(204, "DELETE /spiders/shop", "", "If-Match", `"other", W/`+second)

	r.call(201, "PUT /spiders/shop", rules+"description: anew")
	r.call(412, "PUT /spiders/shop", rules, "If-Match", first)
}

func TestOneOfManyEditsAtOnceWins(t *testing.T) {
	r := start(t)
	r.client.Header.Set("If-Match", r.call(201, "PUT /spiders/shop", rules).Header.Get("ETag"))
	var editors sync.WaitGroup
	var saved atomic.Int64
	for i := range 8 {
		editors.Go(func() {
			switch got := r.client.Send("PUT", "/api/v1/spiders/shop", "", fmt.Sprint(rules, "description: n", i)); got.Status {
			case http.StatusOK:
				saved.Add(1)
			case http.StatusPreconditionFailed:
			default:
				t.Errorf("status %d: %s", got.Status, got.Body)
			}
		})
	}
	if editors.Wait(); saved.Load() != 1 {
		t.Errorf("%d edits were saved", saved.Load())
	}
}

func TestHistoryCopiesAndRenames(t *testing.T) {
	r := start(t)
	r.call(201, "PUT /spiders/shop", rules+"description: one")
	r.call(200, "PUT /spiders/shop", rules+"description: two")
	r.call(200, "POST /spiders/shop/versions/1/restore", "").has("description", `"one"`)
	r.walks("/spiders/shop/versions?limit=2", "version", "3,2|1")
	r.get("/spiders/shop/versions/2").says("description: two").has("author", `"`+r.get("/me").text("name")+`"`)
	r.call(404, "POST /spiders/shop/versions/9/restore", "")

	r.call(201, "POST /spiders/shop/duplicate", "").has("name", `"shop-copy"`)
	r.call(409, "PUT /spiders/shop?rename=true", "name: shop-copy\n"+rules)
	r.call(200, "PUT /spiders/shop?rename=true", "name: store\n"+rules)
	r.walks("/spiders?limit=1", "name", "shop-copy|store")
	r.walks("/spiders?q=COPY", "name", "shop-copy")
}

func TestDraftsAreTriedAndNotSaved(t *testing.T) {
	r := start(t)
	source := r.shop(fmt.Sprintf(`          - {name: when, css: a, type: date}
          - {name: absent, css: table}
feeds: [{uri: out/a.csv}, {uri: ../outside.csv}]
schedules: [{cron: "0 6 * * *"}, {after: other}]
notify: [{on: [failed], webhook: %s/hook}]`, r.site.URL))
	r.call(200, "POST /drafts/check", source).has("feeds", `["items","items-2"]`, "schedules.0.#", "5", "schedules.1", "[]")
	r.call(200, "POST /drafts/preview?url="+r.site.URL+"/list/2", source).
		has("items.#.fields.price", "[40.5,50.5,60.5]", "unconverted.0.field", `"when"`, "unmatched.#", "1")
	r.call(422, "POST /drafts/preview?url=nonsense", source)
	r.call(204, "POST /drafts/feeds/0/test", source)
	r.call(422, "POST /drafts/feeds/1/test", source)
	r.call(204, "POST /drafts/notify/0/test", source)
	if got := r.site.hooked.Load(); got != 1 {
		t.Errorf("the webhook was called %d times", got)
	}
	r.get(r.ended(r.call(201, "POST /drafts/runs", r.shop("")))).has("kind", `"test"`, "items", "6")
	r.get("/spiders").is("[]\n")
}

func TestProposalsAndImportsAreReadyToPut(t *testing.T) {
	r := start(t)
	proposed := r.call(200, "POST /drafts/propose?url="+r.site.URL+"/list/1", "").has("rows", "3").text("source")
	r.call(200, "POST /drafts/preview", proposed).has("items.#", "3").says("Thing <2>")
	r.call(422, "POST /drafts/propose?url="+r.site.URL+"/absent", "").says("404")

	imported := r.call(200, "POST /drafts/import/webscraper", `{"_id": "shop", "startUrl": ["`+r.site.URL+`/list/1"],
		"selectors": [{"id": "title", "type": "SelectorText", "parentSelectors": ["_root"], "selector": "a", "multiple": true}]}`)
	r.call(201, "PUT /spiders/shop", imported.text("source"))
	r.call(422, "POST /drafts/import/webscraper", "[")
	r.call(200, "POST /drafts/import/urls", "name;url\r\nA;https://a.example/\r\n").has("start", `["https://a.example/"]`)
}
