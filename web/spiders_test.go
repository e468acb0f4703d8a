package web_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/testkit"
	"trawl.example/trawl/web/webtest"
)

func TestHistoryShowsDifferencesAndRestores(t *testing.T) {
	t.Parallel()
	server, shop := webtest.Start(t), newShop(t, 1)
	editor, first := server.Client(model.RoleEditor), shop.spider("shop")
	server.Save(first)
	server.Save(strings.Replace(first, "css: h3", "css: h2", 1))

	history := editor.Get("/spiders/shop/history")
	wantText(t, history, ".diff .bad", "css: h3")
	wantText(t, history, ".diff .good", "css: h2")
	server.Save(shop.spider("other"))
	server.Save(strings.TrimSuffix(shop.spider("other"), "\n\n") + "\n# the end")
	if diff := editor.Get("/spiders/other/history").Text(".diff"); !strings.HasSuffix(diff, "+# the end") {
		t.Errorf("the last line's change is shown as %q", diff)
	}
	restore, _ := editor.Get("/spiders/shop/history?version=1").Find("form[action*=restore]").Attr("action")
	wantText(t, editor.Follow(editor.Post(restore)), notice, "restored, as version 3")
	if exported := editor.Get("/spiders/shop/export").Body; exported != first {
		t.Errorf("the restored spider is\n%s", exported)
	}
	wantText(t, editor.Follow(editor.Post(restore)), notice, "was saved as version 3 after")
}

func TestDuplicateAndDeleteSayWhatTheyDo(t *testing.T) {
	t.Parallel()
	server, shop := webtest.Start(t), newShop(t, 3)
	editor := server.Client(model.RoleEditor)
	server.Save(shop.spider("shop", inBatches))
	server.Run("shop")

	wantRedirect(t, editor.Post("/spiders/shop/duplicate"), "/spiders/shop-copy")
	question := editor.Get("/spiders/shop/delete")
	wantText(t, question, "main", "1 run with 30 items")
	wantText(t, question, "main", "2 batch files")
	if left := editor.Follow(editor.Post("/spiders/shop/delete")).Text("tbody .title"); left != "shop-copy" {
		t.Errorf("the list holds %q", left)
	}
	wantStatus(t, editor.Get("/runs/1"), http.StatusNotFound)
}

func TestParamsKeepTheirTypes(t *testing.T) {
	t.Parallel()
	server, shop := webtest.Start(t), newShop(t, 1)
	editor := server.Client(model.RoleEditor)
	server.Save(shop.spider("shop", `params: {limit: 3, town: Oslo, since: null}`))
	wantRedirect(t, editor.Post("/spiders/shop/run", "param.limit", "5", "param.town", "Oslo", "param.since", "", "mode", "test"), "/runs/1")
	run, err := server.Service.Store.Run(t.Context(), 1)
	if err != nil || run.Kind != model.KindTest || model.Text(run.Params) != `{"limit":5,"town":"Oslo","since":null}` {
		t.Errorf("the run is a %s with %s, %v", run.Kind, model.Text(run.Params), err)
	}
}

func TestListsArePagedAndFiltered(t *testing.T) {
	t.Parallel()
	server, shop := webtest.Start(t), newShop(t, 1)
	viewer := server.Client(model.RoleViewer)
	for i := range 60 {
		server.Save(shop.spider(fmt.Sprintf("shop_%02d", i)))
		run := &model.Run{Spider: fmt.Sprint("shop_0", i%6/5), Origin: model.FromCommandLine}
		testkit.Must(t, server.Service.Store.CreateRun(t.Context(), run))
	}
	for path, want := range map[string]int{
		"/spiders": 60, "/spiders?q=P_1": 10, "/spiders?q=%25": 0,
		"/runs": 60, "/runs?spider=shop_01": 10, "/runs?status=active": 60, "/runs?status=failed": 0, "/runs?status=failed,queued": 60,
	} {
		rows := map[string]bool{}
		for next := path; next != ""; {
			page := viewer.Get(next)
			for _, row := range page.Find("tbody tr").EachIter() {
				rows[row.AttrOr("id", "")] = true
			}
			next = page.Find("footer a:not(.quiet)").AttrOr("href", "")
		}
		if len(rows) != want {
			t.Errorf("%s lists %d rows, want %d", path, len(rows), want)
		}
	}
}

func TestTheLatestGoodDataOutlastsABadRun(t *testing.T) {
	t.Parallel()
	server, shop := webtest.Start(t), newShop(t, 3)
	viewer, latest := server.Client(model.RoleViewer), "/spiders/shop/feeds/products/latest"
	server.Save(shop.spider("shop", inBatches))
	wantStatus(t, viewer.Get(latest), http.StatusNotFound)
	server.Run("shop")
	wantText(t, viewer.Get("/"), "main", "Nothing needs attention")

	shop.broken.Store(2)
	server.Run("shop")
	wantItems(t, viewer.Get(latest).Body, 1, 30)
	wantText(t, viewer.Get("/"), `section:contains("Needs attention") li`, "Partial")
}

func TestASpiderMayHaveTheNameOfAnEditorsPage(t *testing.T) {
	t.Parallel()
	server, shop := webtest.Start(t), newShop(t, 1)
	viewer := server.Client(model.RoleViewer)
	for _, name := range []string{"new", "import"} {
		server.Save(shop.spider(name))
		page := viewer.Get(viewer.Get("/spiders?q="+name).Find("tbody .title").AttrOr("href", "/"))
		wantText(t, page, "h1", name)
		wantText(t, viewer.Get(page.Find(`.tabs a:contains("History")`).AttrOr("href", "/")), "h2", "version 1")
	}
}

func TestAParamOfSeveralLinesSurvivesTheRunDialog(t *testing.T) {
	server, shop := webtest.Start(t), newShop(t, 1)
	server.Save(shop.spider("shop", `params: {query: "\na\nb"}`))
	b := server.Browser(model.RoleEditor)
	b.Go("/spiders/shop")
	b.Click("Run…")
	b.Press("Run")
	run, err := server.Service.Store.Run(t.Context(), 1)
	if testkit.Must(t, err); run.Params.Get("query") != "\na\nb" {
		t.Errorf("the run has the params %s", model.Text(run.Params))
	}
}
