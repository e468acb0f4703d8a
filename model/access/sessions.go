package access

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// SessionLife is how long a sign-in lasts.
const SessionLife = 30 * 24 * time.Hour

// Attempt is one try at signing in.
type Attempt struct {
	Name     string
	Password string
	// Address is the client's IP address, by which failures are counted.
	Address string
	// Agent describes the browser in the list of sessions.
	Agent string
}

// digest is how a session or token is stored. They are random, so a fast hash is enough.
func digest(plain string) string {
	sum := sha256.Sum256([]byte(plain))
	return hex.EncodeToString(sum[:])
}

// SignIn checks a password and starts a session, whose cookie value it gives.
func (a *Accounts) SignIn(ctx context.Context, attempt Attempt) (string, error) {
	user, err := a.verify(ctx, attempt)
	if err != nil {
		return "", err
	}
	cookie := rand.Text()
	return cookie, a.store.CreateSession(ctx, &model.Session{
		UserID: user.ID, Hash: digest(cookie), ExpiresAt: time.Now().UTC().Add(SessionLife),
		Agent: store.Storable(fmt.Sprintf("%.300s", attempt.Agent)),
	})
}

func (a *Accounts) verify(ctx context.Context, attempt Attempt) (*model.User, error) {
	name := userName(attempt.Name)
	forgive, err := a.attempts.begin(name, attempt.Address, time.Now())
	if err != nil {
		return nil, err
	}
	user, err := a.store.User(ctx, name)
	if errors.Is(err, model.ErrNotFound) {
		user.PasswordHash = noAccount
	} else if err != nil {
		return nil, err
	}
	if right, err := a.hasher.matches(ctx, attempt.Password, user.PasswordHash); err != nil {
		return nil, err
	} else if !right {
		return nil, model.Refuse(ErrUnauthorized, "the name or the password is wrong")
	}
	forgive()
	return user, nil
}

// BySession finds who holds a session cookie.
func (a *Accounts) BySession(ctx context.Context, cookie string) (Caller, error) {
	session, user, err := a.store.SessionByHash(ctx, digest(cookie))
	if errors.Is(err, model.ErrNotFound) {
		return Caller{}, model.Refuse(ErrUnauthorized, "the session has ended; sign in again")
	} else if err != nil {
		return Caller{}, err
	}
	return Caller{Name: user.Name, Role: user.Role, UserID: user.ID, SessionID: session.ID}, nil
}

// SignOut ends the session of a cookie, if it is live.
func (a *Accounts) SignOut(ctx context.Context, cookie string) error {
	caller, err := a.BySession(ctx, cookie)
	if errors.Is(err, ErrUnauthorized) {
		return nil
	} else if err != nil {
		return err
	}
	return a.EndSession(ctx, caller.UserID, caller.SessionID)
}

// Sessions lists a user's live sessions, newest first.
func (a *Accounts) Sessions(ctx context.Context, userID int64) ([]model.Session, error) {
	return a.store.Sessions(ctx, userID)
}

// EndSession revokes one of a user's sessions.
func (a *Accounts) EndSession(ctx context.Context, userID, sessionID int64) error {
	return a.store.DeleteSession(ctx, userID, sessionID)
}
