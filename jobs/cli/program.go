// Package cli is the command line: its commands, their flags and what they print.
//
// Standard output holds only what a command was asked for. Everything else goes to standard error.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/alecthomas/kong"

	"trawl.example/trawl/jobs/fetch"
	"trawl.example/trawl/model"
)

// The exit statuses.
const (
	exitOK exitStatus = iota
	exitFailed
	exitUsage
	exitPartial
)

// exitStatus, as an error, ends a command that has already said why.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// Program is what the command line needs from the process, and from the layers above it.
type Program struct {
	// Version defaults to that in the binary's build information.
	Version        string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Local holds the hosts that are served in this process: the demo site.
	Local map[string]fetch.DialFunc
	// Examples are the spiders that a server saves into a new installation.
	Examples []string
	// Serve serves the dashboard until ctx ends.
	Serve func(ctx context.Context, dashboard Dashboard, listener net.Listener) error
}

type commands struct {
	Globals globalFlags `embed:""`

	Serve      serveCommand      `cmd:"" default:"withargs" help:"Run the dashboard, the API, the scheduler and a worker. This is the default."`
	Run        runCommand        `cmd:"" help:"Run a spider in the foreground."`
	Check      checkCommand      `cmd:"" help:"List every fault of a definition."`
	Parse      parseCommand      `cmd:"" help:"Extract items from a saved page, as JSON Lines."`
	Worker     workerCommand     `cmd:"" help:"Take runs from the queue, without a dashboard."`
	Token      tokenCommands     `cmd:"" help:"Manage API tokens."`
	User       userCommands      `cmd:"" help:"Manage accounts."`
	Secret     secretCommands    `cmd:"" help:"Manage stored secrets."`
	SigningKey signingKeyCommand `cmd:"" help:"Print the key that signs webhooks."`
	Retention  retentionCommand  `cmd:"" help:"Show or change how long data is kept."`
	Backup     backupCommand     `cmd:"" help:"Write a backup, even while a server runs."`
	Restore    restoreCommand    `cmd:"" help:"Restore a backup into a new data folder or database."`
	Move       moveCommand       `cmd:"" help:"Copy a SQLite installation to PostgreSQL."`
	Version    versionCommand    `cmd:"" help:"Print the version."`
}

// heapRoom is allocated and never touched, so it takes no memory itself. The collector counts it,
// and so runs far less often while the heap is small, with no cap for a large page to thrash against.
const heapRoom = 24 << 20

// addSpareThread makes up for the one that a commit holds while it waits for the disk,
// which Go's scheduler is slow to take back.
var addSpareThread = sync.OnceFunc(func() {
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1)
	}
})

// Main runs the command that args name, and gives the exit status.
func (p Program) Main(ctx context.Context, args []string) int {
	p.Version = cmp.Or(p.Version, builtVersion())
	defer runtime.KeepAlive(make([]byte, heapRoom))
	addSpareThread()
	var grammar commands
	answered := false
	parser := kong.Must(&grammar, kong.Name("trawl"), kong.Description("Trawl runs scrape jobs, from a web dashboard or the command line."),
		kong.Writers(p.Stdout, p.Stderr), kong.Exit(func(int) { answered = true }), kong.Vars{"version": "trawl " + p.Version},
		kong.HelpOptions{Compact: true, NoExpandSubcommands: true})
	ignoreEmptyVariables(parser)
	command, err := parser.Parse(args)
	if answered {
		return int(exitOK)
	}
	if err != nil {
		fmt.Fprintf(p.Stderr, "trawl: %v\nSee trawl --help.\n", err)
		return int(exitUsage)
	}
	command.BindTo(ctx, (*context.Context)(nil))
	call := newCall(p, grammar.Globals)
	return int(call.explain(command.Run(call)))
}

// ignoreEmptyVariables takes an empty variable as unset, as service files often leave them.
func ignoreEmptyVariables(parser *kong.Kong) {
	_ = kong.Visit(parser.Model, func(node kong.Visitable, next kong.Next) error {
		if value, ok := node.(*kong.Value); ok {
			value.Tag.Envs = slices.DeleteFunc(slices.Clone(value.Tag.Envs), func(name string) bool {
				text, set := os.LookupEnv(name)
				return set && text == ""
			})
		}
		return next(nil)
	})
}

// explain is the command line's one translation of errors.
func (c *call) explain(err error) exitStatus {
	if status, said := errors.AsType[exitStatus](err); said || err == nil {
		return status
	}
	if problems, faulty := errors.AsType[model.Problems](err); faulty {
		for _, problem := range problems {
			c.say("%s: %s", c.definitionFile, problem)
		}
		return exitUsage
	}
	c.say("trawl: %v", err)
	if errors.Is(err, model.ErrBadInput) || errors.Is(err, model.ErrNotFound) {
		return exitUsage
	}
	return exitFailed
}

func builtVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return strings.Trim(info.Main.Version, "()")
	}
	return "devel"
}

type versionCommand struct{}

func (versionCommand) Run(c *call) error { return c.print("trawl "+c.Version, nil) }
