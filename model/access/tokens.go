package access

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

const (
	// tokenPrefix lets secret scanners and people recognise a token.
	tokenPrefix = "trawl_"
	// touchEvery spares the database a write for each request.
	touchEvery = 10 * time.Minute
)

// CreateToken makes an API token. Its plain text is given this once.
func (a *Accounts) CreateToken(ctx context.Context, name string, role model.Role) (string, *model.Token, error) {
	role, err := model.ParseRole(string(role))
	if err != nil {
		return "", nil, err
	}
	plain := tokenPrefix + rand.Text()
	token := &model.Token{Name: store.Storable(strings.TrimSpace(name)), Role: role, Hash: digest(plain)}
	if err := checkName(token.Name); err != nil {
		return "", nil, err
	}
	return plain, token, a.store.CreateToken(ctx, token)
}

// ByToken finds what an API token may do.
func (a *Accounts) ByToken(ctx context.Context, plain string) (Caller, error) {
	token, err := a.store.TokenByHash(ctx, digest(plain))
	if errors.Is(err, model.ErrNotFound) {
		return Caller{}, model.Refuse(ErrUnauthorized, "the token is wrong or has been revoked")
	} else if err != nil {
		return Caller{}, err
	}
	if token.UsedAt == nil || time.Since(*token.UsedAt) > touchEvery {
		// The API must still answer when the disk is full.
		_ = a.store.TouchToken(ctx, token.ID)
	}
	return Caller{Name: token.Name, Role: token.Role}, nil
}

// Tokens lists the API tokens, oldest first.
func (a *Accounts) Tokens(ctx context.Context) ([]model.Token, error) { return a.store.Tokens(ctx) }

// RevokeToken makes a token useless at once.
func (a *Accounts) RevokeToken(ctx context.Context, id int64) error {
	return a.store.DeleteToken(ctx, id)
}
