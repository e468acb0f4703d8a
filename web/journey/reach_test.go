package journey_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"trawl.example/trawl/jobs"
	"trawl.example/trawl/jobs/jobstest"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/testkit"
)

func allowingOne(s *jobs.Settings) {
	s.Guard.Allow = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
}

// barredSite counts the connections to an address that allowingOne leaves out.
func barredSite(t *testing.T) *site {
	barred := serve(t, "127.0.0.2", func(http.ResponseWriter, *http.Request) {})
	t.Cleanup(func() {
		if heard := barred.heard(); heard != "" {
			t.Errorf("the server reached a private address: %s", heard)
		}
	})
	return barred
}

func TestTheAddressRuleCoversEveryConnection(t *testing.T) {
	r, barred := newRig(t, allowingOne), barredSite(t)
	site := serve(t, "127.0.0.1", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/away" {
			http.Redirect(w, r, barred.URL, http.StatusTemporaryRedirect)
		}
		fmt.Fprintf(w, `<html><li>1</li><img src="%s/a.png">`, barred.URL)
	})
	images := `{start: ["%s"], files: {uri: "%s"}, pages: [{name: p, items: [{fields: [{name: f, %s, type: file}]}]}]}`
	sources := []string{
		listSpider("SITE"), listSpider(site.URL + "/away"), listSpider(site.URL, "crawl: {proxies: [SITE]}"),
		listSpider("SITE", "crawl: {proxies: ["+site.URL+"]}"),
		listSpider(site.URL, "pipeline: {startup: [{use: login, url: SITE, values: {a: b}}]}"),
		listSpider(site.URL, `pipeline: {items: [{use: diff, key: [n], previous: "s3://a:b@c/*.jsonl?endpoint=SITE"}]}`),
		listSpider(site.URL, `frontier: {name: f, consume: all, remote: {endpoint: SITE, project: "1"}}`),
		fmt.Sprintf(images, site.URL, "pictures", "css: img"), fmt.Sprintf(images, site.URL, "SITE", "expr: page.url"),
	}
	for _, uri := range []string{
		"SITE", "ftp://a:b@HOST/a.csv", "sftp://a:b@HOST/a.csv", "s3://a:b@c/a.csv?endpoint=SITE",
		"gs://c/a.csv?endpoint=SITE&anonymous=true", "azblob://a:YWJj@c/a.csv?localemu=true&protocol=http&domain=HOST",
	} {
		sources = append(sources, listSpider(site.URL, fmt.Sprintf("feeds: [{uri: %q}]", uri)))
	}
	for _, source := range sources {
		r.call("PUT /spiders/reach", barred.fill(source))
		run := jobstest.Wait(t, r.Service, r.start("reach", "{}"))
		if told := r.get("/runs/%d", run.ID); run.Status == model.Succeeded || !strings.Contains(told, "private address") {
			t.Errorf("%s gave %s", source, run.Message)
		}
	}
	draft := barred.fill(listSpider("SITE", "name: draft", "feeds: [{uri: SITE}]", "notify: [{webhook: SITE}]"))
	for _, route := range []string{"preview", "feeds/0/test", "notify/0/test"} {
		contains(t, r.try("POST /drafts/"+route, draft).Body, "private address")
	}
}

func TestARenderedPageObeysTheAddressRule(t *testing.T) {
	testkit.Program(t, "chromium", "chromium-browser", "google-chrome")
	r, barred := newRig(t, allowingOne), barredSite(t)
	site := serve(t, "127.0.0.1", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, barred.fill(`<html><body><iframe src="SITE/frame"></iframe><script src="SITE/a.js"></script><script>
			const socket = new Promise(done => { new WebSocket("ws://HOST/").onclose = done });
			Promise.allSettled([socket, fetch("SITE/data")]).then(() => document.body.innerHTML += "<li>7</li>");
		</script>`))
	})
	source := strings.Replace(listSpider(site.URL, "crawl: {cache: true, timeout: 1m}"), "name: list", "name: list, render: {wait_for: li}", 1)
	contains(t, r.items(r.run("rendered", source, model.Succeeded)), `{"n":7}`)
	site.Close()
	contains(t, r.items(r.ends(r.start("rendered", `{"offline": true}`), model.Succeeded)), `{"n":7}`)
}

func TestPathsStayInExportsAndStandardOutputIsTheOperators(t *testing.T) {
	var stdout bytes.Buffer
	r, site, outside := newRig(t, func(s *jobs.Settings) { s.Stdout = &stdout }), counting(t, upTo(1)), t.TempDir()
	testkit.Must(t, os.WriteFile(filepath.Join(outside, "old.jsonl"), []byte(`{"n":99}`), 0o600))
	testkit.Must(t, os.Symlink(outside, filepath.Join(r.folder, "exports", "link")))
	for _, folder := range []string{outside, "file://" + outside, "../..", "a/../../..", "link", "%(up)s"} {
		for _, part := range []string{
			`feeds: [{uri: "DIR/new.jsonl"}]`, `feeds: [{uri: "DIR/old.jsonl", overwrite: true}]`, `files: {uri: "DIR"}`,
			`pipeline: {items: [{use: diff, key: [n], previous: "DIR/*.jsonl"}]}`,
		} {
			source := listSpider(site.URL, "params: {up: ../..}", strings.ReplaceAll(part, "DIR", folder))
			r.call("PUT /spiders/paths", strings.Replace(source, "fields: [", "fields: [{name: f, expr: page.url, type: file}, ", 1))
			if run := jobstest.Wait(t, r.Service, r.start("paths", "{}")); run.Status == model.Succeeded || !strings.Contains(r.get("/runs/%d", run.ID), "out of the exports folder") {
				t.Errorf("%s in %s gave %s", folder, part, run.Message)
			}
		}
	}
	if left, _ := os.ReadDir(outside); len(left) != 1 {
		t.Errorf("the folder outside holds %v", left)
	}
	if run := r.run("print", listSpider(site.URL, `feeds: [{uri: "stdout:"}]`), model.Failed); run.Pages > 0 || stdout.Len() > 0 {
		t.Errorf("printed %q: %s", &stdout, run.Message)
	}
}
