package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"golang.org/x/term"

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

// withHidden reads a value that must stay out of the shell's history and the process list.
func (c *call) withHidden(ctx context.Context, prompt string, use func(s *jobs.Service, value string) error) (err error) {
	var typed []byte
	if fd, ok := terminal(c.Stdin); ok {
		typed, err = c.ask(fd, prompt)
	} else {
		typed, err = c.readFile("-")
	}
	if err != nil {
		return err
	}
	value := strings.TrimRight(strings.TrimPrefix(string(typed), "\uFEFF"), "\r\n")
	return c.withService(ctx, func(s *jobs.Service) error { return use(s, value) })
}

// ask reads a line without showing it. In raw mode Ctrl-C ends the line, and leaves the terminal in order.
func (c *call) ask(fd int, prompt string) ([]byte, error) {
	state, err := term.MakeRaw(fd)
	if err != nil {
		return nil, err
	}
	line, err := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{c.Stdin, c.Stderr}, "").ReadPassword(prompt + ": ")
	if errors.Is(err, io.EOF) {
		err = exitFailed
	}
	return []byte(line), errors.Join(err, term.Restore(fd, state))
}

// printTable prints the rows that a query gave, unless it failed. Tabs separate the cells.
func printTable[Row any](w io.Writer, rows []Row, err error, head string, cells func(Row) string) error {
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, head)
	for _, row := range rows {
		fmt.Fprintln(table, cells(row))
	}
	return table.Flush()
}
