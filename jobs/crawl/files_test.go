package crawl_test

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"trawl.example/trawl/jobs/crawl"
	"trawl.example/trawl/jobs/crawl/crawltest"
	"trawl.example/trawl/model"
)

func (s *site) fileSpider(more string) string {
	return strings.NewReplacer("{css: h1}", "{css: img}", "{name: n, css: h1}", "{name: file, css: img, type: file}").Replace(s.spider("/start", more))
}

func firstFile(t *testing.T, items []string) model.File {
	t.Helper()
	var item struct{ File model.File }
	if err := json.Unmarshal([]byte(items[0]), &item); err != nil {
		t.Fatal(err)
	}
	return item.File
}

func TestAFileIsDownloadedOnceForAllItsPages(t *testing.T) {
	s := newSite(t)
	s.page("/start", `<img src="/photo.JPG?v=1"><a href="/second"></a>`)
	s.page("/second", `<img src="/photo.JPG?v=1">`)
	s.page("/photo.JPG", "pixels")

	rig := crawltest.New(t)
	run := rig.Run(s.fileSpider(""))
	file := firstFile(t, rig.Items(run))
	stored, err := rig.Own.Open(t.Context(), crawl.FileKey(run.ID, file.Path))
	if err != nil {
		t.Fatal(err)
	}
	defer stored.Close()
	if content, _ := io.ReadAll(stored); string(content) != "pixels" || file.Bytes != 6 || run.Items != 2 || len(s.requests()) != 3 {
		t.Errorf("%+v holds %q after %v", file, content, s.requests())
	}

	for range 2 {
		run = rig.Run(s.fileSpider(`files: {uri: "%(name)s/images"}`))
		wantEnd(t, run, model.Succeeded, model.ReasonFinished)
	}
	file = firstFile(t, rig.Items(run))
	if content, err := os.ReadFile(filepath.Join(rig.Exports, "test/images", file.Path)); string(content) != "pixels" || file.Path != file.SHA256+".jpg" {
		t.Errorf("%+v holds %q, %v", file, content, err)
	}
}

func TestAFailedDownloadKeepsTheItemAndIsAnError(t *testing.T) {
	for status, want := range map[int]model.Status{http.StatusNotFound: model.Succeeded, http.StatusForbidden: model.Partial} {
		rig, s := crawltest.New(t), newSite(t)
		s.page("/start", `<img src="/photo.jpg"><a href="/second"></a>`)
		s.page("/second", `<img src="/photo.jpg">`)
		s.HandleFunc("/photo.jpg", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
		run := rig.Run(s.fileSpider(""))
		wantEnd(t, run, want, model.ReasonFinished)
		wantItems(t, rig, run, `{"file":null}`, `{"file":null}`)
		wantSame(t, "requests", s.requests(), []string{"/start", "/second", "/photo.jpg"})
	}
}

func TestLargePagesThatWaitForMemoryLeaveTheSlotsToFiles(t *testing.T) {
	rig, s := crawltest.New(t), newSite(t)
	s.page("/start", `<a href="/large/1/"></a><a href="/large/2/"></a><a href="/large/3/"></a>`)
	s.page("/large/{n}/", `<img src="photo.jpg"><script>`+strings.Repeat("x", 17<<20))
	s.page("/large/{n}/photo.jpg", "pixels")
	run := rig.Run(s.fileSpider("crawl: {concurrency: 2}"))
	wantEnd(t, run, model.Succeeded, model.ReasonFinished)
	if left, _ := os.ReadDir(rig.Scratch); run.Items != 3 || len(left) > 0 {
		t.Errorf("%d items, and %v left on the disk", run.Items, left)
	}
}
