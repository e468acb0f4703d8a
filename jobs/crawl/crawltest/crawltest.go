// Package crawltest runs definitions through the real engine, for tests.
package crawltest

import (
	"context"
	"net/netip"
	"testing"
	"time"

	"trawl.example/trawl/exporter/storage"
	"trawl.example/trawl/jobs/crawl"
	"trawl.example/trawl/jobs/fetch"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition"
	"trawl.example/trawl/model/store"
	"trawl.example/trawl/model/store/storetest"
	"trawl.example/trawl/model/testkit"
)

// Rig is an engine with a new database, which may reach loopback.
type Rig struct {
	crawl.Config
	Engine *crawl.Engine
	tb     testing.TB
}

// New makes a rig that closes with the test. Relative feed paths start at its Exports.
func New(tb testing.TB, change ...func(*crawl.Config)) *Rig {
	tb.Helper()
	own, err := storage.OpenOwn(tb.Context(), tb.TempDir(), "")
	testkit.Must(tb, err)
	config := crawl.Config{
		Store: storetest.Open(tb), Own: own, Exports: tb.TempDir(), Scratch: tb.TempDir(), Browser: fetch.NewBrowser(""),
		Guard: fetch.Guard{Allow: []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}},
	}
	tb.Cleanup(func() {
		config.Browser.Close()
		if err := own.Close(); err != nil {
			tb.Error(err)
		}
	})
	for _, apply := range change {
		apply(&config)
	}
	return &Rig{config, crawl.New(config), tb}
}

// Queue saves a run of a definition, with its default params, and fails the test on any fault in it.
func (r *Rig) Queue(source string, change ...func(*model.Run)) *model.Run {
	r.tb.Helper()
	def, _ := definition.Parse([]byte(source))
	run := &model.Run{Spider: def.Name, Definition: source, Params: def.Params, Origin: model.FromUser}
	for _, apply := range change {
		apply(run)
	}
	if err := crawl.CheckRun(run); err != nil {
		r.tb.Fatal(err)
	}
	if err := r.Store.CreateRun(r.tb.Context(), run); err != nil {
		r.tb.Fatal(err)
	}
	return run
}

// Claim takes a queued run, or one whose worker is taken for dead.
func (r *Rig) Claim(id int64) store.Lease {
	r.tb.Helper()
	var lease store.Lease
	// In one transaction, so that a live worker cannot renew its lease in between.
	err := r.Store.Transact(r.tb.Context(), func(tx *store.Store) (err error) {
		if err = storetest.ExpireLease(r.tb.Context(), tx, id); err == nil {
			lease, err = tx.Claim(r.tb.Context(), id, "test")
		}
		return err
	})
	testkit.Must(r.tb, err)
	return lease
}

// Work crawls a queued run until it ends, or until ctx does, which leaves it queued again.
func (r *Rig) Work(ctx context.Context, id int64) *model.Run {
	r.tb.Helper()
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	run, err := r.Engine.Run(ctx, r.Claim(id))
	testkit.Must(r.tb, err)
	return run
}

// Run crawls a definition to its end.
func (r *Rig) Run(source string, change ...func(*model.Run)) *model.Run {
	r.tb.Helper()
	return r.Work(r.tb.Context(), r.Queue(source, change...).ID)
}

// Items gives a run's committed items, each as JSON.
func (r *Rig) Items(run *model.Run) []string {
	r.tb.Helper()
	var items []string
	for record, err := range r.Store.Records(r.tb.Context(), run.ID, 0) {
		if err != nil {
			r.tb.Fatal(err)
		}
		items = append(items, record.JSON)
	}
	return items
}
