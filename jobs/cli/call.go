package cli

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/alecthomas/kong"

	"trawl.example/trawl/jobs"
	"trawl.example/trawl/jobs/fetch"
	"trawl.example/trawl/model"
)

type globalFlags struct {
	Data      string           `env:"TRAWL_DATA" placeholder:"DIR" help:"Data folder. Defaults to trawl in your user data folder."`
	Database  string           `env:"TRAWL_DATABASE" placeholder:"URL" help:"PostgreSQL database to use in place of SQLite."`
	Storage   string           `env:"TRAWL_STORAGE" placeholder:"URI" help:"Bucket for Trawl's own files, in place of the data folder."`
	LogLevel  slog.Level       `env:"TRAWL_LOG_LEVEL" default:"info" help:"debug, info, warn or error."`
	LogFormat string           `env:"TRAWL_LOG_FORMAT" default:"text" enum:"text,json" help:"text or json."`
	Version   kong.VersionFlag `help:"Print the version."`
}

// call is one run of a command.
type call struct {
	Program
	flags   globalFlags
	console *console
	log     *slog.Logger
	// definitionFile is named before each fault of a definition.
	definitionFile string
}

func newCall(p Program, flags globalFlags) *call {
	c := &call{Program: p, flags: flags, console: &console{out: p.Stderr}}
	options := &slog.HandlerOptions{Level: flags.LogLevel}
	if c.log = slog.New(slog.NewTextHandler(c.console, options)); flags.LogFormat == "json" {
		c.log = slog.New(slog.NewJSONHandler(c.console, options))
	}
	return c
}

func (c *call) settings() (jobs.Settings, error) {
	settings := jobs.Settings{
		Folder: c.flags.Data, Database: c.flags.Database, Storage: c.flags.Storage, SecretKey: os.Getenv("TRAWL_KEY"),
		Version: c.Version, Logger: c.log, Stdout: c.Stdout, Guard: fetch.Guard{Local: c.Local},
	}
	if url := settings.Database; url != "" && !strings.HasPrefix(url, "postgres://") && !strings.HasPrefix(url, "postgresql://") {
		return settings, model.Refuse(model.ErrBadInput, "write --database like postgres://USER:PASSWORD@HOST/NAME; for SQLite, name a folder with --data")
	}
	if settings.Folder != "" {
		return settings, nil
	}
	folder, err := userDataFolder()
	if err != nil {
		return settings, model.Refuse(model.ErrBadInput, "there is no default data folder (%v); name one with --data", err)
	}
	settings.Folder = filepath.Join(folder, "trawl")
	return settings, nil
}

func userDataFolder() (string, error) {
	if folder := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(folder) {
		return folder, nil
	}
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return os.UserConfigDir()
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share"), err
}

// withService opens the installation for the length of work.
func (c *call) withService(ctx context.Context, work func(*jobs.Service) error, change ...func(*jobs.Settings)) error {
	settings, err := c.settings()
	if err != nil {
		return err
	}
	for _, apply := range change {
		apply(&settings)
	}
	service, err := jobs.Open(ctx, settings)
	if err != nil {
		return err
	}
	err = work(service)
	if closeErr := service.Close(); closeErr != nil {
		c.log.Error("could not close the database", "error", closeErr)
	}
	return err
}
