package journey_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"trawl.example/trawl/jobs"
	"trawl.example/trawl/jobs/jobstest"
	"trawl.example/trawl/model"
)

func TestDriftIsShownAndARunCanBeAccepted(t *testing.T) {
	count := upTo(40)
	r, site := newRig(t), counting(t, count)
	r.run("drift", listSpider(site.URL, "pipeline: {items: [{use: diff, key: [n]}]}"), model.Succeeded)
	count.Store(5)
	run, viewer := r.run("drift", "", model.Succeeded), r.Client(model.RoleViewer)
	if run.Drift == "" || run.Complete || run.Report.Changes.Removed > 0 {
		t.Fatalf("got %+v", run)
	}
	contains(t, viewer.Get("/runs/2").Text("main"), run.Drift)
	contains(t, strings.ToLower(viewer.Get("/spiders").Text("main table")), "drift")
	contains(t, r.get("/spiders"), `"drift":"`)

	r.call("POST /runs/2/accept", "")
	later, last := r.run("drift", "", model.Succeeded), r.run("drift", "", model.Succeeded)
	if !later.Complete || later.Drift != "" || later.Report.Changes.Removed != 35 || last.Report.Changes.Any() {
		t.Errorf("after accepting: %s, with %+v and then %+v", later.Message, later.Report.Changes, last.Report.Changes)
	}
}

func TestChangesAndBatchesAreAnnouncedAndTheNextSpiderStarts(t *testing.T) {
	r := newRig(t, func(s *jobs.Settings) { s.BaseURL = "https://example.test/trawl" })
	var title atomic.Value
	title.Store("old")
	site := serve(t, "127.0.0.1", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "<html><h1>%s</h1><li>1</li><li>2</li>", title.Load())
	})
	hook := serve(t, "127.0.0.1", func(http.ResponseWriter, *http.Request) {})
	source := listSpider(site.URL, "pipeline: {items: [{use: diff, key: [n]}]}", `feeds: [{uri: "%(run)s-%(batch_id)d.csv", batch: {items: 1}}]`,
		hook.fill("notify: [{on: [changed, batch], webhook: SITE}]"))
	r.run("first", strings.Replace(source, "fields: [", `fields: [{name: title, xpath: "//h1"}, `, 1), model.Succeeded)
	r.call("PUT /spiders/next", listSpider(site.URL, "schedules: [{after: first}]"))
	title.Store("=1+1 &lt;!channel&gt;")
	run := r.run("first", "", model.Succeeded)

	count := func(event string) int { return strings.Count(hook.heard(), `"event":"`+event+`"`) }
	eventually(t, "the notifications", func() bool { return count("batch") >= 4 && count("changed") >= 1 })
	contains(t, hook.heard(), `"old":"old"`, `old → =1+1 \u0026lt;!channel\u0026gt;`, "https://example.test/trawl/runs/2", "Webhook-Signature: v1,")
	contains(t, r.get("/batches/%d/download", run.Batches[0].ID), "'=1+1")
	if next := r.ends(3, model.Succeeded); next.Spider != "next" || count("batch") != 4 || count("changed") != 1 {
		t.Errorf("%s ran next, after these notifications: %s", next.Spider, hook.heard())
	}
}

func TestRetentionSparesTheBaseline(t *testing.T) {
	r, site := newRig(t), counting(t, upTo(3))
	r.run("kept", listSpider(site.URL, "pipeline: {items: [{use: diff, key: [n]}]}"), model.Succeeded)
	r.run("kept", "", model.Succeeded)
	r.call("PUT /retention", `{"runs": "1h", "items": "1h", "logs": "1h", "cache": "1h", "files": "1h"}`)
	jobstest.Start(t, func(s *jobs.Settings) {
		s.Folder, s.MaxRuns, s.Now = r.folder, jobs.NoRuns, func() time.Time { return time.Now().Add(48 * time.Hour) }
	})
	eventually(t, "the first run to expire", func() bool { return r.try("GET /runs/1", "").Status == http.StatusNotFound })
	if changes := r.run("kept", "", model.Succeeded).Report.Changes; changes.Unchanged != 3 {
		t.Errorf("got %+v", changes)
	}
}

func TestEveryLinkStaysUnderThePrefix(t *testing.T) {
	r, site := newRig(t), counting(t, upTo(3))
	run := r.run("shop", listSpider(site.URL, "pipeline: {items: [{use: diff, key: [n]}]}"), model.Succeeded)
	for path, body := range r.everything(model.RoleAdmin, run) {
		for _, link := range regexp.MustCompile(`(?:href|src|action|data-[\w-]+|"latest")[=:]"(/[^"]*)"`).FindAllStringSubmatch(body, -1) {
			if !strings.HasPrefix(link[1]+"/", "/trawl/") {
				t.Errorf("%s has %s", path, link[0])
			}
		}
	}
}
