package access_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/access"
	"trawl.example/trawl/model/store"
	"trawl.example/trawl/model/store/storetest"
)

const password = "correct horse"

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

func failure[Value any](_ Value, err error) error { return err }

func signIn(t *testing.T, a *access.Accounts, name, password string) (string, access.Caller) {
	t.Helper()
	cookie, err := a.SignIn(t.Context(), access.Attempt{Name: name, Password: password, Address: "192.0.2.1"})
	is(t, err, nil)
	caller, err := a.BySession(t.Context(), cookie)
	is(t, err, nil)
	return cookie, caller
}

func TestTheSetupLinkWorksOnce(t *testing.T) {
	a, ctx := access.NewAccounts(storetest.Open(t)), t.Context()
	is(t, a.CheckSetup(ctx, ""), model.ErrForbidden)
	code, err := a.SetupCode(ctx)
	is(t, err, nil)
	is(t, failure(a.Setup(ctx, code+"x", "ann", password)), model.ErrForbidden)
	is(t, failure(a.Setup(ctx, code, "ann", "short")), model.ErrBadInput)

	var made atomic.Int32
	var racers sync.WaitGroup
	for i := range 3 {
		racers.Go(func() {
			if user, err := a.Setup(ctx, code, fmt.Sprint("ann", i), password); err == nil && user.Role == model.RoleAdmin {
				made.Add(1)
			}
		})
	}
	racers.Wait()
	if code, _ := a.SetupCode(ctx); made.Load() != 1 || code != "" {
		t.Errorf("%d admins were made, and the code is now %q", made.Load(), code)
	}
}

func TestSessionsFollowTheirAccount(t *testing.T) {
	a, ctx := access.NewAccounts(storetest.Open(t)), t.Context()
	is(t, failure(a.AddUser(ctx, "bob", password, model.RoleEditor)), model.ErrConflict)
	is(t, failure(a.AddUser(ctx, " Ann ", password, "Admin")), nil)
	is(t, failure(a.AddUser(ctx, "..", password, model.RoleViewer)), model.ErrBadInput)
	is(t, failure(a.AddUser(ctx, "bob", "caf\u00e9 au lait", model.RoleEditor)), nil)
	is(t, a.RemoveUser(ctx, "ANN"), model.ErrConflict)
	is(t, a.SetRole(ctx, "ann", model.RoleViewer), model.ErrConflict)

	desk, caller := signIn(t, a, "Bob", "cafe\u0301 au lait")
	phone, _ := signIn(t, a, "bob", "caf\u00e9 au lait")
	is(t, a.ChangePassword(ctx, caller, "not the one", password), model.ErrBadInput)
	is(t, a.ChangePassword(ctx, caller, "caf\u00e9 au lait", password), nil)
	is(t, failure(a.BySession(ctx, phone)), access.ErrUnauthorized)

	is(t, a.SetRole(ctx, "bob", model.RoleViewer), nil)
	if caller, err := a.BySession(ctx, desk); err != nil || caller.Role.Allows(model.RoleEditor) || !caller.Role.Allows(model.RoleViewer) {
		t.Errorf("after the change of role: %+v, %v", caller, err)
	}
	is(t, a.EndSession(ctx, caller.UserID+1, caller.SessionID), model.ErrNotFound)
	is(t, a.RemoveUser(ctx, "bob"), nil)
	is(t, failure(a.BySession(ctx, desk)), access.ErrUnauthorized)

	cookie, _ := signIn(t, a, "ann", password)
	is(t, a.SignOut(ctx, cookie), nil)
	is(t, failure(a.BySession(ctx, cookie)), access.ErrUnauthorized)
}

func TestWrongPasswordsAreLimitedWithoutLockingOutOtherAddresses(t *testing.T) {
	a, ctx := access.NewAccounts(storetest.Open(t)), t.Context()
	is(t, failure(a.AddUser(ctx, "ann", password, model.RoleAdmin)), nil)
	is(t, failure(a.SignIn(ctx, access.Attempt{Name: "nobody", Password: password})), access.ErrUnauthorized)
	for i := range 10 {
		is(t, failure(a.SignIn(ctx, access.Attempt{Name: "ann", Password: "mistyped", Address: fmt.Sprint("2001:db8::", i)})), access.ErrUnauthorized)
	}
	is(t, failure(a.SignIn(ctx, access.Attempt{Name: "ann", Password: password, Address: "2001:db8::ff"})), access.ErrTooManyAttempts)
	signIn(t, a, "ann", password)
}

func TestATokenHasItsRoleUntilItIsRevoked(t *testing.T) {
	a, ctx := access.NewAccounts(storetest.Open(t)), t.Context()
	plain, token, err := a.CreateToken(ctx, "ci", model.RoleViewer)
	is(t, err, nil)
	if caller, err := a.ByToken(ctx, plain); err != nil || caller.Role != model.RoleViewer || caller.Name != "ci" {
		t.Errorf("%+v, %v", caller, err)
	}
	if tokens, err := a.Tokens(ctx); err != nil || tokens[0].UsedAt == nil {
		t.Errorf("%+v, %v", tokens, err)
	}
	is(t, failure(a.ByToken(ctx, token.Hash)), access.ErrUnauthorized)
	is(t, a.RevokeToken(ctx, token.ID), nil)
	is(t, failure(a.ByToken(ctx, plain)), access.ErrUnauthorized)
}

func TestTheDatabaseHoldsNoCredential(t *testing.T) {
	folder, ctx := t.TempDir(), t.Context()
	s := storetest.OpenWith(t, store.Config{Folder: folder})
	a := access.NewAccounts(s)
	is(t, failure(a.AddUser(ctx, "ann", password, model.RoleAdmin)), nil)
	cookie, _ := signIn(t, a, "ann", password)
	token, _, err := a.CreateToken(ctx, "ci", model.RoleAdmin)
	is(t, err, nil)
	vault, err := access.NewVault(s, folder, "")
	is(t, err, nil)
	is(t, vault.Set(ctx, model.Secret{Name: "API", Value: "hunter2hunter2", Hosts: []string{"findable.example"}}), nil)

	written, err := os.ReadFile(filepath.Join(folder, store.Filename+"-wal"))
	is(t, err, nil)
	for text, want := range map[string]bool{password: false, cookie: false, token: false, "hunter2": false, "findable.example": true} {
		if bytes.Contains(written, []byte(text)) != want {
			t.Errorf("%q is in the database: %v", text, !want)
		}
	}
	if info, err := os.Stat(filepath.Join(folder, access.KeyFile)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the key file: %v, %v", info, err)
	}
}

func TestASecretGoesSomewhereNewOnlyWithItsValue(t *testing.T) {
	s, ctx := storetest.Open(t), t.Context()
	is(t, failure(access.NewVault(s, "", "short")), model.ErrBadInput)
	vault, err := access.NewVault(s, "", strings.Repeat("k", 32))
	is(t, err, nil)
	is(t, vault.Set(ctx, model.Secret{Name: "API", Value: "v"}), model.ErrBadInput)
	is(t, vault.Set(ctx, model.Secret{Name: "API", Value: "v", Hosts: []string{"https://API.example/v1, *.bücher.example\r\n[::1]:80"}}), nil)
	if secret, err := vault.Get(ctx, "API"); err != nil || !slices.Equal(secret.Hosts, []string{"[::1]", "api.example", "xn--bcher-kva.example"}) {
		t.Errorf("%+v, %v", secret, err)
	}
	is(t, vault.Set(ctx, model.Secret{Name: "API", Hosts: []string{"*"}}), model.ErrBadInput)
	is(t, vault.Set(ctx, model.Secret{Name: "API", Hosts: []string{"eu.api.example"}}), nil)
	if secret, err := vault.Get(ctx, "API"); err != nil || secret.Value != "v" || len(secret.Hosts) != 1 {
		t.Errorf("%+v, %v", secret, err)
	}

	other, err := access.NewVault(s, t.TempDir(), "")
	is(t, err, nil)
	if _, err := other.Get(ctx, "API"); err == nil || !strings.Contains(err.Error(), "another key") {
		t.Errorf("with another key: %v", err)
	}
}
