package cli

import (
	"context"
	"fmt"
	"time"

	"trawl.example/trawl/jobs"
	"trawl.example/trawl/model"
)

type userCommands struct {
	Add      userAdd      `cmd:"" help:"Create an account. The password is asked for, or read from standard input."`
	List     userList     `cmd:"" help:"List the accounts."`
	Role     userRole     `cmd:"" help:"Change an account's role."`
	Password userPassword `cmd:"" help:"Set an account's password, and end its sessions."`
	Remove   userRemove   `cmd:"" help:"Delete an account."`
}

type userAdd struct {
	Name string     `arg:""`
	Role model.Role `default:"admin" help:"admin, editor or viewer."`
}

func (cmd userAdd) Run(ctx context.Context, c *call) error {
	return c.withHidden(ctx, "Password", func(s *jobs.Service, password string) error {
		_, err := s.Accounts.AddUser(ctx, cmd.Name, password, cmd.Role)
		return err
	})
}

type userList struct{}

func (userList) Run(ctx context.Context, c *call) error {
	return c.withService(ctx, func(s *jobs.Service) error {
		users, err := s.Accounts.Users(ctx)
		return printTable(c.Stdout, users, err, "NAME\tROLE\tCREATED", func(user model.User) string {
			return fmt.Sprintf("%s\t%s\t%s", user.Name, user.Role, user.CreatedAt.Format(time.DateOnly))
		})
	})
}

type userRole struct {
	Name string     `arg:""`
	Role model.Role `arg:"" help:"admin, editor or viewer."`
}

func (cmd userRole) Run(ctx context.Context, c *call) error {
	return c.withService(ctx, func(s *jobs.Service) error { return s.Accounts.SetRole(ctx, cmd.Name, cmd.Role) })
}

type userPassword struct {
	Name string `arg:""`
}

func (cmd userPassword) Run(ctx context.Context, c *call) error {
	return c.withHidden(ctx, "New password", func(s *jobs.Service, password string) error {
		return s.Accounts.SetPassword(ctx, cmd.Name, password)
	})
}

type userRemove struct {
	Name string `arg:""`
}

func (cmd userRemove) Run(ctx context.Context, c *call) error {
	return c.withService(ctx, func(s *jobs.Service) error { return s.Accounts.RemoveUser(ctx, cmd.Name) })
}
