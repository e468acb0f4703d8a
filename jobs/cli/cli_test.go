package cli_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"trawl.example/trawl/jobs/cli"
	"trawl.example/trawl/model"
)

// shell runs commands in a new working folder, beside a site of three pages.
type shell struct {
	t       *testing.T
	program cli.Program
	site    string
	// onLast, if set, is called in place of serving the last page.
	onLast atomic.Pointer[http.HandlerFunc]
}

const threeItems = `{"n":1}` + "\n" + `{"n":2}` + "\n" + `{"n":3}` + "\n"

func newShell(t *testing.T) *shell {
	s := &shell{t: t, program: cli.Program{Version: "1.2.3"}}
	t.Chdir(t.TempDir())
	t.Setenv("TRAWL_DATA", "data")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next, known := map[string]string{"/1": "/2", "/2": "/3", "/3": "/3"}[r.URL.Path]
		if instead := s.onLast.Load(); instead != nil && r.URL.Path == "/3" {
			(*instead)(w, r)
		} else if known {
			fmt.Fprintf(w, `<html><h1>%s</h1><a href="%s">next</a>`, r.URL.Path[1:], next)
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	s.site = server.URL
	s.spider("")
	return s
}

func (s *shell) spider(more string) {
	s.write("shop.yaml", `name: shop
params: {first: 1}
start: ["`+s.site+`/%(first)s"]
pages:
  - name: page
    follow: [{css: a}]
    items: [{fields: [{name: n, css: h1, type: integer}]}]
`+more)
}

func (s *shell) write(name, text string) {
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

func (s *shell) read(pattern string) string {
	var all []byte
	names, _ := filepath.Glob(pattern)
	for _, name := range names {
		text, _ := os.ReadFile(name)
		all = append(all, text...)
	}
	return string(all)
}

// trawl runs a command line, in which what follows "<" is standard input, and checks its exit status.
func (s *shell) trawl(ctx context.Context, status int, line string) (stdout, stderr string) {
	s.t.Helper()
	var out, errs bytes.Buffer
	line, input, _ := strings.Cut(line, "<")
	program := s.program
	program.Stdin, program.Stdout, program.Stderr = strings.NewReader(input), &out, &errs
	if got := program.Main(ctx, strings.Fields(line)); got != status {
		s.t.Fatalf("trawl %s: exit status %d, want %d\n%s%s", line, got, status, &out, &errs)
	}
	return out.String(), errs.String()
}

func (s *shell) says(status int, line, want string) {
	s.t.Helper()
	if stdout, stderr := s.trawl(s.t.Context(), status, line); stdout != "" || !strings.Contains(stderr, want) {
		s.t.Errorf("trawl %s: want %q on standard error alone\nout: %s\nerr: %s", line, want, stdout, stderr)
	}
}

func (s *shell) prints(line, want string) {
	s.t.Helper()
	if stdout, _ := s.trawl(s.t.Context(), 0, line); !regexp.MustCompile(`^(?s:` + want + `)$`).MatchString(stdout) {
		s.t.Errorf("trawl %s printed %q, want %q", line, stdout, want)
	}
}

func TestRunWritesFeedsAndNeverReplacesAFileUnasked(t *testing.T) {
	s := newShell(t)
	stdout, _ := s.trawl(t.Context(), 0, "run shop.yaml -o a,b.jsonl -o out.csv --json --now 2026-03-04T09:30:00+01:00")
	var run model.Run
	if err := json.Unmarshal([]byte(stdout), &run); err != nil || run.Status != model.Succeeded || run.Items != 3 || len(run.Batches) != 2 || s.read("a,b.jsonl") != threeItems {
		t.Fatalf("%v\n%s", err, stdout)
	}
	s.says(1, "run shop.yaml -a first=3 -o a,b.jsonl", "a,b.jsonl")
	if s.read("a,b.jsonl") != threeItems {
		t.Error("-o replaced the file")
	}
	s.says(0, "run shop.yaml -a first=3 -O a,b.jsonl", "delivered: a,b.jsonl (1 item")
	s.prints("run shop.yaml -o -", threeItems)
}

func TestExitStatuses(t *testing.T) {
	s := newShell(t)
	s.onLast.Store(new(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })))
	s.write("bad.yaml", "name: shop\nstart: [https://shop.example/]\npages: [{name: a, folow: []}]\nschedules: [{cron: often}]\n")
	s.says(3, "run shop.yaml", "403")
	s.says(1, "run shop.yaml -a first=3", "failed")
	s.says(0, "check shop.yaml", "ok")
	for line, want := range map[string]string{
		"check bad.yaml":                   "bad.yaml: line 4: schedules[0].cron",
		"run bad.yaml":                     `bad.yaml: line 3: pages[0].folow`,
		"run absent.yaml":                  "absent.yaml: no such file",
		"run shop.yaml -a frist=2":         `did you mean "first"`,
		"run shop.yaml -a first":           "NAME=VALUE",
		"run shop.yaml -o out.doc":         "out.doc",
		"run shop.yaml --now tomorrow":     "2026-03-04T09:30:00Z",
		"run shop.yaml --resume":           "nothing to resume: run 2 of shop has ended as failed",
		"run shop.yaml --database a.db":    "postgres://",
		"rnu shop.yaml":                    "rnu",
		"serve --allow-net home":           "10.0.0.0/8",
		"serve --addr 8080":                "127.0.0.1:8080",
		"worker --smtp smtp://localhost":   "--smtp-from",
		"parse shop.yaml - --page nope <a": "nope",
		"restore shop.yaml --data new":     "not a whole Trawl backup",
		"backup b.tar.gz --data typo":      "holds no database",
	} {
		s.says(2, line, want)
	}
}

func TestAnInterruptedRunResumesWithItsOwnDefinition(t *testing.T) {
	s := newShell(t)
	ctx, interrupt := context.WithCancel(t.Context())
	s.onLast.Store(new(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		interrupt()
		<-r.Context().Done()
	})))
	if _, stderr := s.trawl(ctx, 1, "run shop.yaml -o out.jsonl"); !strings.Contains(stderr, "trawl run shop.yaml --resume") {
		t.Error(stderr)
	}
	s.onLast.Store(nil)
	s.spider("crawl: {max_pages: 1}")
	s.says(0, "run shop.yaml --resume", "shop.yaml has changed since")
	if got := s.read("out.jsonl"); got != threeItems {
		t.Errorf("got %q", got)
	}
}

func TestFollowUpsGetFilesOfTheirOwn(t *testing.T) {
	s := newShell(t)
	s.spider("frontier: {name: f, consume: all, max_links: 1, start_next: true}")
	s.write("shop.yaml", strings.Replace(s.read("shop.yaml"), "css: a}", "css: a, store: true}", 1))
	s.says(0, "run shop.yaml -O out.v1.jsonl", "out-3.v1.jsonl")
	if got := s.read("out.v1.jsonl") + s.read("out-*.v1.jsonl"); got != threeItems {
		t.Errorf("got %q", got)
	}
}

func TestASecretComesFromTheEnvironmentOrTheVault(t *testing.T) {
	s := newShell(t)
	var sent atomic.Value
	s.onLast.Store(new(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent.Store(r.Header.Get("X-Key"))
		fmt.Fprint(w, "<html><h1>3</h1>")
	})))
	s.spider(`crawl: {headers: {X-Key: "%(secret.KEY)s"}}`)
	s.says(2, "run shop.yaml", "TRAWL_SECRET_KEY")
	s.prints("secret set KEY --host 127.0.0.1 <\uFEFFstored\r\n", "")
	s.prints("secret list", `NAME +HOSTS\nKEY +127.0.0.1\n`)
	for _, want := range []string{"stored", "from the environment"} {
		if s.says(0, "run shop.yaml", "succeeded"); sent.Load() != want {
			t.Errorf("the site got %q, want %q", sent.Load(), want)
		}
		t.Setenv("TRAWL_SECRET_KEY", "from the environment")
	}
}

func TestParseReadsSavedPages(t *testing.T) {
	s := newShell(t)
	s.write("s.yaml", `name: s
start: [https://shop.example/a/]
pages:
  - {name: html, items: [{fields: [{name: t, css: h1}, {name: u, css: a, type: url}]}]}
  - {name: json, items: [{fields: [{name: t, json: t}]}]}
  - {name: xml, items: [{fields: [{name: t, xpath: //link}]}]}`)
	padding := "<!--" + strings.Repeat(" ", 2000) + "-->"
	for name, page := range map[string]string{
		"utf8.html":  padding + "<h1>Café</h1><a href=b>",
		"bom.htm":    "\uFEFF<h1>Café</h1>\r\n<a href=b>",
		"latin.HTML": "<meta charset=iso-8859-1><h1>Caf\xe9</h1><a href=b>",
	} {
		s.write(name, page)
		s.prints("parse s.yaml "+name, `{"t":"Café","u":"https://shop.example/a/b"}\n`)
	}
	s.prints("parse s.yaml bom.htm --url https://other.example/", `.*"https://other.example/b"}\n`)
	s.prints(`parse s.yaml - --page json <{"t": "Café"}`, `{"t":"Café"}\n`)
	s.write("feed.xml", "<channel><link>Café</link></channel>")
	s.prints("parse s.yaml feed.xml --page xml", `{"t":"Café"}\n`)
}

func TestAccountsTokensAndUpkeep(t *testing.T) {
	s := newShell(t)
	s.prints("version", "trawl 1.2.3\n")
	s.prints("--version", "trawl 1.2.3\n")
	s.prints("run --help", "Usage: trawl run.*--resume.*")
	s.prints("token create ci", `trawl_\w{26}\n`)
	s.prints("user add ann <correct horse\n", "")
	s.prints("user add bob --role viewer <correct horse\n", "")
	s.prints("user role bob editor", "")
	s.says(2, "user password bob <short", "8")
	s.says(1, "user remove ann", "last admin")
	s.prints("retention --items 720h --logs 0", `.*items +720h\nlogs +for ever\ncache +720h\n.*`)
	s.prints("backup b.tar.gz", "")

	s.prints("restore b.tar.gz --data new", "")
	s.prints("--data new user list", `NAME.*\nann +admin.*\nbob +editor.*`)
	s.prints("token list --data new", `ID.*\n1 +ci +admin +never\n`)
	s.prints("token revoke 1", "")
	s.prints("token list", `ID[^\n]*\n`)
}

func TestServeIsTheDefaultAndPrintsTheSetupLink(t *testing.T) {
	s := newShell(t)
	t.Setenv("TRAWL_LOG_LEVEL", "")
	t.Setenv("TRAWL_MAX_RUNS", "")
	s.program.Examples = []string{s.read("shop.yaml")}
	var want string
	s.program.Serve = func(ctx context.Context, d cli.Dashboard, listener net.Listener) error {
		want = fmt.Sprintf("http://%s/trawl/setup?code=", listener.Addr())
		_, err := d.Service.Store.Spider(ctx, "shop")
		return err
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	stdout, stderr := s.trawl(ctx, 0, "--addr 127.0.0.1:0 --prefix trawl/ --log-format json")
	if first, _, _ := strings.Cut(stderr, "\n"); !strings.Contains(stdout, want) || !json.Valid([]byte(first)) {
		t.Errorf("want %s\nout: %s\nerr: %s", want, stdout, stderr)
	}
	_, code, _ := strings.Cut(stdout, want)
	s.program.Serve = func(ctx context.Context, d cli.Dashboard, _ net.Listener) error {
		return d.Service.Accounts.CheckSetup(ctx, strings.TrimSpace(code))
	}
	s.trawl(ctx, 0, "--addr 127.0.0.1:0")
}

func TestRunFetchesNothingForAFolderThatItCannotWrite(t *testing.T) {
	s := newShell(t)
	s.says(1, "run shop.yaml -O shop.yaml/new/out.jsonl", "failed (feed_unwritable)")
	s.trawl(t.Context(), 0, "run shop.yaml -o new/folder/out.jsonl")
	if got := s.read("new/folder/*"); got != threeItems {
		t.Errorf("the new folder holds %q", got)
	}
}

func TestRunSuggestsAFileOnlyWhenNoneLeftItsOwnStorage(t *testing.T) {
	s := newShell(t)
	s.spider("feeds: [{format: csv}]\n")
	s.says(0, "run shop.yaml", "Add -o FILE")
	if _, stderr := s.trawl(t.Context(), 0, "run shop.yaml -o out.jsonl"); strings.Contains(stderr, "-o FILE") {
		t.Errorf("with -o, it said:\n%s", stderr)
	}
}

func TestRunPrintsInTheFormatAfterTheDash(t *testing.T) {
	s := newShell(t)
	s.prints("run shop.yaml -o a,b.jsonl -o -:csv --output=c.jsonl", "n\r\n1\r\n2\r\n3\r\n")
	if got := s.read("a,b.jsonl") + s.read("c.jsonl"); got != threeItems+threeItems {
		t.Errorf("the other files hold %q", got)
	}
	s.says(2, "run shop.yaml -o --json", "--output: expected file value")
}

func TestMessagesObeyNoScrapedText(t *testing.T) {
	s := newShell(t)
	s.write("fail.yaml", "name: a\nstart: https://shop.example/\npages: [{name: p, items: [{fields: [{name: n, css: h1, expr: fail(value)}]}]}]")
	s.write("page.html", "<h1>a\u202eb</h1>")
	s.says(1, "parse fail.yaml page.html", "a\ufffdb")
}
