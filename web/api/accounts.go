package api

import (
	"context"
	"net/http"

	"trawl.example/trawl/model"
)

// OfUser is the part of a request that names a user.
type OfUser struct {
	Name string `path:"user"`
}

// OfSecret is the part of a request that names a secret.
type OfSecret struct {
	Name string `path:"secret" doc:"The KEY of %(secret.KEY)s."`
}

type caller struct {
	Name string     `json:"name"`
	Role model.Role `json:"role" enum:"viewer,editor,admin"`
}

type newUser struct {
	Name     string     `json:"name"`
	Role     model.Role `json:"role" enum:"viewer,editor,admin"`
	Password string     `json:"password"`
}

type newRole struct {
	Role model.Role `json:"role" enum:"viewer,editor,admin"`
}

type newPassword struct {
	Password string `json:"password"`
}

type newToken struct {
	model.Token
	Plain string `json:"token" doc:"It is shown only this once."`
}

type newSecret struct {
	Value string   `json:"value,omitempty" doc:"Without it the stored value stays, and hosts can only be taken away."`
	Hosts []string `json:"hosts" doc:"Where the value may be sent."`
}

func (a *api) routeAccess() {
	s, accounts := a.section("Access", "Users, API tokens and secrets."), a.service.Accounts
	answer(s, operation{route: "GET /me", role: viewer, summary: "Get the name and role of the token in use"},
		func(ctx context.Context, _ *struct{}) (caller, error) {
			return caller{exchangeOf(ctx).caller.Name, exchangeOf(ctx).caller.Role}, nil
		})

	list(s, operation{route: "GET /users", role: admin, summary: "List users"}, whole(accounts.Users))
	answer(s, operation{route: "POST /users", role: admin, summary: "Add a user", status: http.StatusCreated},
		func(ctx context.Context, in *struct{ Body newUser }) (*model.User, error) {
			return accounts.AddUser(ctx, in.Body.Name, in.Body.Password, in.Body.Role)
		})
	perform(s, operation{route: "PUT /users/{user}/role", role: admin, summary: "Change a user's role"}, a.setRole)
	perform(s, operation{route: "PUT /users/{user}/password", role: admin, summary: "Set a user's password, and end their sessions"}, a.setPassword)
	perform(s, operation{route: "DELETE /users/{user}", role: admin, summary: "Remove a user"},
		func(ctx context.Context, in *OfUser) error { return accounts.RemoveUser(ctx, in.Name) })

	list(s, operation{route: "GET /tokens", role: admin, summary: "List tokens"}, whole(accounts.Tokens))
	answer(s, operation{route: "POST /tokens", role: admin, summary: "Create a token", status: http.StatusCreated}, a.createToken)
	perform(s, operation{route: "DELETE /tokens/{id}", role: admin, summary: "Revoke a token"}, a.revokeToken)

	list(s, operation{route: "GET /secrets", role: editor, summary: "List secrets, without their values"}, whole(a.service.Vault.List))
	perform(s, operation{route: "PUT /secrets/{secret}", role: admin, summary: "Create or replace a secret"}, a.setSecret)
	perform(s, operation{route: "DELETE /secrets/{secret}", role: admin, summary: "Delete a secret"},
		func(ctx context.Context, in *OfSecret) error { return a.service.Vault.Delete(ctx, in.Name) })
}

func (a *api) setRole(ctx context.Context, in *struct {
	OfUser
	Body newRole
},
) error {
	return a.service.Accounts.SetRole(ctx, in.Name, in.Body.Role)
}

func (a *api) setPassword(ctx context.Context, in *struct {
	OfUser
	Body newPassword
},
) error {
	return a.service.Accounts.SetPassword(ctx, in.Name, in.Body.Password)
}

func (a *api) createToken(ctx context.Context, in *struct{ Body caller }) (newToken, error) {
	plain, token, err := a.service.Accounts.CreateToken(ctx, in.Body.Name, in.Body.Role)
	if err != nil {
		return newToken{}, err
	}
	return newToken{*token, plain}, nil
}

func (a *api) revokeToken(ctx context.Context, in *struct {
	ID int64 `path:"id" doc:"The token's id."`
},
) error {
	return a.service.Accounts.RevokeToken(ctx, in.ID)
}

func (a *api) setSecret(ctx context.Context, in *struct {
	OfSecret
	Body newSecret
},
) error {
	return a.service.Vault.Set(ctx, model.Secret{Name: in.Name, Value: in.Body.Value, Hosts: in.Body.Hosts})
}
