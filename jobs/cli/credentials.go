package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"trawl.example/trawl/jobs"
	"trawl.example/trawl/model"
)

type tokenCommands struct {
	Create tokenCreate `cmd:"" help:"Print a new API token. It is shown only this once."`
	List   tokenList   `cmd:"" help:"List the tokens."`
	Revoke tokenRevoke `cmd:"" help:"Revoke a token."`
}

type tokenCreate struct {
	Name string     `arg:"" help:"What the token is for."`
	Role model.Role `default:"admin" help:"admin, editor or viewer."`
}

func (cmd tokenCreate) Run(ctx context.Context, c *call) error {
	return c.withService(ctx, func(s *jobs.Service) error {
		plain, _, err := s.Accounts.CreateToken(ctx, cmd.Name, cmd.Role)
		return c.print(plain, err)
	})
}

type tokenList struct{}

func (tokenList) Run(ctx context.Context, c *call) error {
	return c.withService(ctx, func(s *jobs.Service) error {
		tokens, err := s.Accounts.Tokens(ctx)
		return printTable(c.Stdout, tokens, err, "ID\tNAME\tROLE\tUSED", func(token model.Token) string {
			used := "never"
			if token.UsedAt != nil {
				used = token.UsedAt.Format(time.DateOnly)
			}
			return fmt.Sprintf("%d\t%s\t%s\t%s", token.ID, token.Name, token.Role, used)
		})
	})
}

type tokenRevoke struct {
	ID int64 `arg:"" help:"The token's ID, from trawl token list."`
}

func (cmd tokenRevoke) Run(ctx context.Context, c *call) error {
	return c.withService(ctx, func(s *jobs.Service) error { return s.Accounts.RevokeToken(ctx, cmd.ID) })
}

type secretCommands struct {
	Set    secretSet    `cmd:"" help:"Store a secret. Its value is asked for, or read from standard input."`
	List   secretList   `cmd:"" help:"List the secrets, without their values."`
	Remove secretRemove `cmd:"" help:"Delete a secret."`
}

type secretSet struct {
	Name string   `arg:""`
	Host []string `required:"" help:"A host that the secret may be sent to, with its subdomains. May be repeated."`
}

func (cmd secretSet) Run(ctx context.Context, c *call) error {
	return c.withHidden(ctx, "Value", func(s *jobs.Service, value string) error {
		return s.Vault.Set(ctx, model.Secret{Name: cmd.Name, Value: value, Hosts: cmd.Host})
	})
}

type secretList struct{}

func (secretList) Run(ctx context.Context, c *call) error {
	return c.withService(ctx, func(s *jobs.Service) error {
		secrets, err := s.Vault.List(ctx)
		return printTable(c.Stdout, secrets, err, "NAME\tHOSTS", func(secret model.StoredSecret) string {
			return secret.Name + "\t" + strings.Join(secret.Hosts, ", ")
		})
	})
}

type secretRemove struct {
	Name string `arg:""`
}

func (cmd secretRemove) Run(ctx context.Context, c *call) error {
	return c.withService(ctx, func(s *jobs.Service) error { return s.Vault.Delete(ctx, cmd.Name) })
}

type signingKeyCommand struct{}

func (signingKeyCommand) Run(ctx context.Context, c *call) error {
	return c.withService(ctx, func(s *jobs.Service) error { return c.print(s.SigningKey(ctx)) })
}
