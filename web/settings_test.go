package web_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"trawl.example/trawl/model"
	"trawl.example/trawl/web/webtest"
)

const notice = "[role=status] .notice"

func TestUsersAreManagedAndLoseAccessAtOnce(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t)
	admin, editor := server.Client(model.RoleAdmin), server.Client(model.RoleEditor)

	admin.Follow(admin.Post("/settings/users", "name", "Jo / QA%", "password", webtest.Password, "role", "viewer"))
	remove, _ := admin.Get("/settings/users").Find(`tr:contains("jo / qa%") form[action$=remove]`).Attr("action")
	wantText(t, admin.Follow(admin.Post(remove)), notice, "removed")
	wantText(t, admin.Follow(admin.Post("/settings/users/admin/remove")), notice, "last admin")

	wantStatus(t, editor.Get("/settings/secrets"), http.StatusOK)
	admin.Post("/settings/users/editor/role", "role", "viewer")
	wantStatus(t, editor.Get("/settings/secrets"), http.StatusForbidden)
	admin.Post("/settings/users/editor/password", "password", "another long password")
	wantRedirect(t, editor.Get("/"), "/signin")
}

func TestSessionsEndByButtonAndByNewPassword(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t)
	here, there := server.Client(model.RoleAdmin), server.Client(model.RoleAdmin)
	end, _ := here.Get("/settings").Find("form[action$=end]").Attr("action")
	here.Post(end)
	wantRedirect(t, there.Get("/"), "/signin")

	there = server.Client(model.RoleAdmin)
	wantText(t, here.Follow(here.Post("/settings/password", "old", "wrong", "password", "another long password")), notice, "current password is wrong")
	wantText(t, here.Follow(here.Post("/settings/password", "old", webtest.Password, "password", "another long password")), notice, "changed")
	wantRedirect(t, there.Get("/"), "/signin")
}

func TestATokenIsShownOnceAndCanBeRevoked(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t)
	admin, program := server.Client(model.RoleAdmin), server.Stranger()
	token := admin.Post("/settings/tokens", "name", "monitor", "role", "viewer").Text(".copy code")
	program.Header.Set("Authorization", "Bearer "+token)
	wantStatus(t, program.Get("/metrics"), http.StatusOK)

	list := admin.Get("/settings/tokens")
	if strings.Contains(list.Body, token) {
		t.Error("the list shows the token")
	}
	revoke, _ := list.Find("form[action$=revoke]").Attr("action")
	admin.Post(revoke)
	wantStatus(t, program.Get("/metrics"), http.StatusUnauthorized)
}

func TestASecretIsNeverShown(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t)
	admin := server.Client(model.RoleAdmin)
	added := admin.Follow(admin.Post("/settings/secrets", "name", "KEY", "value", "swordfish\r\nsecond line\r\n", "hosts", "A.example, b.example"))
	again := admin.Post("/settings/secrets", "name", "KEY", "value", "swordfish too", "hosts", "c.example")
	wantText(t, added, "tbody", "a.example, b.example")
	wantStatus(t, again, http.StatusConflict)
	if strings.Contains(added.Body+again.Body, "swordfish") {
		t.Error("a page shows the value")
	}
	admin.Post("/settings/secrets/KEY", "hosts", "a.example")
	secret, err := server.Service.Vault.Get(t.Context(), "KEY")
	if err != nil || secret.Value != "swordfish\nsecond line" || len(secret.Hosts) != 1 {
		t.Errorf("the vault holds %+v, %v", secret, err)
	}
	wantText(t, admin.Follow(admin.Post("/settings/secrets/KEY/delete")), "main", "No secrets yet")
}

func TestRetentionIsSetInDays(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t)
	admin := server.Client(model.RoleAdmin)
	for _, days := range []string{"soon", "-1", "NaN", "1e9"} {
		wantText(t, admin.Post("/settings/storage", "logs", days), notice, "is not a number of days")
	}
	page := admin.Follow(admin.Post("/settings/storage", "logs", "1.5", "runs", ""))
	retention, err := server.Service.Retention(t.Context())
	if shown, _ := page.Find("[name=logs]").Attr("value"); err != nil || shown != "1.5" || retention != (model.Retention{Logs: model.Duration(36 * time.Hour)}) {
		t.Errorf("the page shows %q for %+v, %v", shown, retention, err)
	}
}

func TestLongListsArePaged(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t)
	admin := server.Client(model.RoleAdmin)
	copyAccounts(t, server, 202)
	admin.Post("/frontiers", "frontier", "f", "slot", "0", "urls", "https://shop.example/")
	copyRow(t, server, "frontier_slots", "TRUE", 202, "frontier", "frontier || n")
	for _, path := range []string{"/settings", "/settings/users", "/settings/tokens", "/settings/secrets", "/frontiers"} {
		first := admin.Get(path)
		second := admin.Get(first.Find(`footer a:contains("Next")`).AttrOr("href", path))
		if a, b := first.Find("tbody tr").Length(), second.Find("tbody tr").Length(); a != 200 || b != 3 {
			t.Errorf("%s lists %d rows and then %d, want 200 and 3", path, a, b)
		}
	}
}
