package journey_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"trawl.example/trawl/exporter/storage"
	"trawl.example/trawl/exporter/storage/storagetest"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/testkit"
)

var bucketAddress = regexp.MustCompile(`127\.0\.0\.1:\d+`)

// through gives the bucket as seen through a proxy, which may change or delay each request.
func through(t *testing.T, bucket storagetest.Server, change func(*http.Request)) storagetest.Server {
	address := bucketAddress.FindString(bucket.Options)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	front := serve(t, "127.0.0.1", func(w http.ResponseWriter, r *http.Request) {
		change(r)
		proxy.ServeHTTP(w, r)
	})
	bucket.Options = strings.Replace(bucket.Options, address, front.Listener.Addr().String(), 1)
	return bucket
}

func TestPreviousReadsTheNewestFeedInABucket(t *testing.T) {
	for name, start := range map[string]func(testing.TB) storagetest.Server{"s3": storagetest.S3, "gcs": storagetest.GCS, "azure": storagetest.Azure} {
		t.Run(name, func(t *testing.T) {
			r, bucket, count := newRig(t), start(t), upTo(3)
			testkit.Must(t, storage.Targets{}.Publish(t.Context(), bucket.URI("out/2001-01-01T00-00-00-1.jsonl.gz"), storage.FileOf([]byte("older")), false))
			site, uri := counting(t, count), bucket.URI("out/%(time)s-%(batch_id)d.jsonl.gz")
			first := r.run("first", listSpider(site.URL, "pipeline: {items: [{use: diff, key: [n]}]}", fmt.Sprintf("feeds: [{uri: %q, batch: {items: 2}}]", uri)), model.Succeeded)
			count.Store(2)
			second := r.run("second", listSpider(site.URL, fmt.Sprintf("pipeline: {items: [{use: diff, key: [n], previous: %q}]}", uri)), model.Succeeded)
			if changes := second.Report.Changes; changes.Unchanged != 2 || changes.Removed != 1 || changes.New != 0 {
				t.Errorf("got %+v", changes)
			}
			contains(t, r.items(second), regexp.MustCompile(`"_id":"[^"]+"`).FindAllString(r.items(first), -1)...)
		})
	}
}

func TestASlowBucketGetsEveryBatchAndFile(t *testing.T) {
	r, site, bucket := newRig(t), counting(t, upTo(5)), storagetest.S3(t)
	slow := through(t, bucket, func(r *http.Request) {
		if r.Method == http.MethodPut {
			time.Sleep(700 * time.Millisecond)
		}
	})
	source := listSpider(site.URL, fmt.Sprintf("feeds: [{uri: %q, fields: [n], batch: {items: 2}}]\nfiles: {uri: %q}", slow.URI("%(batch_id)d.csv"), slow.URI("files")))
	run := r.run("slow", strings.Replace(source, "fields: [", "fields: [{name: f, expr: page.url, type: file}, ", 1), model.Succeeded)
	for name, want := range map[string]string{"1.csv": "n 1 2", "2.csv": "n 3 4", "3.csv": "n 5"} {
		if got := strings.Join(strings.Fields(string(bucket.Read(t, name))), " "); got != want {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
	path := regexp.MustCompile(`"path":"(\w+)"`).FindStringSubmatch(r.items(run))
	contains(t, string(bucket.Read(t, "files/"+path[1])), "<li>5</li>")
}

func TestHeldFilesWaitForTheirRelease(t *testing.T) {
	count := upTo(30)
	r, site := newRig(t), counting(t, count)
	lines := func(name string) int {
		content, _ := os.ReadFile(filepath.Join(r.folder, "exports", name))
		return bytes.Count(content, []byte("\n"))
	}
	r.run("held", listSpider(site.URL, "pipeline: {items: [{use: validate, min_items: 5}]}",
		`feeds: [{uri: all.jsonl, overwrite: true}, {uri: "%(run)s.jsonl", deliver: valid}]`), model.Succeeded)
	count.Store(4)
	run, editor := r.run("held", "", model.Failed), r.Client(model.RoleEditor)
	if lines("all.jsonl") != 30 || lines("2.jsonl") != 0 {
		t.Fatalf("a failed run delivered its files: %s", run.Message)
	}
	for _, form := range editor.Get("/runs/2").Find("#files tbody form").EachIter() {
		editor.Follow(editor.Post(strings.TrimPrefix(form.AttrOr("action", ""), "/trawl")))
	}
	if lines("all.jsonl") != 4 || lines("2.jsonl") != 4 {
		t.Errorf("after the release the files have %d and %d lines", lines("all.jsonl"), lines("2.jsonl"))
	}
}

func TestAPostWaitsAsLongAsItsReceiverAsks(t *testing.T) {
	r, site := newRig(t), counting(t, upTo(1))
	var until atomic.Int64
	receiver := serve(t, "127.0.0.1", func(w http.ResponseWriter, _ *http.Request) {
		until.CompareAndSwap(0, time.Now().Add(2*time.Second).UnixMilli())
		if time.Now().UnixMilli() < until.Load() {
			w.Header().Set("Retry-After", "2")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	r.run("post", listSpider(site.URL, receiver.fill("feeds: [{uri: SITE}]")), model.Succeeded)
	if posts := len(receiver.requests()); posts != 2 {
		t.Errorf("the receiver got %d requests, want 2", posts)
	}

	closed := serve(t, "127.0.0.1", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	r.run("post", listSpider(counting(t, upTo(3)).URL, closed.fill("feeds: [{uri: SITE, batch: {items: 1}}]")), model.Partial)
	if posts := len(closed.requests()); posts != 1 {
		t.Errorf("the receiver that asked for an hour got %d requests, want 1", posts)
	}
}
