package hcf_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/access"
	"trawl.example/trawl/model/store"
	"trawl.example/trawl/model/store/storetest"
	"trawl.example/trawl/web/hcf"
)

// client takes the name of a role as its key.
type client struct {
	*testing.T
	handler http.Handler
}

func newClient(t *testing.T, s *store.Store) client {
	return client{t, hcf.New(hcf.Config{Store: s, Logger: slog.Default(), Caller: func(_ context.Context, key string) (access.Caller, error) {
		role, err := model.ParseRole(key)
		if err != nil {
			return access.Caller{}, access.ErrUnauthorized
		}
		return access.Caller{Role: role}, nil
	}})}
}

func (c client) send(key, route, body string, header ...string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(route, " ")
	r, w := httptest.NewRequest(method, "/hcf/78"+path, strings.NewReader(body)), httptest.NewRecorder()
	if key != "" {
		r.SetBasicAuth(key, "")
	}
	if header != nil {
		r.Header.Set(header[0], header[1])
	}
	c.handler.ServeHTTP(w, r)
	return w
}

func (c client) ok(route, body string, header ...string) string {
	c.Helper()
	w := c.send("editor", route, body, header...)
	if w.Code != http.StatusOK {
		c.Fatalf("%s: %d %s", route, w.Code, w.Body)
	}
	return strings.TrimSpace(w.Body.String())
}

func (c client) batches(query string) (ids []string, sizes string) {
	c.Helper()
	gjson.ForEachLine(c.ok("GET /f/s/0/q"+query, ""), func(batch gjson.Result) bool {
		ids, sizes = append(ids, batch.Get("id").Raw), sizes+" "+batch.Get("requests.#").Raw
		return true
	})
	return ids, strings.TrimSpace(sizes)
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	fmt.Fprint(w, text)
	w.Close()
	return packed.String()
}

func TestTheProtocol(t *testing.T) {
	batchID := regexp.MustCompile(`"id":"[^"]+"`)
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		c := newClient(t, s)
		for _, step := range []struct{ route, body, want string }{
			{"GET /list", "", `[]`},
			{"GET /f/s/0/q", "", ``},
			{"GET /f/s/0/f", "", ``},
			{"POST /f/s/0?start=0", `{"fp":"/a?x&y","qdata":{"n":1.50},"fdata":{"k":"v"}}` + "\r\n\r\n" + `{"fp":"/a?x&y"}` + "\n" + `{"fp":"b\u0000","p":-2}`, `{"newcount":2}`},
			{"POST /f/s/0", `{"fp":"/a?x&y","qdata":"later"}`, `{"newcount":0}`},
			{"POST /f/s/other", `{"fp":"/a?x&y"}`, `{"newcount":1}`},
			{"GET /f/s/0/q", "", `{ID,"requests":[["b\u0000",null]]}` + "\n" + `{ID,"requests":[["/a?x&y",{"n":1.50}]]}`},
			{"GET /f/s/0/f", "", `{"fp":"b\u0000"}` + "\n" + `{"fp":"/a?x&y","fdata":{"k":"v"}}`},
			{"GET /list", "", `["f"]`},
			{"GET /f/list", "", `["0","other"]`},
			{"DELETE /f/s/0", "", ``},
			{"DELETE /f/s/0", "", ``},
			{"GET /f/list", "", `["other"]`},
			{"POST /f/s/0/q/deleted", `"unknown"`, ``},
			{"POST /f/s/0", `{"fp":"/a?x&y"}`, `{"newcount":1}`},
		} {
			if got := batchID.ReplaceAllString(c.ok(step.route, step.body), "ID"); got != step.want {
				t.Fatalf("%s: got %s, want %s", step.route, got, step.want)
			}
		}
	})
}

func TestBatches(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		c := newClient(t, s)
		var lines strings.Builder
		for i := range 1150 {
			fmt.Fprintf(&lines, `{"fp":"%d","p":-1}`+"\n", i)
		}
		c.ok("POST /f/s/0", `{"fp":"first","p":-1}`)
		c.ok("POST /f/s/0", gzipped(lines.String()), "Content-Encoding", "gzip")
		for query, want := range map[string]string{"?mincount=1": "1", "?mincount=101": "1 100", "?mincount=102": "1 100 100", "": "1" + strings.Repeat(" 100", 11) + " 50"} {
			if _, sizes := c.batches(query); sizes != want {
				t.Errorf("%q: batches of %s, want %s", query, sizes, want)
			}
		}
		ids, _ := c.batches("")
		for range 2 {
			c.ok("POST /f/s/0/q/deleted", strings.Join(ids[1:12], "\n"))
		}
		if _, sizes := c.batches(""); sizes != "1 50" || strings.Count(c.ok("GET /f/s/0/f", ""), "fp") != 1151 {
			t.Errorf("after deleting there are batches of %s, or fingerprints are lost", sizes)
		}

		_, lease := storetest.Claimed(t, s, model.Run{Spider: "shop"})
		if _, err := s.LeaseLinks(t.Context(), store.Reader{Lease: lease, Frontier: "f"}, 0, 1); err != nil {
			t.Fatal(err)
		}
		if _, sizes := c.batches(""); sizes != "" {
			t.Errorf("a slot that a run holds gave batches of %s", sizes)
		}
	})
}

func TestRefusalsChangeNothing(t *testing.T) {
	c := newClient(t, storetest.Open(t))
	const good = `{"fp":"a"}` + "\n"
	for _, row := range []struct {
		key, route, body string
		header           []string
		want             string
	}{
		{"", "GET /list", "", nil, "401 send an API token"},
		{"wrong", "GET /f/s/0/q", "", nil, "401"},
		{"viewer", "GET /f/s/0/q", "", nil, "200"},
		{"viewer", "POST /f/s/0", good, nil, "403"},
		{"viewer", "POST /f/s/0/q/deleted", "", nil, "403"},
		{"viewer", "DELETE /f/s/0", "", nil, "403"},
		{"editor", "POST /f/s/0", good, []string{"Sec-Fetch-Site", "cross-site"}, "403"},
		{"editor", "POST /f/s/0", good + `{"fp":`, nil, "400 line 2 is not JSON"},
		{"editor", "POST /f/s/0", good + `{"qdata":1}`, nil, "400 line 2: a link needs a fingerprint"},
		{"editor", "POST /f/s/0", good, []string{"Content-Encoding", "gzip"}, "400 the body could not be read"},
		{"editor", "POST /f/s/0", gzipped(good + strings.Repeat(" ", 32<<20)), []string{"Content-Encoding", "gzip"}, "413"},
		{"editor", "POST /f/s/a%00", good, nil, "400"},
		{"editor", "GET /f/s/0/q?mincount=many", "", nil, "400 mincount"},
	} {
		w := c.send(row.key, row.route, row.body, row.header...)
		if got := fmt.Sprint(w.Code, " ", w.Body); !strings.HasPrefix(got, row.want) {
			t.Errorf("%s as %q: got %s, want %s", row.route, row.key, got, row.want)
		}
	}
	if got := c.ok("GET /list", ""); got != "[]" {
		t.Errorf("the frontiers are now %s", got)
	}
}
