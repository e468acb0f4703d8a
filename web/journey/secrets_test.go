package journey_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"html"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httputil"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"trawl.example/trawl/jobs"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/testkit"
	"trawl.example/trawl/web/webtest"
)

const (
	// core is in every spelling of the secret but base64.
	core   = "Tr4wlCanary"
	secret = core + "/+ &7"
)

func (r *rig) setSecret(name, value string) {
	r.call("PUT /secrets/"+name, fmt.Sprintf(`{"value": %q, "hosts": ["127.0.0.1"]}`, value))
}

// echo repeats each request in its page, its links and its cookies, or fails with it.
func echo(w http.ResponseWriter, r *http.Request) {
	dump, _ := httputil.DumpRequest(r, true)
	http.SetCookie(w, &http.Cookie{Name: "echo", Value: r.FormValue("key")})
	switch r.URL.Path {
	case "/login":
		fmt.Fprint(w, `<form method=post action=/in><input type=password name=key></form>`)
		return
	case "/moved":
		http.Redirect(w, r, "/there?"+r.URL.RawQuery, http.StatusFound)
		return
	case "/lost":
		w.Header().Set("Location", "http://[?"+r.URL.RawQuery)
		w.WriteHeader(http.StatusFound)
		return
	case "/fail":
		w.WriteHeader(http.StatusForbidden)
	}
	fmt.Fprintf(w, `<html><pre>%s</pre><a href="/fail?%s">a</a><img src="/file.txt?%[2]s">`, html.EscapeString(string(dump)), html.EscapeString(r.URL.RawQuery))
}

const echoSpider = `
start:
  - SITE/page?key=%(secret.KEY)s
  - SITE/moved?key=%(secret.KEY)s
  - SITE/lost?key=%(secret.KEY)s
  - {url: SITE/form, form: {key: "%(secret.KEY)s"}}
  - {url: SITE/json, json_body: {key: "%(secret.KEY)s"}, headers: {X-Own: "%(secret.KEY)s"}}
crawl:
  cache: true
  retries: 0
  headers: {X-Key: "Bearer %(secret.KEY)s"}
  cookies: {session: "%(secret.KEY)s"}
  auth: {username: ada, password: "%(secret.KEY)s"}
  proxies: ["http://ada:%(secret.KEY)s@HOST"]
script: |
  def tell(text):
      log(text)
      return text
pages:
  - name: page
    follow: [{css: a, data: [{name: query, css: "a::attr(href)"}]}]
    items:
      - fields:
          - {name: said, css: pre, expr: tell(value)}
          - {name: number, css: pre, type: number}
          - {name: link, css: a, type: url}
          - {name: url, expr: page.url}
pipeline:
  startup: [{use: login, url: SITE/login, values: {key: "%(secret.KEY)s"}}]
  items: [{use: diff, key: [url]}]
feeds:
  - {name: kept, uri: "out/%(run)s.jsonl"}
  - {name: posted, uri: "http://ada:%(secret.KEY)s@HOST/fail?key=%(secret.KEY)s"}
notify: [{on: [partial, batch], webhook: "SITE/hook?key=%(secret.KEY)s"}]
`

func (s *site) fill(source string) string {
	return strings.NewReplacer("SITE", s.URL, "HOST", s.Listener.Addr().String()).Replace(source)
}

// everything gathers what a user of that role can read about a spider and its run.
func (r *rig) everything(role model.Role, run *model.Run) map[string]string {
	api, pages, found := r.bearer(role), r.Client(role), map[string]string{}
	expand := strings.NewReplacer("RUN", fmt.Sprint("/runs/", run.ID), "SPIDER", "/spiders/"+run.Spider).Replace
	shared := "/spiders /runs /frontiers RUN RUN/batches RUN/export?format=csv SPIDER "
	for _, batch := range run.Batches {
		shared += fmt.Sprintf("/batches/%d /batches/%[1]d/download ", batch.ID)
	}
	read := func(client *webtest.Client, root, paths string) {
		for path := range strings.FieldsSeq(expand(shared + paths)) {
			reply := client.Get(root + path)
			if found[root+path] = reply.Body; reply.Status != http.StatusOK {
				r.t.Errorf("%s answered %d", root+path, reply.Status)
			}
		}
	}
	read(api, "/api/v1", "/upcoming RUN/items RUN/items/search RUN/report RUN/changes RUN/requests RUN/log RUN/definition RUN/events RUN/feeds SPIDER/feeds SPIDER/versions/1")
	read(pages, "", "/ RUN?tab=validation RUN?tab=changes RUN?tab=requests RUN?tab=log RUN?tab=definition RUN/items/1 SPIDER/definition SPIDER/history SPIDER/export")
	return found
}

func wantNoSecret(t *testing.T, places map[string]string) {
	t.Helper()
	for place, text := range places {
		for _, spelling := range []string{core, strings.ToLower(core), base64.StdEncoding.EncodeToString([]byte("ada:" + core))} {
			if at := strings.Index(text, spelling); at >= 0 {
				t.Errorf("the secret is in %s: %q", place, text[max(at-80, 0):min(at+40, len(text))])
			}
		}
	}
}

func (r *rig) files() map[string]string {
	found := map[string]string{}
	testkit.Must(r.t, filepath.WalkDir(r.folder, func(path string, entry fs.DirEntry, err error) error {
		// Closing a file of an open SQLite database would drop its locks, so a backup stands for those.
		if err == nil && entry.Type().IsRegular() && !strings.HasPrefix(entry.Name(), "trawl.db") {
			content, _ := os.ReadFile(path)
			found[path] = string(content)
		}
		return err
	}))
	plain, err := gzip.NewReader(strings.NewReader(r.get("/backup")))
	testkit.Must(r.t, err)
	for archive := tar.NewReader(plain); ; {
		entry, err := archive.Next()
		if err != nil {
			return found
		}
		content, _ := io.ReadAll(archive)
		found["backup/"+entry.Name] = string(content)
	}
}

func TestASecretThatIsEchoedEverywhereIsKeptNowhere(t *testing.T) {
	var stdout bytes.Buffer
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	testkit.Must(t, err)
	r := newRig(t, func(s *jobs.Settings) {
		s.Logger, s.Stdout = slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug})), &stdout
	})
	site := serve(t, "127.0.0.1", echo)
	r.setSecret("KEY", secret)
	source := site.fill(echoSpider)
	run := r.run("echo", source, model.Partial)
	eventually(t, "the notifications", func() bool { return strings.Contains(site.heard(), `"event":"partial"`) })
	contains(t, site.heard(), "X-Key: Bearer "+secret, "X-Own: "+secret, `{"key":"`+secret, "session="+secret, "Proxy-Authorization: Basic")
	contains(t, r.items(run), "X-Key: Bearer ~secret.KEY~")

	places := r.everything(model.RoleAdmin, run)
	maps.Copy(places, r.files())
	logged, _ := os.ReadFile(log.Name())
	places["the log"] = string(logged)
	places["a preview"] = r.call("POST /drafts/preview", "name: draft\n"+source)
	places["a test of a feed"] = r.try("POST /drafts/feeds/1/test", "name: draft\n"+source).Body
	for i, request := range site.requests() {
		if _, body, _ := strings.Cut(request, "\r\n\r\n"); strings.HasPrefix(request, "POST /hook") {
			places[fmt.Sprint("notification ", i)] = body
		}
	}
	wantNoSecret(t, places)
}

func TestARemoteFrontierAndAFilesURIFailWithoutTheirSecret(t *testing.T) {
	r, site := newRig(t), serve(t, "127.0.0.1", echo)
	r.setSecret("KEY", secret)
	failed := r.run("remote", listSpider(site.URL, site.fill(`frontier: {name: f, consume: all, remote: {endpoint: SITE/x, project: "1", auth: "%(secret.KEY)s"}}`)), model.Failed)
	partial := r.run("files", site.fill(`{start: [SITE/], files: {uri: "SITE/fail?key=%(secret.KEY)s&name="}, pages: [{name: p, items: [{fields: [{name: f, css: img, type: file}]}]}]}`), model.Succeeded)
	wantNoSecret(t, map[string]string{"runs": r.get("/runs"), "logs": r.get("/runs/%d/log", failed.ID) + r.get("/runs/%d/log", partial.ID), "items": r.items(partial)})
}

func TestNoEditSendsASecretElsewhereOrShowsIt(t *testing.T) {
	r, own, other := newRig(t), serve(t, "127.0.0.1", echo), serve(t, "127.0.0.2", echo)
	r.setSecret("KEY", core)
	header := `crawl: {headers: {X-Key: "%(secret.KEY)s"}`
	for name, source := range map[string]string{
		"url":      listSpider(other.URL + "/?k=%(secret.KEY)s"),
		"header":   listSpider(other.URL, header+"}"),
		"proxy":    listSpider(own.URL, header+other.fill(", proxies: [SITE]}")),
		"host":     listSpider(own.URL+"/?k=%(secret.KEY)s", "crawl: {headers: {Host: other.test}}"),
		"asproxy":  listSpider(own.URL, `crawl: {proxies: ["http://%(secret.KEY)s:1"]}`),
		"feed":     listSpider(own.URL, other.fill(`feeds: [{uri: "SITE/%(secret.KEY)s"}]`)),
		"ashost":   listSpider(own.URL, `feeds: [{uri: "ftp://%(secret.KEY)s/a.csv"}]`),
		"asscheme": listSpider(own.URL, `feeds: [{uri: "%(secret.KEY)s://a/b.csv"}]`),
		"previous": listSpider(own.URL, `pipeline: {items: [{use: diff, key: [n], previous: "ftp://%(secret.KEY)s/*.jsonl"}]}`),
	} {
		run := r.run(name, source, model.Failed)
		contains(t, run.Message, "secret")
		wantNoSecret(t, map[string]string{name: run.Message + r.get("/runs/%d/log", run.ID)})
	}
	for _, webhook := range []string{"http://%(secret.KEY)s/", other.URL + "/%(secret.KEY)s"} {
		reply := r.try("POST /drafts/notify/0/test", listSpider(own.URL, "name: draft", fmt.Sprintf("notify: [{webhook: %q}]", webhook)))
		contains(t, reply.Body, "may not be sent")
		wantNoSecret(t, map[string]string{webhook: reply.Body})
	}
	wantNoSecret(t, map[string]string{"a request": own.heard() + other.heard()})
}

func TestViewersDoNotSeeTypedPasswords(t *testing.T) {
	r := newRig(t)
	site := serve(t, "127.0.0.1", func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "ada" || password != core {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, `<html><a href="/next">a</a>`)
	})
	run := r.run("typed", strings.ReplaceAll(site.fill(`# Ask Ada before changing this.
params: {site: "http://ada:TYPED@HOST", password: TYPED}
start: ["%(site)s/"]
crawl: {headers: {X-Api-Key: TYPED}, cookies: {session: TYPED}}
pages: [{name: p, follow: [{css: a}], items: [{fields: [{name: url, expr: page.url}, {name: link, css: a, type: url}, {name: n, css: a, type: number}]}]}]
feeds: [{uri: "http://ada:TYPED@HOST/in"}]
schedules: [{cron: "0 0 1 1 *", params: {password: TYPED}}]
notify: [{on: [failed], webhook: SITE/hooks/TYPED}]
`), "TYPED", core), model.Succeeded)
	if run.Items != 2 {
		t.Errorf("got %d items, want 2", run.Items)
	}
	wantNoSecret(t, r.everything(model.RoleViewer, run))
	contains(t, r.Client(model.RoleEditor).Get("/spiders/typed/export").Body, "# Ask Ada", "ada:"+core)
}

func TestTheDatabaseHoldsNoKeyOrCode(t *testing.T) {
	r := newRig(t)
	code, err := r.Service.Accounts.SetupCode(t.Context())
	testkit.Must(t, err)
	key, err := r.Service.SigningKey(t.Context())
	testkit.Must(t, err)
	files := r.files()
	if database := files["backup/trawl.db"]; database == "" || strings.Contains(database, code) || strings.Contains(database, key[len("whsec_"):]) {
		t.Error("the database holds the setup code or the signing key")
	}
	if _, found := files["backup/secret.key"]; found {
		t.Error("a downloaded backup can decrypt its secrets")
	}
	testkit.Must(t, r.Service.Accounts.CheckSetup(t.Context(), code))
}
