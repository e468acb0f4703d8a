package web_test

import (
	"archive/zip"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"trawl.example/trawl/jobs/jobstest"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/testkit"
	"trawl.example/trawl/web/webtest"
)

// wantItems checks that a JSON Lines file holds exactly the shop's products from first to last.
func wantItems(t *testing.T, file string, first, last int64) {
	t.Helper()
	var got, want []string
	for line := range strings.Lines(file) {
		var item struct{ Title string }
		if err := json.Unmarshal([]byte(line), &item); err != nil {
			t.Fatalf("the line %q: %v", line, err)
		}
		got = append(got, item.Title)
	}
	for n := first; n <= last; n++ {
		want = append(want, title(n))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the file holds %q, want %q", got, want)
	}
}

func TestARunIsDownloadedInEveryWay(t *testing.T) {
	t.Parallel()
	server, shop := webtest.Start(t), newShop(t, 5)
	viewer := server.Client(model.RoleViewer)
	server.Save(shop.spider("shop", inBatches))
	run := server.Run("shop")

	batch := viewer.Get(fmt.Sprintf("/batches/%d/download", run.Batches[1].ID))
	wantItems(t, batch.Body, 21, 40)
	if disposition := batch.Header.Get("Content-Disposition"); !strings.HasPrefix(disposition, "attachment; filename=") {
		t.Errorf("the batch is sent as %q", disposition)
	}
	archive := viewer.Get("/runs/1/batches.zip").Body
	if files, err := zip.NewReader(strings.NewReader(archive), int64(len(archive))); err != nil || len(files.File) != 4 {
		t.Errorf("the zip is not three batches and a manifest: %v", err)
	}
	if rows, err := csv.NewReader(strings.NewReader(viewer.Get("/runs/1/export?format=csv").Body)).ReadAll(); err != nil || len(rows) != 51 {
		t.Errorf("the CSV has %d rows, %v", len(rows), err)
	}
	wantStatus(t, viewer.Get("/runs/1/export?format=doc"), http.StatusUnprocessableEntity)
	var report model.Report
	if err := json.Unmarshal([]byte(viewer.Get("/runs/1/report.json").Body), &report); err != nil || report.Items != 50 {
		t.Errorf("the report counts %d items, %v", report.Items, err)
	}
}

func TestTheTabsShowWhatTheRunFound(t *testing.T) {
	t.Parallel()
	server, shop := webtest.Start(t), newShop(t, 3)
	viewer := server.Client(model.RoleViewer)
	server.Save(shop.spider("shop", withDiff))
	server.Run("shop")
	shop.sale.Store(true)
	server.Run("shop")

	for _, c := range []struct{ path, css, text string }{
		{"/runs/2", "#panel tbody", markup},
		{"/runs/2?from=25", "#panel footer", "26–30 of 30 items"},
		{"/runs/2?q=NO.+29", "#panel tbody th", "#29"},
		{"/runs/2?field=price&is=below&value=2&column=price", "#panel tbody td", "1.25"},
		{"/runs/2?q=nowhere", "#panel", "No item matches"},
		{"/runs/2/items/2", ".facts dd", markup},
		{"/runs/2?tab=validation", "#panel .fault", "ask us"},
		{"/runs/2?tab=validation", "#panel .list", ".badge"},
		{"/runs/2?tab=changes", "#panel .changes", "12.5 → 1.25"},
		{"/runs/1?tab=changes", "#panel", "no earlier run"},
		{"/runs/2?tab=requests&q=page/3", "#panel tbody", "from " + shop.URL + "/page/2"},
		{"/runs/2?tab=definition", "#panel", "use: diff"},
	} {
		wantText(t, viewer.Get(c.path), c.css, c.text)
	}

	// The proposed stages, pasted in, pass on the same site.
	server.Save(shop.spider("shop", viewer.Get("/runs/2/schema").Find(".copy code").Text()))
	if run := server.Run("shop"); run.Status != model.Succeeded || len(run.Report.Stages) != 1 {
		t.Errorf("with the proposed schema: %s, with the stages %+v", run.Message, run.Report.Stages)
	}
}

func TestTheTabsSayWhatRetentionHasRemoved(t *testing.T) {
	t.Parallel()
	server, shop := webtest.Start(t), newShop(t, 3)
	viewer := server.Client(model.RoleViewer)
	server.Save(shop.spider("shop", ""))
	run := server.Run("shop")
	for _, part := range []model.RunPart{model.PartItems, model.PartLogs} {
		testkit.Must(t, server.Service.Store.Expire(t.Context(), run.ID, part))
	}
	for query, things := range map[string]string{"": "items", "from=25": "items", "tab=changes": "changes", "tab=log": "log lines", "tab=requests": "requests"} {
		wantText(t, viewer.Get("/runs/1?"+query), "#panel", "The "+things+" are no longer kept")
	}
}

func TestFailedPagesAreRetriedAndASmallRunIsAccepted(t *testing.T) {
	t.Parallel()
	server, shop := webtest.Start(t), newShop(t, 3)
	editor := server.Client(model.RoleEditor)
	server.Save(shop.spider("shop"))
	server.Run("shop")

	shop.broken.Store(3)
	server.Run("shop")
	wantText(t, editor.Get("/runs/2?tab=requests&outcome=failed"), "#panel tbody", "500")
	shop.broken.Store(0)
	wantRedirect(t, editor.Post("/runs/2/retry"), "/runs/3")
	jobstest.Wait(t, server.Service, 3)
	wantItems(t, editor.Get("/runs/3/export?format=jsonl").Body, 21, 30)
	wantText(t, editor.Follow(editor.Post("/runs/3/pause")), notice, "cannot be paused")

	shop.pages.Store(1)
	server.Run("shop")
	wantText(t, editor.Get("/runs/4"), "#state", "Accept as correct")
	if state := editor.Follow(editor.Post("/runs/4/accept")).Text("#state"); strings.Contains(state, "Not complete") {
		t.Errorf("after accepting, the page says %q", state)
	}
}

func TestFailedDeliveriesAreRetried(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	var received atomic.Int64
	target := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !mended.Load() {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		received.Add(1)
	}))
	defer target.Close()
	server, shop := webtest.Start(t), newShop(t, 3)
	editor := server.Client(model.RoleEditor)
	server.Save(shop.spider("shop", fmt.Sprintf(`feeds: [{name: out, uri: "%s/%%(batch_id)d.jsonl", batch: {items: 10}}]`, target.URL)))
	server.Run("shop")

	page := editor.Get("/runs/1")
	wantText(t, page, "#files", "3 batches could not be delivered")
	one, all := page.Find("#files tbody form").AttrOr("action", ""), page.Find("#files .notice form").AttrOr("action", "")
	wantText(t, editor.Follow(editor.Post(one)), notice, "403")
	mended.Store(true)
	wantText(t, editor.Follow(editor.Post(one)), notice, "is delivered")
	wantText(t, editor.Follow(editor.Post(all)), notice, "Delivered 2 batches")
	if received.Load() != 3 {
		t.Errorf("the target received %d files, want 3", received.Load())
	}
}

func TestAScrapedFileIsOfferedAsPlainBytes(t *testing.T) {
	t.Parallel()
	server, shop := webtest.Start(t), newShop(t, 2)
	viewer := server.Client(model.RoleViewer)
	server.Save(fmt.Sprintf(`{name: files, start: ["%s/page/1"], pages: [{name: page, items: [{fields: [{name: next, css: a.next, type: file}]}]}]}`, shop.URL))
	server.Run("files")
	file := viewer.Get(viewer.Get("/runs/1/items/1").Find(".file a").AttrOr("href", "/"))
	if kind := file.Header.Get("Content-Type"); kind != "application/octet-stream" || !strings.Contains(file.Body, title(11)) {
		t.Errorf("got %s: %s", kind, file.Body)
	}
	for _, path := range []string{"absent.pdf", "..%2F..%2F..%2Ftrawl.db"} {
		wantStatus(t, viewer.Get("/runs/1/files/"+path), http.StatusNotFound)
	}
}
