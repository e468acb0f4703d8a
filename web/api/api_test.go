package api_test

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"trawl.example/trawl/jobs"
	"trawl.example/trawl/jobs/jobstest"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store/storetest"
	"trawl.example/trawl/model/testkit"
	"trawl.example/trawl/web"
	"trawl.example/trawl/web/webtest"
)

func TestEveryErrorIsAProblem(t *testing.T) {
	r := start(t)
	for _, credentials := range []string{"", "Bearer", "Bearer wrong", "Basic YTpi"} {
		if got := r.call(401, "GET /spiders", "", "Authorization", credentials).Header.Get("WWW-Authenticate"); got != "Bearer" {
			t.Errorf("WWW-Authenticate is %q", got)
		}
	}
	r.call(403, "PUT /spiders/shop", rules, "Authorization", "bearer "+r.Token(model.RoleViewer)).says("editor")
	r.call(404, "GET /nothing", "", "Accept", "text/html").says("/api/docs")
	r.call(404, "GET ", "")
	if got := r.call(405, "PATCH /spiders/shop", "").Header.Get("Allow"); !strings.Contains(got, "PUT") {
		t.Errorf("Allow is %q", got)
	}
	r.call(422, "GET /runs/abc", "").has("errors.0.path", `"path.id"`)
	r.call(422, "GET /runs?limit=-1", "")
	r.call(422, "GET /runs?spider=%ff", "")
	r.call(422, "GET /runs?spider=a;b", "").says("semicolon")
	if got := r.call(422, "POST /users", `{"password": "never to be shown"}`); strings.Contains(got.Body, "never") {
		t.Errorf("the password came back: %s", got.Body)
	}
}

func TestASessionOnlyReads(t *testing.T) {
	r := start(t)
	r.client = r.Client(model.RoleAdmin)
	r.get("/me").has("name", `"admin"`)
	r.call(401, "PUT /spiders/shop", rules)
}

// eachOperation calls visit with each route of the document.
func (r *rig) eachOperation(visit func(method, path string, op gjson.Result)) {
	paths := r.document.Get("paths").Map()
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		for method, op := range paths[path].Map() {
			visit(strings.ToUpper(method), path, op)
		}
	}
}

func onBothDatabases(t *testing.T, test func(r *rig)) {
	t.Parallel()
	for name, database := range map[string]func(testing.TB) string{"sqlite": func(testing.TB) string { return "" }, "postgres": storetest.Postgres} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(rigOf(t, webtest.Start(t, func(s *jobs.Settings) { s.Database = database(t) })))
		})
	}
}

func TestANULInTextIsNoFaultOfTheServer(t *testing.T) {
	onBothDatabases(t, func(r *rig) {
		r.call(201, "PUT /spiders/shop", r.shop(`description: "a\0b"`+"\nparams: {a: x}")).has("description", `"a\u0000b"`)
		r.get(r.ended(r.call(201, "POST /spiders/shop/runs", `{"params": {"a": "\u0000"}}`))).has("status", `"succeeded"`)
		r.call(201, "POST /tokens", `{"name": "a\u0000", "role": "viewer"}`)
		r.call(422, "GET /spiders/a%00", "")
	})
}

func TestAbsentRunsSpidersAndBatchesAreNotFound(t *testing.T) {
	onBothDatabases(t, func(r *rig) {
		r.eachOperation(func(method, path string, _ gjson.Result) {
			if method != "PUT" && regexp.MustCompile(`^/(runs|spiders|batches)/`).MatchString(path) {
				r.call(404, method+" "+placeholder.ReplaceAllString(path, "9000000000"), "")
			} else if method == "GET" && !strings.Contains(path, "{") && path != "/meetings" && path != "/backup" {
				r.get(path)
			}
		})
	})
}

func TestTheDocumentIsWhole(t *testing.T) {
	r := start(t)
	r.get("/openapi.json").has("openapi", `"3.1.0"`, "components.schemas.Run.properties.params.type", `"object"`,
		"components.schemas.Triggers.properties.size.type", `"string"`, "components.schemas.Run.properties.batches.type", `"array"`)
	for _, reference := range regexp.MustCompile(`"\$ref":"([^"]*)"`).FindAllStringSubmatch(r.document.Raw, -1) {
		_, err := r.schemas.Compile("urn:api" + reference[1])
		testkit.Must(t, err)
	}
	r.eachOperation(func(method, path string, op gjson.Result) {
		var named []string
		for _, name := range op.Get(`parameters.#(in=="path")#.name`).Array() {
			named = append(named, "{"+name.Str+"}")
		}
		if !slices.Equal(named, placeholder.FindAllString(path, -1)) || op.Get("summary").Str == "" {
			t.Errorf("%s %s is described as %s", method, path, op)
		}
	})
	r.get("/definition.schema.json").has("required.0", `"name"`)
}

func TestURLsKeepThePrefix(t *testing.T) {
	t.Parallel()
	r := rigOf(t, webtest.Serve(t, web.Config{Service: jobstest.Start(t), Prefix: "/trawl"}))
	r.call(201, "PUT /spiders/a", rules)
	location := r.call(201, "PUT /spiders/b", rules).Header.Get("Location")
	if link := r.get("/spiders?limit=1").Header.Get("Link"); location != "/trawl/api/v1/spiders/b" || link != `</trawl/api/v1/spiders?cursor=a&limit=1>; rel="next"` {
		t.Errorf("Location is %s, and Link is %s", location, link)
	}
	r.get("/openapi.json").has("servers.0.url", `"/trawl/api/v1"`)
	r.call(404, "GET /nothing", "")
}

func TestTheReferenceShowsEveryOperation(t *testing.T) {
	r := start(t)
	page := r.Client(model.RoleViewer).Get("/api/docs")
	r.eachOperation(func(method, path string, op gjson.Result) {
		entry := page.Find(`[id="` + op.Get("operationId").Str + `"]`).Parent().Text()
		if !strings.Contains(entry, method) || !strings.Contains(entry, path) || !strings.Contains(entry, op.Get("x-role").Str+" role") {
			t.Errorf("%s %s is shown as %q", method, path, entry)
		}
	})
	browser := r.Browser(model.RoleAdmin)
	browser.Go("/api/docs#put-spiders-by-name")
	browser.Wait(`document.getElementById("put-spiders-by-name").parentNode.open`)
	browser.Wait(`[...document.querySelectorAll("a[href^='#']")].every(a => document.getElementById(a.hash.slice(1)))`)
	// Entries are all alike, and axe is slow on so many.
	webtest.Eval[bool](browser, `document.querySelectorAll(".reference details:nth-of-type(n+4)").forEach(entry => entry.remove()) ?? true`)
	browser.Check("api-reference")
}

func TestHEADGivesTheHeadersOfGET(t *testing.T) {
	r := start(t)
	r.crawl(r.shop(""))
	r.hold()
	r.call(201, "POST /spiders/shop/runs", "")
	for _, path := range []string{"/spiders/shop", "/runs?limit=1", "/runs/1/items", "/batches/1/download", "/runs/1/export?format=xlsx", "/runs/9"} {
		head, get := r.client.Send(http.MethodHead, "/api/v1"+path, "", ""), r.client.Get("/api/v1"+path)
		for _, name := range []string{"Content-Type", "Content-Disposition", "ETag", "Link"} {
			if head.Status != get.Status || head.Header.Get(name) != get.Header.Get(name) {
				t.Errorf("HEAD %s gives %d with %s %q, and GET %d with %q", path, head.Status, name, head.Header.Get(name), get.Status, get.Header.Get(name))
			}
		}
	}
	// The next request uses the same connection, if the stream has let go of it.
	if got := r.client.Send(http.MethodHead, "/api/v1/runs/2/events", "", ""); got.Header.Get("Content-Type") != "text/event-stream" {
		t.Errorf("HEAD of the events gives %d with %v", got.Status, got.Header)
	}
	r.get("/me")
	if got := r.Stranger().Send(http.MethodHead, "/api/v1/runs", "", ""); got.Status != http.StatusUnauthorized {
		t.Errorf("HEAD without a token gives %d", got.Status)
	}
}
