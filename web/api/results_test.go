package api_test

import (
	"archive/zip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/testkit"
	"trawl.example/trawl/web"
)

func products(numbers ...int) (lines string) {
	for _, n := range numbers {
		lines += fmt.Sprintf(`{"title":"Thing <%d>","price":%d0.5}`+"\n", n, n)
	}
	return lines
}

func TestItemsAreLinesOfFieldsAlone(t *testing.T) {
	r := start(t)
	source := r.shop("")
	run := r.crawl(source)
	if kind := r.get(run + "/items").is(products(1, 2, 3, 4, 5, 6)).Header.Get("Content-Type"); kind != "application/x-ndjson" {
		t.Errorf("the type is %s", kind)
	}
	r.get(run + "/items?from=2&limit=2").is(products(3, 4))
	r.get(run + "/items?field=price&is=above&value=50").is(products(5, 6))
	r.get(run + "/items?type=other").is("")
	r.get(run + "/items?from=99").is("")
	r.walks(run+"/items/search?q=THING&limit=4", "index", "0,1,2,3|4,5")
	r.get(run+"/items/4").has("type", `"product"`, "url", `"`+r.site.URL+`/list/2"`, "fields", strings.TrimSpace(products(5)))
	r.call(404, "GET "+run+"/items/6", "")

	r.get(run+"/report").has("passed", "true", "fields.1", `{"type":"product","name":"price","filled":1,"valid":1}`)
	r.get(run+"/schema").has("0.use", `"validate"`, "0.schema.properties.price.type", `"number"`)
	r.get(run + "/progress").says(`"items":6`)
	r.get(run + "/definition").is(source)
	r.get(run + "/changes").is("[]\n")
}

func TestChangesHaveOldAndNewValues(t *testing.T) {
	r := start(t)
	source := r.shop("pipeline: {items: [{use: diff, key: [title]}]}")
	r.crawl(strings.Replace(source, "[1-2]", "2", 1))
	r.site.discount.Store(5)
	run := r.crawl(source)
	r.walks(run+"/changes?change=new&limit=2", "change", "new,new|new")
	r.get(run+"/changes?change=changed").has("#.fields", `[[{"name":"price","old":60.5,"new":55.5}]]`)
}

func TestBatchesDownloadAsFiles(t *testing.T) {
	r := start(t)
	r.call(404, "GET /spiders/shop/feeds/all/latest", "")
	run := r.crawl(r.shop("feeds: [{name: all, batch: {items: 4}}, {name: page, format: xml, filter: {where: item.price < 20}}]"))
	r.walks(run+"/batches?feed=all&limit=1", "trigger", "items|end")
	r.get(run+"/feeds").has("#.accepted", "[6,1]")
	batch := "/batches/" + r.get(run+"/batches?feed=all").text("0.id")
	file := r.get(batch + "/download").is(products(1, 2, 3, 4))
	r.get(batch).has("sha256", fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(file.Body))), "bytes", fmt.Sprint(len(file.Body)))
	r.get(batch+"/preview?limit=2").has("#.price", "[10.5,20.5]")
	r.get(run + "/export?feed=page&format=csv").says("Thing <1>,10.5")
	r.call(422, "GET "+run+"/export?format=doc", "")

	archive := r.get(run + "/batches.zip").Body
	if files, err := zip.NewReader(strings.NewReader(archive), int64(len(archive))); err != nil || len(files.File) != 4 {
		t.Errorf("the archive should hold three batches and a list of them: it has %v, %v", files, err)
	}
	r.site.down.Store(true)
	r.get(r.ended(r.call(201, "POST "+run+"/again", ""))).has("status", `"partial"`)
	r.get("/spiders/shop/feeds/all/latest").is(products(1, 2, 3, 4, 5, 6))
}

func TestDownloadsNeverShowAsPages(t *testing.T) {
	r := start(t)
	run := r.crawl(r.shop("          - {name: page, css: a, type: file}\nfeeds: [{uri: 'a \"b\"; é.xml'}]"))
	saved := run + "/files/" + r.get(run+"/items/0").text("fields.page.path")
	r.get(saved).is("<script>alert(1)</script>")
	for _, path := range []string{saved, "/batches/1/download", run + "/export", "/spiders/shop/feeds/items/latest", "/backup"} {
		header := r.get(path).Header
		name := header.Get("Content-Disposition")
		if !strings.HasPrefix(name, "attachment; filename") || strings.ContainsAny(name, `/\é`) || header.Get("X-Content-Type-Options") != "nosniff" {
			t.Errorf("%s has the headers %v", path, header)
		}
	}
	for _, path := range []string{"absent.pdf", "..%2F..%2Ftrawl.db"} {
		if got := r.call(404, "GET "+run+"/files/"+path, "").Header.Get("Content-Disposition"); got != "" {
			t.Errorf("a problem comes as %s", got)
		}
	}
}

func TestFailedBatchesAreDeliveredAgain(t *testing.T) {
	r := start(t)
	r.site.down.Store(true)
	run := r.crawl(r.shop("feeds: [{format: jsonl, batch: {items: 1}, uri: '" + r.site.URL + "/hook'}]"))
	r.walks(run+"/batches?state=failed", "id", "1,2,3")
	r.call(409, "POST /batches/1/redeliver", "").says("403")
	r.site.down.Store(false)
	r.call(200, "POST /batches/1/redeliver", "").has("state", `"delivered"`)
	r.call(200, "POST "+run+"/redeliver", "").has("delivered", "2")
	if got := r.site.hooked.Load(); got != 3 {
		t.Errorf("%d batches arrived", got)
	}
}

func TestWhatRetentionRemovedIsNeverAnEmptyAnswer(t *testing.T) {
	r := start(t)
	run := r.crawl(r.shop("feeds: [{batch: {items: 4}}]"))
	testkit.Must(t, r.Service.Store.Expire(t.Context(), 1, model.PartItems))
	testkit.Must(t, r.Service.Store.Expire(t.Context(), 1, model.PartLogs))
	for _, path := range []string{"/items", "/items/search", "/items/0", "/export", "/schema", "/log", "/requests"} {
		r.call(410, "GET "+run+path, "").says("retention")
	}
	r.get("/batches/1/download").is(products(1, 2, 3, 4))
	r.call(404, "GET /spiders/shop/feeds/items/latest", "")
}

// firstWrite does something before the first bytes of a response are written.
type firstWrite struct {
	http.ResponseWriter
	once func()
}

func (f firstWrite) Write(data []byte) (int, error) {
	f.once()
	return f.ResponseWriter.Write(data)
}

func TestItemsThatVanishMidwayBreakTheConnection(t *testing.T) {
	r := start(t)
	source := strings.Replace(r.shop("          - {name: padding, expr: '\"x\" * 200000'}"), "[1-2]", "[1-60]", 1)
	run := r.crawl(source)
	quiet, err := web.New(web.Config{Service: r.Service, Logger: slog.New(slog.DiscardHandler)})
	testkit.Must(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		quiet.ServeHTTP(firstWrite{w, sync.OnceFunc(func() {
			if err := r.Service.Store.Expire(t.Context(), 1, model.PartItems); err != nil {
				t.Error(err)
			}
		})}, request)
	}))
	defer server.Close()
	r.URL = server.URL
	if got, err := io.Copy(io.Discard, r.open(run+"/items").Body); got == 0 || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("the stream gave %d bytes, and then %v", got, err)
	}
}
