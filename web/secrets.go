package web

import (
	"context"
	"slices"
	"strings"

	"trawl.example/trawl/model"
	"trawl.example/trawl/templates/pages"
	"trawl.example/trawl/web/site"
)

const secretsPath = "/settings/secrets"

func (s *Server) secretsPage(ctx context.Context, query site.Query) (site.View, error) {
	secrets, err := s.service.Vault.List(ctx)
	var signingKey string
	if err == nil && query.Caller.Role.Allows(model.RoleAdmin) {
		signingKey, err = s.service.SigningKey(ctx)
	}
	secrets, paging := window(secrets, secretsPath, query)
	return site.View{Component: pages.Secrets(secrets, paging, signingKey)}, err
}

// addSecret refuses a name in use, since the value that it would replace cannot be read back.
func (s *Server) addSecret(ctx context.Context, query site.Query) (string, string, error) {
	name := query.Get("name")
	secrets, err := s.service.Vault.List(ctx)
	if err != nil {
		return "", "", err
	}
	if slices.ContainsFunc(secrets, func(secret model.StoredSecret) bool { return secret.Name == name }) {
		return "", "", model.Refuse(model.ErrConflict, "there is already a secret named %s; change it in the list", name)
	}
	return secretsPath, "Spiders can now use %(secret." + name + ")s.", s.service.Vault.Set(ctx, typedSecret(name, query))
}

func (s *Server) changeSecret(ctx context.Context, query site.Query) (string, string, error) {
	return secretsPath, "The secret is changed.", s.service.Vault.Set(ctx, typedSecret(query.Get("secret"), query))
}

// typedSecret drops the line end that pasting often adds.
func typedSecret(name string, query site.Query) model.Secret {
	return model.Secret{
		Name:  name,
		Value: strings.Trim(query.Lines("value"), "\n"),
		Hosts: query.Values["hosts"],
	}
}

func (s *Server) deleteSecret(ctx context.Context, query site.Query) (string, string, error) {
	return secretsPath, "The secret is deleted.", s.service.Vault.Delete(ctx, query.Get("secret"))
}
