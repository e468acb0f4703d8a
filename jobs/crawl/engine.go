// Package crawl is the engine: it compiles a definition and runs it. The command line,
// the server and previews all use it, and it knows neither Echo nor River.
package crawl

import (
	"context"
	"errors"
	"io"
	"log/slog"

	"trawl.example/trawl/exporter/storage"
	"trawl.example/trawl/jobs/fetch"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// Config holds what a process's runs share.
type Config struct {
	Store   *store.Store
	Own     *storage.Own
	Logger  *slog.Logger
	Guard   fetch.Guard
	Browser *fetch.Browser
	// Exports is the folder to which a server confines feed paths.
	Exports string
	// Scratch is the folder for large pages and the indexes of large key sets.
	// It defaults to the system's temporary folder.
	Scratch string
	Stdout  io.Writer
	// Secrets looks up the secrets that a definition names. On the command line,
	// one without hosts may go to the hosts that the definition names.
	Secrets func(ctx context.Context, names []string) (model.Secrets, error)
	// Ended runs in the transaction that ends a run. followUp says that its frontier has more to read.
	Ended func(ctx context.Context, tx *store.Store, run *model.Run, followUp bool) error
}

// Engine runs crawls, any number at once.
type Engine struct {
	config Config
	hosts  *fetch.Hosts
}

// New makes an engine.
func New(config Config) *Engine {
	if config.Logger == nil {
		config.Logger = slog.New(slog.DiscardHandler)
	}
	return &Engine{config: config, hosts: fetch.NewHosts()}
}

// The causes with which a crawl is stopped from outside.
var (
	errPaused    = errors.New("paused")
	errCancelled = errors.New("cancelled")
)

// Run works on a claimed run, from its last checkpoint, and gives the run as it left it.
//
// It returns when the run ends or is paused, or when ctx ends or the disk fills, which leave
// the run queued. After an error the run is still leased, and can be claimed once that lapses.
func (e *Engine) Run(ctx context.Context, lease store.Lease) (*model.Run, error) {
	// Giving a run back must work during a shutdown too.
	lasting := context.WithoutCancel(ctx)
	run, err := e.config.Store.RunWithoutBatches(lasting, lease.RunID)
	if err != nil {
		return nil, err
	}
	c := newCrawler(e, run, lease)
	watch := watchLease(ctx, e.config.Store, lease, run.Control)
	defer watch.stop()

	err = c.work(watch.held, watch.ordered)
	if err != nil {
		err = c.suspend(lasting, err, context.Cause(watch.ordered))
	}
	if err != nil {
		return nil, err
	}
	return e.config.Store.Run(lasting, run.ID)
}
