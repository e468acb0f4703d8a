package web_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"trawl.example/trawl/jobs/jobstest"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/testkit"
	"trawl.example/trawl/web"
	"trawl.example/trawl/web/site"
	"trawl.example/trawl/web/webtest"
)

func wantStatus(t *testing.T, reply webtest.Reply, status int) {
	t.Helper()
	if reply.Status != status {
		t.Errorf("status %d, want %d: %s", reply.Status, status, reply.Text("main"))
	}
}

func wantText(t *testing.T, reply webtest.Reply, css, text string) {
	t.Helper()
	if got := reply.Text(css); !strings.Contains(got, text) {
		t.Errorf("%s says %q, want %q in it", css, got, text)
	}
}

func wantRedirect(t *testing.T, reply webtest.Reply, to string) {
	t.Helper()
	if got := reply.Header.Get("Location"); reply.Status != http.StatusSeeOther || got != to {
		t.Errorf("got %d to %q, want a redirect to %q", reply.Status, got, to)
	}
}

func TestTheSetupLinkWorksOnce(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t)
	code, err := server.Service.Accounts.SetupCode(t.Context())
	testkit.Must(t, err)
	owner, late := server.Stranger(), server.Stranger()
	wantText(t, owner.Get("/signin"), "h1", "no account yet")
	wantStatus(t, owner.Get("/setup?code=wrong"), http.StatusForbidden)
	wantStatus(t, owner.Post("/setup", "code", "wrong", "name", "ada", "password", webtest.Password), http.StatusForbidden)
	late.Get("/setup?code=" + code)

	short := owner.Post("/setup", "code", code, "name", "ada", "password", "short")
	wantStatus(t, short, http.StatusUnprocessableEntity)
	if name, _ := short.Find("[name=name]").Attr("value"); name != "ada" {
		t.Errorf("the refused form holds the name %q", name)
	}
	wantRedirect(t, owner.Post("/setup", "code", code, "name", "ada", "password", webtest.Password), "/")
	wantText(t, owner.Get("/settings/users"), "tbody", "ada")
	wantStatus(t, late.Post("/setup", "code", code, "name", "eve", "password", webtest.Password), http.StatusForbidden)
}

func TestSignInLeadsOnlyToOurOwnPages(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t)
	name, client := server.User(model.RoleAdmin), server.Stranger()
	wantRedirect(t, client.Get("/runs?status=failed"), "/signin?next=%2Fruns%3Fstatus%3Dfailed")
	client.Get("/signin")
	wantStatus(t, client.Post("/signin", "name", name, "password", "wrong"), http.StatusUnauthorized)
	wantRedirect(t, client.Post("/signin", "name", name, "password", webtest.Password, "next", "/runs?status=failed"), "/runs?status=failed")
	for _, next := range []string{"//example.com", "/%5Cexample.com", "/%09/example.com", "https://example.com", "runs"} {
		wantRedirect(t, client.Get("/signin?next="+next), "/")
	}
	client.Get("/")
	wantRedirect(t, client.Post("/signout"), "/signin")
	wantRedirect(t, client.Get("/"), "/signin")
}

func TestAFormNeedsItsOwnSessionsTokenAndAModestSize(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t)
	admin, stranger := server.Client(model.RoleAdmin), server.Stranger()
	wantStatus(t, stranger.Post("/signin", "name", "admin", "password", webtest.Password), http.StatusForbidden)
	wantStatus(t, stranger.Post("/signin", "name", strings.Repeat("a", 100_000)), http.StatusRequestEntityTooLarge)
	stranger.Get("/signin")
	for _, token := range []string{"", stranger.CSRF} {
		admin.CSRF = token
		wantStatus(t, admin.Post("/settings/tokens", "name", "forged", "role", "admin"), http.StatusForbidden)
	}
	wantStatus(t, admin.Post("/settings/tokens", "name", strings.Repeat("a", site.MaxBody)), http.StatusRequestEntityTooLarge)
	if tokens, err := server.Service.Accounts.Tokens(t.Context()); err != nil || len(tokens) > 0 {
		t.Errorf("tokens are %v, %v; want none", tokens, err)
	}
}

func TestHeadersAndCookiesAreStrict(t *testing.T) {
	t.Parallel()
	client := webtest.Start(t).Stranger()
	client.Header.Set("X-Forwarded-Proto", "https")
	header := client.Get("/signin").Header
	if policy := header.Get("Content-Security-Policy"); !strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the content security policy is %q", policy)
	}
	cookie, err := http.ParseSetCookie(header.Get("Set-Cookie"))
	if err != nil || !cookie.HttpOnly || !cookie.Secure || cookie.SameSite != http.SameSiteLaxMode {
		t.Errorf("the cookie is %v, %v", cookie, err)
	}
}

func TestTheDemoSiteIsSandboxedAndSeesNoSession(t *testing.T) {
	t.Parallel()
	demo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "script-src *")
		fmt.Fprint(w, r.URL.Path, r.Header.Get("Cookie"))
	})
	reply := webtest.Serve(t, web.Config{Service: jobstest.Start(t), Demo: demo}).Client(model.RoleAdmin).Get("/demo/shop/")
	if policy := reply.Header.Get("Content-Security-Policy"); reply.Body != "/shop/" || !strings.HasPrefix(policy, "sandbox") || strings.Contains(policy, "script") {
		t.Errorf("got %q under the policy %q", reply.Body, policy)
	}
}

func TestABadPrefixIsRefused(t *testing.T) {
	t.Parallel()
	service := jobstest.Start(t)
	for _, prefix := range []string{"https://example.com/trawl", "/a b", "/../x", "/a//b"} {
		if _, err := web.New(web.Config{Service: service, Prefix: prefix}); err == nil {
			t.Errorf("the prefix %q was accepted", prefix)
		}
	}
}

func TestABadAddressGetsAPageThatSaysWhy(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t)
	viewer := server.Client(model.RoleViewer)
	for path, cause := range map[string]string{
		"/runs/1?q=100%": "invalid URL escape", "/runs?spider=a;b": "semicolon", "/nothing": "no page at this address",
	} {
		page := viewer.Get(path)
		wantText(t, page, "main", cause)
		wantText(t, page, "nav", "Spiders")
	}
	if nav := server.Stranger().Get("/nothing").Text("nav"); nav != "" {
		t.Errorf("a stranger sees the navigation %q", nav)
	}
}
