// Package store holds every query. It serves SQLite and PostgreSQL alike.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"gorm.io/gorm"

	"trawl.example/trawl/model"
)

// Store is Trawl's database. Times are stored in UTC, because SQLite compares them as text.
type Store struct {
	writer *gorm.DB
	// reader is a pool on SQLite, so that no reader waits for the one writer.
	reader *gorm.DB
	pools  []*sql.DB
}

func (s *Store) read(ctx context.Context) *gorm.DB  { return s.reader.WithContext(ctx) }
func (s *Store) write(ctx context.Context) *gorm.DB { return s.writer.WithContext(ctx) }

// Postgres reports whether the database is PostgreSQL.
func (s *Store) Postgres() bool { return s.writer.Name() == "postgres" }

// Writer is the connection pool for writes, which the job queue shares.
func (s *Store) Writer() *sql.DB { return s.pools[0] }

// Close closes every connection. The writer goes last, so that it folds the log into the file.
func (s *Store) Close() error {
	var errs []error
	for i := len(s.pools) - 1; i >= 0; i-- {
		errs = append(errs, s.pools[i].Close())
	}
	return errors.Join(errs...)
}

// Transact commits all that work does through tx, or none of it. Inside work, use only tx:
// SQLite has one writer, and asking for it again waits forever.
func (s *Store) Transact(ctx context.Context, work func(tx *Store) error) error {
	if s.Tx() != nil {
		return work(s)
	}
	return s.write(ctx).Transaction(func(tx *gorm.DB) error {
		return work(&Store{writer: tx, reader: tx, pools: s.pools})
	})
}

// Tx is the transaction of a store given by Transact, and otherwise nil.
func (s *Store) Tx() *sql.Tx {
	tx, _ := s.writer.Statement.ConnPool.(*sql.Tx)
	return tx
}

func now() time.Time { return time.Now().UTC() }

// found words a missing row for the user, as in found(err, "run %d", id).
func found(err error, what string, args ...any) error {
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return model.Refuse(model.ErrNotFound, "there is no %s", fmt.Sprintf(what, args...))
	}
	return err
}

// Exclusively is Transact for work that reads and then writes: no two transactions
// of the same topic overlap. On SQLite none ever do.
func (s *Store) Exclusively(ctx context.Context, topic string, work func(tx *Store) error) error {
	return s.Transact(ctx, func(tx *Store) error {
		if tx.Postgres() {
			if err := tx.write(ctx).Exec("SELECT pg_advisory_xact_lock(hashtext(?))", "trawl:"+topic).Error; err != nil {
				return err
			}
		}
		return work(tx)
	})
}

// deleted is found for a statement that should have removed a row.
func deleted(result *gorm.DB, what string, args ...any) error {
	if result.Error == nil && result.RowsAffected == 0 {
		return found(gorm.ErrRecordNotFound, what, args...)
	}
	return result.Error
}

// Storable removes from scraped text what a PostgreSQL text column refuses.
func Storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}
