// Package jobs is all that the dashboard, the API and the command line can do: it saves spiders,
// queues and steers runs, fires schedules, sends notifications and keeps the data in order.
package jobs

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"trawl.example/trawl/exporter/storage"
	"trawl.example/trawl/jobs/crawl"
	"trawl.example/trawl/jobs/fetch"
	"trawl.example/trawl/jobs/notify"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/access"
	"trawl.example/trawl/model/store"
)

// The folders within the data folder.
const (
	exportsFolder = "exports"
	filesFolder   = "files"
	locksFolder   = "locks"
)

// NoRuns is the Settings.MaxRuns that leaves all runs to other workers.
const NoRuns = -1

// Settings describe an installation and this process's part in it. Only Folder is required.
type Settings struct {
	Folder string
	// Database is a PostgreSQL URL to use in place of SQLite.
	Database string
	// Storage is a bucket to use in place of the data folder's files.
	Storage string
	// SecretKey encrypts secrets. Defaults to a key in the data folder.
	SecretKey string
	// Secret, if set, is asked for a secret's value before the vault is.
	Secret func(name string) (string, bool)
	// Chromium defaults to the browser on PATH.
	Chromium string
	// BaseURL is the dashboard's address, for links in notifications.
	BaseURL string
	Version string
	Guard   fetch.Guard
	// MaxRuns is how many runs this process works on at once. Defaults to 4.
	MaxRuns int
	Mail    notify.Mail
	Logger  *slog.Logger
	// Stdout receives the feeds that go to stdout:.
	Stdout io.Writer
	// Now is the clock of schedules, retries of notifications, and retention.
	Now func() time.Time
	// Examples are definitions that Start saves into a new installation.
	Examples []string
}

// Service is an open installation. Read through its fields, and change things through its methods.
type Service struct {
	Store    *store.Store
	Own      *storage.Own
	Engine   *crawl.Engine
	Accounts *access.Accounts
	Vault    *access.Vault

	settings Settings
	log      *slog.Logger
	browser  *fetch.Browser
	worker   model.Worker
	reserve  reserve
	closed   sync.Once

	// These are set by Start.
	presence *flock.Flock
	queue    *queue
	stop     context.CancelFunc
	loops    sync.WaitGroup
}

// Open opens the database and the storage. Nothing runs in the background until Start.
func Open(ctx context.Context, settings Settings) (_ *Service, err error) {
	if err := settings.Mail.Check(); err != nil {
		return nil, err
	}
	s := newService(settings)
	if s.Store, err = store.Open(ctx, store.Config{Folder: settings.Folder, Postgres: settings.Database}); err != nil {
		return nil, err
	}
	if s.Vault, err = access.NewVault(s.Store, settings.Folder, settings.SecretKey); err == nil {
		s.Own, err = storage.OpenOwn(ctx, settings.Folder, settings.Storage)
	}
	if err != nil {
		return nil, errors.Join(err, s.Store.Close())
	}
	s.Accounts = access.NewAccounts(s.Store)
	s.Engine = crawl.New(crawl.Config{
		Store: s.Store, Own: s.Own, Logger: s.log, Guard: settings.Guard, Browser: s.browser,
		Exports: s.path(exportsFolder), Scratch: settings.Folder, Stdout: settings.Stdout, Secrets: s.secrets, Ended: s.ended,
	})
	return s, nil
}

func newService(settings Settings) *Service {
	if settings.Now == nil {
		settings.Now = time.Now
	}
	host, _ := os.Hostname()
	s := &Service{
		settings: settings,
		log:      cmp.Or(settings.Logger, slog.New(slog.DiscardHandler)),
		browser:  fetch.NewBrowser(settings.Chromium),
		worker: model.Worker{
			// Containers can share a host name and a process ID.
			Name:    fmt.Sprintf("%s-%d-%s", host, os.Getpid(), strings.ToLower(rand.Text()[:4])),
			Version: settings.Version, MaxRuns: max(cmp.Or(settings.MaxRuns, 4), 0), StartedAt: time.Now().UTC(),
		},
	}
	s.reserve.path = s.path("reserve")
	return s
}

func (s *Service) path(parts ...string) string {
	return filepath.Join(s.settings.Folder, filepath.Join(parts...))
}

func (s *Service) now() time.Time { return s.settings.Now().UTC() }

func (s *Service) secrets(ctx context.Context, names []string) (model.Secrets, error) {
	secrets := make(model.Secrets, len(names))
	for i, name := range names {
		var err error
		if secrets[i], err = s.secret(ctx, name); err != nil {
			return nil, err
		}
	}
	return secrets, nil
}

func (s *Service) secret(ctx context.Context, name string) (model.Secret, error) {
	fix := "add it under Settings"
	if s.settings.Secret != nil {
		if value, ok := s.settings.Secret(name); ok {
			return model.Secret{Name: name, Value: value}, nil
		}
		fix = "set the environment variable TRAWL_SECRET_" + name
	}
	secret, err := s.Vault.Get(ctx, name)
	if errors.Is(err, model.ErrNotFound) {
		err = fmt.Errorf("%w; %s", err, fix)
	}
	return secret, err
}

// Close lets the runs of this process checkpoint, waits for them, and closes the database last.
// A second call does nothing.
func (s *Service) Close() (err error) {
	s.closed.Do(func() { err = s.close() })
	return err
}

func (s *Service) close() error {
	if s.stop != nil {
		s.stopWorking()
	}
	s.browser.Close()
	return errors.Join(s.Own.Close(), s.Store.Close())
}
