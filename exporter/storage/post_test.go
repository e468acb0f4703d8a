package storage_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"trawl.example/trawl/exporter/storage"
	"trawl.example/trawl/model"
)

func TestPost(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect left the host") }))
	defer elsewhere.Close()
	received := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if status, err := strconv.Atoi(r.URL.Path[1:]); err == nil {
			w.Header().Set("Location", r.URL.Query().Get("to"))
			http.Error(w, r.Header.Get("Authorization"), status)
			return
		}
		body, _ := io.ReadAll(r.Body)
		user, password, _ := r.BasicAuth()
		received <- fmt.Sprintln(r.Method, user, password, r.Header.Get("Content-Type"), r.Header.Get("Idempotency-Key"), r.ContentLength, string(body))
	}))
	defer server.Close()
	targets := storage.Targets{Secrets: model.Secrets{
		{Name: "P", Value: "p@ss/w+rd", Hosts: []string{"127.0.0.1"}}, {Name: "URL", Value: server.URL + "/hook", Hosts: []string{"127.0.0.1"}},
	}}
	base := strings.Replace(server.URL, "//", "//me:~secret.P~@", 1)
	file := text("a,b")
	file.ContentType, file.IdempotencyKey = "text/csv", "run-1"

	for uri, credentials := range map[string]string{base + "/in": "me p@ss/w+rd", base + "/308?to=/in": "me p@ss/w+rd", "~secret.URL~": " "} {
		must(t, targets.Publish(t.Context(), uri, file, false))
		if got, want := <-received, "POST "+credentials+" text/csv run-1 3 a,b\n"; got != want {
			t.Errorf("%s: received %q, want %q", uri, got, want)
		}
	}
	for path, permanent := range map[string]bool{
		"/400": true, "/401": true, "/302?to=/in": true, "/307?to=" + elsewhere.URL: true, "/408": false, "/429": false, "/503": false,
	} {
		err := targets.Publish(t.Context(), base+path, file, false)
		if err == nil || storage.Permanent(err) != permanent || !strings.Contains(err.Error(), "answered "+path[1:4]) || strings.Contains(err.Error(), "Basic") {
			t.Errorf("%s: %v; permanent %v", path, err, storage.Permanent(err))
		}
	}
	must(t, targets.Probe(t.Context(), base+"/405"))
	wantError(t, targets.Probe(t.Context(), base+"/401"), model.ErrForbidden, "401")
}

// A server that accepts the connection and then says nothing must not outlast the context.
func TestCancellingEndsAnyWait(t *testing.T) {
	silent := httptest.NewUnstartedServer(nil).Listener
	defer silent.Close()
	at := silent.Addr().String()
	for _, uri := range []string{"http://" + at, "ftp://" + at + "/a", "sftp://me:pw@" + at + "/a?fingerprint=x", "s3://id:pw@b/a?endpoint=http://" + at} {
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			defer cancel()
			if conn, err := silent.Accept(); err == nil {
				t.Cleanup(func() { conn.Close() })
			}
		}()
		wantError(t, storage.Targets{}.Publish(ctx, uri, text("x"), false), context.Canceled, "")
	}
}
