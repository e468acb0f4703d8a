package editor_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"trawl.example/trawl/jobs"
	"trawl.example/trawl/jobs/fetch"
	"trawl.example/trawl/jobs/jobstest"
	"trawl.example/trawl/model"
	"trawl.example/trawl/web/demo"
	"trawl.example/trawl/web/webtest"
)

// ask sends an action as the editor's script does.
func ask(t *testing.T, client *webtest.Client, action string, pairs ...string) gjson.Result {
	t.Helper()
	reply := client.Post("/editor/"+action, pairs...)
	if reply.Status != http.StatusOK || !json.Valid([]byte(reply.Body)) {
		t.Fatalf("%s answered %d: %.300s", action, reply.Status, reply.Body)
	}
	return gjson.Parse(reply.Body)
}

func TestAURLThatCannotBeBuiltOnSaysWhy(t *testing.T) {
	t.Parallel()
	client := webtest.Start(t).Client(model.RoleEditor)
	site := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/file" {
			_, _ = io.WriteString(w, "%PDF-1.4")
			return
		}
		http.NotFound(w, r)
	}))
	for address, want := range map[string]string{site + "/gone": "404", site + "/file": "application/pdf", "ftp://127.0.0.1/": "http"} {
		reply := client.Post("/spiders/new", "url", address)
		if !strings.Contains(reply.Text(".notice"), want) || reply.Find("input[name=url]").AttrOr("value", "") != address {
			t.Errorf("%s: the page says %q", address, reply.Text("main"))
		}
	}
}

func TestTheBuilderObeysTheAddressRule(t *testing.T) {
	t.Parallel()
	closed := serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was fetched", r.URL) }))
	site := demo.New()
	t.Cleanup(func() { _ = site.Close() })
	client := webtest.Start(t, func(settings *jobs.Settings) {
		settings.Guard = fetch.Guard{Local: map[string]fetch.DialFunc{demo.Host: site.Dial}}
	}).Client(model.RoleEditor)

	if reply := client.Post("/spiders/new", "url", closed); !strings.Contains(reply.Text(".notice"), "--allow-net") {
		t.Errorf("the page says %q", reply.Text("main"))
	}
	id := ask(t, client, "fetch", "source", "name: a\nstart: http://"+demo.Host+"/shop/").Get("snapshot.id").Str
	if reply := client.Get("/editor/pages/" + id + "/asset?url=" + url.QueryEscape(closed)); reply.Status != http.StatusOK || reply.Body != "" {
		t.Errorf("the asset answered %d: %s", reply.Status, reply.Body)
	}
}

func TestAFetchedPageAndItsAssetsStayApartFromTheDashboard(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t)
	client := server.Client(model.RoleEditor)
	site := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/script.js" && r.Header.Get("X-Key") != "" {
			t.Error("the spider's headers went with an asset")
		}
		w.Header().Set("Content-Type", map[string]string{"/script.js": "text/javascript"}[r.URL.Path])
		_, _ = io.WriteString(w, "<p>text")
	}))
	page := "/editor/pages/" + ask(t, client, "fetch", "source", "name: a\ncrawl: {headers: {X-Key: k}}\nstart: "+site).Get("snapshot.id").Str
	if policy := client.Get(page).Header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "sandbox allow-same-origin; default-src 'none'") {
		t.Errorf("the page's policy is %s", policy)
	}
	if asset := client.Get(page + "/asset?url=" + url.QueryEscape(site+"/script.js")); asset.Body == "" || asset.Header.Get("Content-Type") != "application/octet-stream" {
		t.Errorf("a script is passed on as %s", asset.Header.Get("Content-Type"))
	}
	if reply := server.Client(model.RoleAdmin).Get(page); reply.Status != http.StatusNotFound {
		t.Errorf("another user gets status %d", reply.Status)
	}
	if !ask(t, client, "draw", "source", "name: a", "snapshot", "one from before a restart").Get("lost").Bool() {
		t.Error("the browser is not told to fetch a lost page again")
	}
}

func TestImportOpensWhatWasSentWithoutSaving(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t)
	server.Save(commented("http://127.0.0.1"))
	client := server.Client(model.RoleEditor)
	for _, c := range []struct{ sent, opens, says string }{
		{"\uFEFF# Mine\r\nname: fresh\r\n", "# Mine\nname: fresh\n", ""},
		{"name: [", "name: [", ""},
		{"name: shop", "name: shop", "already a spider named shop"},
		{" \n", "", "not empty"},
		{"name: caf\xe9", "", "UTF-8"},
		{`{"_id": "a", "selectors": []}`, "", "startUrl"},
	} {
		reply := client.Post("/spiders/import", "text", c.sent)
		opened := gjson.Get(reply.Find("#editor").AttrOr("data-opening", ""), "source").Str
		if opened != c.opens || !strings.Contains(reply.Text(".notice"), c.says) {
			t.Errorf("%q opened %q, and the page says %q", c.sent, opened, reply.Text(".notice"))
		}
	}
	if names, _ := server.Service.Store.SpiderNames(t.Context()); len(names) != 1 {
		t.Errorf("the spiders are %q", names)
	}
}

func TestSavingOverNothingOrOverAnother(t *testing.T) {
	t.Parallel()
	server, source := webtest.Start(t), commented("http://127.0.0.1")
	server.Save(source)
	client := server.Client(model.RoleEditor)
	if answer := ask(t, client, "save", "source", source+"# New"); !strings.Contains(answer.Get("message").Str, "already a spider") {
		t.Errorf("a new spider with a taken name got %s", answer.Raw)
	}
	renamed := strings.Replace(source, "name: shop", "name: store", 1)
	if answer := ask(t, client, "save", "source", renamed, "name", "shop", "base", "1"); answer.Get("saved").Str != "/spiders/store" {
		t.Errorf("renaming got %s", answer.Raw)
	}
	if answer := ask(t, client, "save", "source", source, "name", "shop", "base", "1"); !strings.Contains(answer.Get("html").Str, "deleted or renamed") {
		t.Errorf("saving what has gone got %s", answer.Raw)
	}
}

func TestATestRunReadsTenPagesAndDeliversNothing(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t)
	client := server.Client(model.RoleEditor)
	target := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a test run delivered a file") }))
	source := fmt.Sprintf(`{name: trial, start: "%s/shop/", feeds: [{uri: "%s", format: csv, filter: {where: "item.price < 20"}}],
		pipeline: {items: [validate]}, pages: [{name: list, follow: {css: "h2 a", page: product}},
		{name: product, items: {fields: [{name: price, css: .price, type: number}]}}]}`, serve(t, demo.New()), target)
	ask(t, client, "test", "source", source)
	if run := jobstest.Wait(t, server.Service, 1); run.Status != model.Succeeded || run.Pages != 10 {
		t.Fatalf("the run %s after %d pages: %s", run.Status, run.Pages, run.Message)
	}
	if html := ask(t, client, "draw", "source", source, "section", "feeds").Get("html").Str; !strings.Contains(html, "of 9 sample items from run 1") {
		t.Error("the filter is not tried on the test run's items")
	}
	if schema := ask(t, client, "schema", "source", source, "path", `["pipeline","items",0,"schema"]`); schema.Get("edits.0.value.required.0").Str != "price" {
		t.Errorf("the proposed schema is %s", schema.Raw)
	}
}

func TestEveryActionSurvivesAnEmptyOrOddDraft(t *testing.T) {
	t.Parallel()
	client := webtest.Start(t).Client(model.RoleEditor)
	for _, source := range []string{"", "[", "- a", "name: a\npages: [null, {items: [{}], follow: [{}]}]\nfeeds: [{}]\nschedules: [{}]\nstart: [{}]"} {
		for _, action := range strings.Fields("fetch pick follow urls condition schema probe notify test watch save") {
			if answer := ask(t, client, action, "source", source, "page", "9", "path", `["pages",-1]`); answer.Get("tone").Str != "bad" {
				t.Errorf("%s on %q got %s", action, source, answer.Raw)
			}
		}
		for _, section := range strings.Fields("spider pages crawl pipeline feeds schedules notify frontier script yaml other") {
			if html := ask(t, client, "draw", "source", source, "section", section, "page", "9").Get("html").Str; !strings.Contains(html, "to mend before saving") {
				t.Errorf("%s of %q lists no problem", section, source)
			}
		}
	}
}

func TestALongStartListIsSummarised(t *testing.T) {
	t.Parallel()
	client := webtest.Start(t).Client(model.RoleEditor)
	source := "name: a\nstart:\n" + strings.Repeat("  - http://127.0.0.1/page\n", 2000)
	html := ask(t, client, "draw", "source", source, "section", "spider").Get("html").Str
	if !strings.Contains(html, "And 1,900 more") || strings.Count(html, `data-as="source"`) != 100 {
		t.Errorf("the form has %d boxes for start URLs", strings.Count(html, `data-as="source"`))
	}
}

func TestANewFieldOrPageTypeGetsANameThatIsFree(t *testing.T) {
	t.Parallel()
	client := webtest.Start(t).Client(model.RoleEditor)
	source := "{name: a, pages: [{name: page2, items: [{fields: [{name: field_2, css: h1}]}]}]}"
	drawn := webtest.Reply{Body: ask(t, client, "draw", "source", source, "section", "pages").Get("html").Str}
	for button, name := range map[string]string{`[title="Add a page type"]`: "page3", `button:contains("Add a field")`: "field_3"} {
		if edits := drawn.Find(button).AttrOr("data-edits", ""); gjson.Get(edits, "0.value.0.name").Str != name {
			t.Errorf("%s makes the edits %s, want the name %s", button, edits, name)
		}
	}
}

func TestAPageIsFetchedAgainWhenItsTypeHasMovedButNotWhenRenamed(t *testing.T) {
	t.Parallel()
	client := webtest.Start(t).Client(model.RoleEditor)
	source := "name: a\nstart: " + serve(t, demo.New()) + "/shop/\npages: "
	id := ask(t, client, "fetch", "source", source+"[{name: one}, {name: two}]").Get("snapshot.id").Str
	for pages, lost := range map[string]bool{"[{name: two}, {name: one}]": true, "[{name: first}, {name: two}]": false, "[{name: one}, {name: one}]": false} {
		if got := ask(t, client, "draw", "source", source+pages, "snapshot", id).Get("lost").Bool(); got != lost {
			t.Errorf("with the pages %s, lost is %v", pages, got)
		}
	}
}
