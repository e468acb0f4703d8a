package access

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// setupSetting holds only the hash of a code.
func setupSetting(code string) string { return fmt.Sprintf("setup_%x", sha256.Sum256([]byte(code))) }

// NeedsSetup reports whether there is no account yet.
func (a *Accounts) NeedsSetup(ctx context.Context) (bool, error) {
	users, err := a.store.Users(ctx)
	return err == nil && len(users) == 0, err
}

// SetupCode makes a code that creates the first account, or gives "" once there is one.
// Until then, every code that has been made works on every server.
func (a *Accounts) SetupCode(ctx context.Context) (string, error) {
	if needed, err := a.NeedsSetup(ctx); !needed {
		return "", err
	}
	code := rand.Text()
	return code, a.store.SetSetting(ctx, setupSetting(code), "made")
}

// CheckSetup refuses a code that is wrong or has been used.
func (a *Accounts) CheckSetup(ctx context.Context, code string) error {
	return checkSetup(ctx, a.store, code)
}

func checkSetup(ctx context.Context, s *store.Store, code string) error {
	users, err := s.Users(ctx)
	if err != nil {
		return err
	}
	if len(users) > 0 {
		return model.Refuse(model.ErrForbidden, "Trawl is already set up; sign in instead")
	}
	made, err := s.Setting(ctx, setupSetting(code))
	if err == nil && made == "" {
		return model.Refuse(model.ErrForbidden, "this is not the setup link; open the one that Trawl printed when it started")
	}
	return err
}

// Setup creates the first account, an admin.
func (a *Accounts) Setup(ctx context.Context, code, name, password string) (*model.User, error) {
	// The first check spares the hashing for a wrong code; the second settles a race.
	if err := a.CheckSetup(ctx, code); err != nil {
		return nil, err
	}
	user, err := a.newUser(ctx, name, password, model.RoleAdmin)
	if err != nil {
		return nil, err
	}
	return user, a.store.Exclusively(ctx, usersTopic, func(tx *store.Store) error {
		if err := checkSetup(ctx, tx, code); err != nil {
			return err
		}
		return tx.CreateUser(ctx, user)
	})
}
