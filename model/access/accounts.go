// Package access decides who a caller is: accounts, sessions and API tokens. It also keeps secrets.
package access

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// Conditions that an edge turns into 401 and 429.
var (
	ErrUnauthorized    = errors.New("unauthorized")
	ErrTooManyAttempts = errors.New("too many attempts")
)

const (
	longestName = 100
	usersTopic  = "users"
)

// Caller is whoever made a request. A token has no UserID or SessionID.
type Caller struct {
	Name      string
	Role      model.Role
	UserID    int64
	SessionID int64
}

// Accounts manages users, their sessions, and API tokens.
type Accounts struct {
	store    *store.Store
	hasher   hasher
	attempts attempts
}

// NewAccounts serves the accounts of a database.
func NewAccounts(s *store.Store) *Accounts {
	return &Accounts{store: s, hasher: newHasher()}
}

// userName is how a typed name is stored and looked up.
func userName(typed string) string {
	return strings.ToLower(store.Storable(strings.TrimSpace(typed)))
}

func checkName(name string) error {
	if name == "" || utf8.RuneCountInString(name) > longestName || strings.ContainsFunc(name, unicode.IsControl) {
		return model.Refuse(model.ErrBadInput, "a name needs 1 to %d characters, on one line", longestName)
	}
	// A browser would resolve it in the path of the account's page.
	if name == "." || name == ".." {
		return model.Refuse(model.ErrBadInput, "a name cannot be %q", name)
	}
	return nil
}

// Users lists the accounts by name.
func (a *Accounts) Users(ctx context.Context) ([]model.User, error) { return a.store.Users(ctx) }

// AddUser creates an account. The first must be an admin.
func (a *Accounts) AddUser(ctx context.Context, name, password string, role model.Role) (*model.User, error) {
	user, err := a.newUser(ctx, name, password, role)
	if err != nil {
		return nil, err
	}
	return user, a.keepingAnAdmin(ctx, "the first account must be an admin", func(tx *store.Store) error {
		return tx.CreateUser(ctx, user)
	})
}

func (a *Accounts) newUser(ctx context.Context, name, password string, role model.Role) (*model.User, error) {
	role, err := model.ParseRole(string(role))
	if err != nil {
		return nil, err
	}
	user := &model.User{Name: userName(name), Role: role}
	if err := checkName(user.Name); err != nil {
		return nil, err
	}
	user.PasswordHash, err = a.hasher.hash(ctx, password)
	return user, err
}

// SetRole changes what an account may do, at once and in all its sessions.
func (a *Accounts) SetRole(ctx context.Context, name string, role model.Role) error {
	role, err := model.ParseRole(string(role))
	if err != nil {
		return err
	}
	return a.changeUser(ctx, name, func(tx *store.Store, id int64) error { return tx.SetRole(ctx, id, role) })
}

// RemoveUser deletes an account and ends its sessions.
func (a *Accounts) RemoveUser(ctx context.Context, name string) error {
	return a.changeUser(ctx, name, func(tx *store.Store, id int64) error { return tx.DeleteUser(ctx, id) })
}

// SetPassword replaces an account's password, and ends its sessions.
func (a *Accounts) SetPassword(ctx context.Context, name, password string) error {
	return a.setPassword(ctx, name, password, 0)
}

// ChangePassword replaces the caller's own password, and ends their other sessions.
func (a *Accounts) ChangePassword(ctx context.Context, caller Caller, old, password string) error {
	if caller.UserID == 0 {
		return model.Refuse(model.ErrForbidden, "a token has no password to change")
	}
	_, err := a.verify(ctx, Attempt{Name: caller.Name, Password: old, Address: "session of " + caller.Name})
	if errors.Is(err, ErrUnauthorized) {
		return model.Refuse(model.ErrBadInput, "the current password is wrong")
	} else if err != nil {
		return err
	}
	return a.setPassword(ctx, caller.Name, password, caller.SessionID)
}

func (a *Accounts) setPassword(ctx context.Context, name, password string, keepSession int64) error {
	hash, err := a.hasher.hash(ctx, password)
	if err != nil {
		return err
	}
	return a.changeUser(ctx, name, func(tx *store.Store, id int64) error { return tx.SetPassword(ctx, id, hash, keepSession) })
}

func (a *Accounts) changeUser(ctx context.Context, name string, change func(tx *store.Store, id int64) error) error {
	return a.keepingAnAdmin(ctx, "this is the last admin; make another user an admin first", func(tx *store.Store) error {
		user, err := tx.User(ctx, userName(name))
		if err != nil {
			return err
		}
		return change(tx, user.ID)
	})
}

// keepingAnAdmin commits a change only if an admin remains after it.
func (a *Accounts) keepingAnAdmin(ctx context.Context, refusal string, change func(tx *store.Store) error) error {
	return a.store.Exclusively(ctx, usersTopic, func(tx *store.Store) error {
		if err := change(tx); err != nil {
			return err
		}
		users, err := tx.Users(ctx)
		if err == nil && !slices.ContainsFunc(users, func(u model.User) bool { return u.Role == model.RoleAdmin }) {
			return model.Refuse(model.ErrConflict, "%s", refusal)
		}
		return err
	})
}
