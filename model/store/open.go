package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
	"gorm.io/driver/postgres"
	"gorm.io/driver/sqlite"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"trawl.example/trawl/migrations"
	"trawl.example/trawl/model"
)

// Filename is the SQLite database's name in the data folder.
const Filename = "trawl.db"

// Config says which database to open.
type Config struct {
	// Folder is the data folder. It is created if need be.
	Folder string
	// Postgres is a URL to use in place of SQLite.
	Postgres string
}

// Open connects, and brings the schema up to date.
func Open(ctx context.Context, config Config) (*Store, error) {
	if err := os.MkdirAll(config.Folder, 0o700); err != nil {
		return nil, fmt.Errorf("create the data folder: %w", err)
	}
	s := &Store{}
	open, name := s.openSQLite, filepath.Join(config.Folder, Filename)
	if config.Postgres != "" {
		open, name = s.openPostgres, config.Postgres
	}
	if err := open(ctx, name); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", model.WithoutPassword(name), err), s.Close())
	}
	return s, nil
}

func (s *Store) openSQLite(ctx context.Context, path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	// Two processes may start on one new folder, and only one may create the tables.
	migrating := flock.New(path + ".lock")
	if err := migrating.Lock(); err != nil {
		return err
	}
	defer func() { _ = migrating.Unlock() }()

	// Only its owner may read the database. SQLite gives its side files the same mode.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err == nil {
		if err := file.Close(); err != nil {
			return err
		}
	}

	dsn := "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() + "?_busy_timeout=30000&_foreign_keys=on&_stmt_cache_size=64"
	// Every commit is synced: a batch is published only once its row would survive a power cut.
	s.writer, err = s.connect(sqlite.Open(dsn+"&_journal_mode=WAL&_synchronous=FULL&_txlock=immediate&_cache_size=-16000"), 1)
	if err != nil {
		return err
	}
	if err := s.migrate(ctx, goose.DialectSQLite3, migrations.SQLite()); err != nil {
		return err
	}
	s.reader, err = s.connect(sqlite.Open(dsn+"&_query_only=on"), 8)
	return err
}

func (s *Store) openPostgres(ctx context.Context, uri string) error {
	config, err := pgx.ParseConfig(uri)
	if err != nil {
		return err
	}
	pool := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(prepareSession))
	if s.writer, err = s.connect(postgresDialect{postgres.Dialector{Config: &postgres.Config{Conn: pool}}}, 16); err != nil {
		return err
	}
	s.reader = s.writer
	files, err := migrations.Postgres()
	if err != nil {
		return err
	}
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 300))
	if err != nil {
		return err
	}
	return s.migrate(ctx, goose.DialectPostgres, files, goose.WithSessionLocker(locker))
}

// idleTransaction is shorter than a lease, so that workers who wait for a frozen one keep theirs.
const idleTransaction = LeaseTime - 2*time.Second

// prepareSession makes times come back in UTC, and has the server end a transaction whose
// worker has frozen: it would hold its run's row, and no other worker could take the run over.
func prepareSession(ctx context.Context, conn *pgx.Conn) error {
	conn.TypeMap().RegisterType(&pgtype.Type{Name: "timestamptz", OID: pgtype.TimestamptzOID, Codec: &pgtype.TimestamptzCodec{ScanLocation: time.UTC}})
	_, err := conn.Exec(ctx, fmt.Sprintf("SET idle_in_transaction_session_timeout = %d", idleTransaction.Milliseconds()))
	return err
}

func (s *Store) connect(dialector gorm.Dialector, connections int) (*gorm.DB, error) {
	db, err := gorm.Open(dialector, &gorm.Config{Logger: logger.Discard, NowFunc: now, TranslateError: true})
	if err != nil {
		return nil, err
	}
	var pool *sql.DB
	if pool, err = db.DB(); err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(connections)
	pool.SetMaxIdleConns(connections)
	s.pools = append(s.pools, pool)
	return db, nil
}

func (s *Store) migrate(ctx context.Context, dialect goose.Dialect, files fs.FS, options ...goose.ProviderOption) error {
	provider, err := goose.NewProvider(dialect, s.Writer(), files, options...)
	if err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if stored > known {
		return fmt.Errorf("a newer Trawl wrote this database (format %d, and this one reads up to %d); upgrade Trawl, or restore a backup", stored, known)
	}
	_, err = provider.Up(ctx)
	return err
}
