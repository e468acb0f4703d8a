package store_test

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/pressly/goose/v3"

	"trawl.example/trawl/migrations"
	"trawl.example/trawl/model/store"
	"trawl.example/trawl/model/store/storetest"
)

// atFormat makes the tables of an earlier format.
func atFormat(t *testing.T, config store.Config, format int64) *sql.DB {
	driver, name, dialect, files := "sqlite3", filepath.Join(config.Folder, store.Filename), goose.DialectSQLite3, migrations.SQLite()
	if config.Postgres != "" {
		translated, err := migrations.Postgres()
		must(t, err)
		driver, name, dialect, files = "pgx", config.Postgres, goose.DialectPostgres, translated
	}
	db, err := sql.Open(driver, name)
	must(t, err)
	provider, err := goose.NewProvider(dialect, db, files)
	must(t, err)
	_, err = provider.UpTo(t.Context(), format)
	must(t, err)
	return db
}

// The stored data folders of web/endtoend take a whole paused run through this, on SQLite.
func TestTheKeysOfFormat8ServeAResumeAndADiff(t *testing.T) {
	for _, database := range []string{"sqlite", "postgres"} {
		t.Run(database, func(t *testing.T) {
			config := store.Config{Folder: t.TempDir()}
			if database == "postgres" {
				config.Postgres = storetest.Postgres(t)
			}
			const halfDone, baseline, snapshot, count = 1, 7, store.SnapshotSpace + "a", 120
			old := atFormat(t, config, 8)
			for i := range count {
				key := store.KeyOf(fmt.Sprint(i))
				_, err := old.Exec("INSERT INTO run_keys VALUES ($1, 'seen', $2, NULL), ($3, $4, $2, $5)", halfDone, key[:], baseline, snapshot, []byte(fmt.Sprint("\x00\xff", i)))
				must(t, err)
			}
			must(t, old.Close())

			s := storetest.OpenWith(t, config)
			_, lease, keys := working(t, s)
			seen, err := keys.Set(t.Context(), "seen")
			must(t, err)
			values := keys.Map(baseline, snapshot)
			for i := range count + 2 {
				key := store.KeyOf(fmt.Sprint(i))
				if fresh, err := seen.Add(key, nil); fresh != (i >= count) || err != nil {
					t.Fatalf("key %d: fresh %v, %v", i, fresh, err)
				}
				if value, found, err := values.Get(t.Context(), key); found != (i < count) || found && string(value) != fmt.Sprint("\x00\xff", i) || err != nil {
					t.Fatalf("key %d: found %v with %q, %v", i, found, value, err)
				}
			}
			must(t, s.Commit(t.Context(), lease, &store.Checkpoint{Keys: keys.Take()}))
			wantValues(t, s, halfDone, "seen", make([]string, count+2)...)
		})
	}
}
