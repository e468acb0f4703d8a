package crawl_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"trawl.example/trawl/jobs/crawl"
	"trawl.example/trawl/jobs/crawl/crawltest"
	"trawl.example/trawl/model"
)

const password = "pa ss&word+1"

// membersSite ends each session after five pages.
func membersSite(t *testing.T) (s *site, signIns *atomic.Int64) {
	signIns = new(atomic.Int64)
	var served atomic.Int64
	s = newSite(t).tree(20, func(w http.ResponseWriter, r *http.Request, _ int) bool {
		cookie, err := r.Cookie("session")
		if err != nil || cookie.Value != fmt.Sprint(signIns.Load()) || served.Add(1) > 5 {
			http.Redirect(w, r, "/login?next="+r.URL.Path, http.StatusFound)
			return true
		}
		return false
	})
	const form = `<form method="post"><input type="hidden" name="csrf" value="t"><input type="password" name="password"></form>`
	s.page("GET /login", form)
	s.HandleFunc("POST /login", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("csrf") != "t" || r.FormValue("password") != password {
			fmt.Fprint(w, form)
			return
		}
		served.Store(0)
		http.SetCookie(w, &http.Cookie{Name: "session", Value: fmt.Sprint(signIns.Add(1))})
		fmt.Fprint(w, `<p class="welcome">Hello</p>`)
	})
	return s, signIns
}

func withSecret(value string, hosts ...string) func(*crawl.Config) {
	return func(config *crawl.Config) {
		config.Secrets = func(context.Context, []string) (model.Secrets, error) {
			return model.Secrets{{Name: "KEY", Value: value, Hosts: hosts}}, nil
		}
	}
}

func (s *site) membersSpider() string {
	return s.spider("/n/1", `pipeline: {startup: [{use: login, url: "`+s.url+`/login", expect: p.welcome, values: {password: "%(secret.KEY)s"}}]}`)
}

func TestLoginSignsInAgainWhenTheSessionEnds(t *testing.T) {
	rig := crawltest.New(t, withSecret(password, "127.0.0.1"))
	s, signIns := membersSite(t)
	run := rig.Run(s.membersSpider())
	wantEnd(t, run, model.Succeeded, model.ReasonFinished)
	wantItems(t, rig, run, numbered(20)...)
	if signIns.Load() < 4 {
		t.Errorf("signed in %d times", signIns.Load())
	}
}

func TestARefusedLoginFetchesNoPage(t *testing.T) {
	for want, secret := range map[string]func(*crawl.Config){
		"did not accept":  withSecret("a wrong password", "127.0.0.1"),
		"may not be sent": withSecret(password, "other.test"),
	} {
		s, _ := membersSite(t)
		run := crawltest.New(t, secret).Run(s.membersSpider())
		wantEnd(t, run, model.Failed, model.ReasonPipeline)
		if !strings.Contains(run.Message, want) || strings.Contains(strings.Join(s.requests(), ""), "/n/") {
			t.Errorf("asked for %v: %s", s.requests(), run.Message)
		}
	}
}

func TestASecretThatASiteEchoesIsNeverStored(t *testing.T) {
	const key = "k3y-0123456789"
	rig, s := crawltest.New(t, withSecret(key, "127.0.0.1")), newSite(t)
	s.HandleFunc("/api", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("key") != key || r.FormValue("page") == "3" {
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprintf(w, `<h1>x</h1><a href="/api?key=%s&page=2"></a><a href="/api?key=%[1]s&page=3"></a>`, key)
	})
	run := rig.Run(strings.Replace(s.spider("/api?key=%(secret.KEY)s"), "{name: n, css: h1}",
		"{name: page, expr: page.url}, {name: next, xpath: ../a, type: url}", 1))
	failed, err := rig.Store.FailedRequests(t.Context(), run.ID, 0, 10)
	log, logErr := rig.Store.Log(t.Context(), run.ID, 0, 10)
	if err != nil || logErr != nil || run.Items != 2 || len(failed) != 1 {
		t.Fatalf("%+v, %v, %v", run, err, logErr)
	}
	stored, _ := json.Marshal([]any{run, failed, log, rig.Items(run)})
	if strings.Contains(string(stored), key) {
		t.Errorf("the secret is in %s", stored)
	}
}

func TestAShortSecretIsHiddenInAnAddressThatAStageMakes(t *testing.T) {
	const key = "k3y-012"
	rig, s := crawltest.New(t, withSecret(key, "127.0.0.1")), newSite(t)
	s.page("/api", "<h1>/next?key="+key+"</h1>")
	run := rig.Run(s.spider("/api?key=%(secret.KEY)s", "pipeline: {items: [{use: script, process: absolute}]}",
		`script: "def absolute(items, state): return [{'n': 'https://shop.example' + item.n} for item in items]"`))
	wantItems(t, rig, run, `{"n":"https://shop.example/next?key=~secret.KEY~"}`)
}
