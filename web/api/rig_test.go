package api_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"

	"trawl.example/trawl/jobs/jobstest"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/testkit"
	"trawl.example/trawl/web/webtest"
)

// rig is a server, a site for it to crawl, and a client with an admin's token.
// It holds every response against the OpenAPI document.
type rig struct {
	*webtest.Server
	t        *testing.T
	site     *site
	client   *webtest.Client
	document gjson.Result
	schemas  *jsonschema.Compiler
}

func start(t *testing.T) *rig {
	t.Parallel()
	return rigOf(t, webtest.Start(t))
}

func rigOf(t *testing.T, server *webtest.Server) *rig {
	r := &rig{Server: server, t: t, site: newSite(t), client: server.Stranger(), schemas: jsonschema.NewCompiler()}
	r.client.Header.Set("Authorization", "Bearer "+server.Token(model.RoleAdmin))
	text := r.client.Get("/api/v1/openapi.json").Body
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	testkit.Must(t, err)
	testkit.Must(t, r.schemas.AddResource("urn:api", document))
	r.schemas.AssertFormat()
	r.document = gjson.Parse(text)
	return r
}

type reply struct {
	webtest.Reply
	t *testing.T
}

// call sends a body as curl does, unless a pair of headers says otherwise, and expects the status.
func (r *rig) call(status int, route, body string, headers ...string) reply {
	r.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	client := *r.client
	client.Header = client.Header.Clone()
	client.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		client.Header.Set(headers[i], headers[i+1])
	}
	got := client.Send(method, "/api/v1"+path, "", body)
	if got.Status != status {
		r.t.Fatalf("%s answered %d, want %d: %s", route, got.Status, status, got.Body)
	}
	r.conform(method, path, got)
	return reply{got, r.t}
}

func (r *rig) get(path string) reply {
	r.t.Helper()
	return r.call(http.StatusOK, "GET "+path, "")
}

var placeholder = regexp.MustCompile(`\{\w+\}`)

// template finds the document's path for a request's. Of two that fit, it takes the one with fewer placeholders.
func (r *rig) template(path string) (found string) {
	path, _, _ = strings.Cut(path, "?")
	for template := range r.document.Get("paths").Map() {
		fits, _ := regexp.MatchString("^"+placeholder.ReplaceAllString(template, "[^/]+")+"$", path)
		if fits && (found == "" || strings.Count(template, "{") < strings.Count(found, "{")) {
			found = template
		}
	}
	return found
}

func (r *rig) conform(method, path string, got webtest.Reply) {
	r.t.Helper()
	template, kind := r.template(path), got.Header.Get("Content-Type")
	at := []string{"paths", template, strings.ToLower(method), "responses", strconv.Itoa(got.Status)}
	switch {
	case got.Status >= http.StatusBadRequest:
		if kind != "application/problem+json" || gjson.Get(got.Body, "status").Int() != int64(got.Status) || gjson.Get(got.Body, "detail").Str == "" {
			r.t.Errorf("%s %s gave no problem but %s: %s", method, path, kind, got.Body)
		}
		r.validate(got.Body, "components", "schemas", "Problem")
	case !r.document.Get("paths").Map()[template].Get(strings.Join(at[2:], ".")).Exists():
		r.t.Errorf("the document has no %v", at)
	case kind == "application/json" && got.Header.Get("Content-Disposition") == "":
		r.validate(got.Body, append(at, "content", kind, "schema")...)
	}
}

func (r *rig) validate(body string, at ...string) {
	r.t.Helper()
	pointer := "urn:api#"
	for _, step := range at {
		pointer += "/" + strings.NewReplacer("/", "~1", "{", "%7B", "}", "%7D").Replace(step)
	}
	schema, err := r.schemas.Compile(pointer)
	testkit.Must(r.t, err)
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(body))
	testkit.Must(r.t, err)
	if err := schema.Validate(value); err != nil {
		r.t.Errorf("%v\nin %s", err, body)
	}
}

// has checks gjson paths against the JSON that they should give, in pairs.
func (r reply) has(pairs ...string) reply {
	r.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := gjson.Get(r.Body, pairs[i]).Raw; strings.TrimSpace(got) != pairs[i+1] {
			r.t.Errorf("%s is %s, want %s, in %.2000s", pairs[i], got, pairs[i+1], r.Body)
		}
	}
	return r
}

func (r reply) says(text string) reply {
	r.t.Helper()
	if !strings.Contains(r.Body, text) {
		r.t.Errorf("%q is missing from %.2000s", text, r.Body)
	}
	return r
}

func (r reply) is(body string) reply {
	r.t.Helper()
	if r.Body != body {
		r.t.Errorf("the body is %q, want %q", r.Body, body)
	}
	return r
}

func (r reply) text(path string) string { return gjson.Get(r.Body, path).String() }

var nextLink = regexp.MustCompile(`^<[^>]*/api/v1([^>]+)>; rel="next"$`)

// walk follows a list's Link headers, and gives one value of each row, with a bar between pages.
func (r *rig) walk(path, value string) string {
	r.t.Helper()
	page := r.get(path)
	values := strings.NewReplacer("[", "", "]", "", `"`, "").Replace(page.text("#." + value))
	if next := nextLink.FindStringSubmatch(page.Header.Get("Link")); next != nil {
		return values + "|" + r.walk(next[1], value)
	}
	return values
}

func (r *rig) walks(path, value, want string) {
	r.t.Helper()
	if got := r.walk(path, value); got != want {
		r.t.Errorf("%s gives %s, want %s", path, got, want)
	}
}

// shop is a spider for the site, followed by more keys.
func (r *rig) shop(more string) string {
	return `name: shop
start: ["` + r.site.URL + `/list/[1-2]"]
crawl: {per_host: 1, retries: 0, robots: false}
pages:
  - items:
      - type: product
        each: {css: li}
        fields:
          - {name: title, css: a}
          - {name: price, css: .price, type: number}
` + more + "\n"
}

// crawl saves a spider named shop, runs it to its end and gives the run's path.
func (r *rig) crawl(source string) string {
	r.t.Helper()
	r.Save(source)
	return r.ended(r.call(http.StatusCreated, "POST /spiders/shop/runs", ""))
}

func (r *rig) ended(started reply) string {
	r.t.Helper()
	jobstest.Wait(r.t, r.Service, gjson.Get(started.Body, "id").Int())
	return "/runs/" + started.text("id")
}

// site lists three products on each page.
type site struct {
	*httptest.Server
	// gate holds back page 2 while it is locked.
	gate sync.RWMutex
	// down makes page 2 and the hook fail.
	down     atomic.Bool
	discount atomic.Int64
	hooked   atomic.Int64
}

func newSite(t *testing.T) *site {
	s, routes := &site{}, http.NewServeMux()
	routes.HandleFunc("/list/{page}", s.list)
	routes.HandleFunc("/item/", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, "<script>alert(1)</script>") })
	routes.HandleFunc("/hook", func(w http.ResponseWriter, _ *http.Request) {
		if s.down.Load() {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		s.hooked.Add(1)
	})
	s.Server = httptest.NewServer(routes)
	t.Cleanup(s.Close)
	return s
}

func (s *site) list(w http.ResponseWriter, r *http.Request) {
	page, _ := strconv.ParseInt(r.PathValue("page"), 10, 64)
	if page == 2 {
		s.gate.RLock()
		defer s.gate.RUnlock()
		if s.down.Load() {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
	}
	text := "<!doctype html><html lang=en><main><ul>"
	for n := page*3 - 2; n <= page*3; n++ {
		text += fmt.Sprintf(`<li class=product><a href="/item/%d">Thing &lt;%d&gt;</a> <span class=price>$%d.50</span>`, n, n, n*10-s.discount.Load()*(n/6))
	}
	_, _ = fmt.Fprint(w, text)
}

// hold keeps a crawl from ending until the function that it gives is called.
func (r *rig) hold() (release func()) {
	r.site.gate.Lock()
	release = sync.OnceFunc(r.site.gate.Unlock)
	r.t.Cleanup(release)
	return release
}
