// Package storetest gives tests a real database.
package storetest

import (
	"context"
	"testing"
	"time"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
	"trawl.example/trawl/model/testkit"
)

// Open gives a new SQLite store that closes with the test.
func Open(tb testing.TB) *store.Store {
	tb.Helper()
	return OpenWith(tb, store.Config{Folder: tb.TempDir()})
}

// OpenWith opens a store that closes with the test.
func OpenWith(tb testing.TB, config store.Config) *store.Store {
	tb.Helper()
	s, err := store.Open(tb.Context(), config)
	testkit.Must(tb, err)
	tb.Cleanup(func() {
		if err := s.Close(); err != nil {
			tb.Error(err)
		}
	})
	return s
}

// Claimed saves the run, claims it, and gives it as its worker would load it.
func Claimed(tb testing.TB, s *store.Store, run model.Run) (*model.Run, store.Lease) {
	tb.Helper()
	if err := s.CreateRun(tb.Context(), &run); err != nil {
		tb.Fatal(err)
	}
	lease, err := s.Claim(tb.Context(), run.ID, "test")
	testkit.Must(tb, err)
	claimed, err := s.Run(tb.Context(), run.ID)
	testkit.Must(tb, err)
	return claimed, lease
}

// ExpireLease lets a run be claimed at once, as if its worker had died. The store may be a transaction's.
func ExpireLease(ctx context.Context, s *store.Store, runID int64) error {
	return s.Transact(ctx, func(tx *store.Store) error {
		_, err := tx.Tx().ExecContext(ctx, "UPDATE runs SET lease_until = $1 WHERE id = $2", time.Now().UTC().Add(-time.Second), runID)
		return err
	})
}

// CommitItems adds items to a run in one checkpoint, and counts them in run.Items.
func CommitItems(tb testing.TB, s *store.Store, run *model.Run, lease store.Lease, items ...model.Item) []store.ItemBlock {
	tb.Helper()
	run.Items += int64(len(items))
	checkpoint := store.Checkpoint{Counters: run.Counters, Report: run.Report}
	for _, item := range items {
		checkpoint.Items.Add(item.Type, item.URL, item.Fields.AppendJSON(nil))
	}
	if err := s.Commit(tb.Context(), lease, &checkpoint); err != nil {
		tb.Fatal(err)
	}
	return checkpoint.Items.Blocks
}
