package store_test

import (
	"testing"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
	"trawl.example/trawl/model/store/storetest"
)

func TestAWorkerFrozenInATransactionLosesItsRun(t *testing.T) {
	t.Parallel()
	s := storetest.OpenWith(t, store.Config{Folder: t.TempDir(), Postgres: storetest.Postgres(t)})
	run, lease := storetest.Claimed(t, s, model.Run{Spider: "shop"})
	err := s.Fenced(t.Context(), lease, func(*store.Store) error {
		// These wait for the run's row until the server ends the idle transaction.
		must(t, storetest.ExpireLease(t.Context(), s, run.ID))
		_, err := s.Claim(t.Context(), run.ID, "other")
		must(t, err)
		return nil
	})
	if err == nil {
		t.Error("the frozen transaction was committed")
	}
}

func TestTheStoreWorksAgainAfterPostgresRestarts(t *testing.T) {
	t.Parallel()
	server := storetest.StartPostgres(t)
	s := storetest.OpenWith(t, store.Config{Folder: t.TempDir(), Postgres: server.Database(t)})
	_, lease := storetest.Claimed(t, s, model.Run{Spider: "shop"})
	server.Restart(t)
	if s.Renew(t.Context(), lease) != nil { // this one may meet the dropped connection
		must(t, s.Renew(t.Context(), lease))
	}
}
