package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"gorm.io/gorm"

	"trawl.example/trawl/model"
)

// copyBytes bounds the rows that a copy holds in memory.
const copyBytes = 4 << 20

type copiedTable struct {
	Name string
	// Counted says that the table numbers its own rows.
	Counted bool
}

// Snapshot writes the database, as of one moment, into a new data folder. Runs carry on meanwhile.
func (s *Store) Snapshot(ctx context.Context, folder string) error {
	if s.Postgres() {
		snapshot, err := Open(ctx, Config{Folder: folder})
		if err != nil {
			return err
		}
		return errors.Join(Copy(ctx, s, snapshot), snapshot.Close())
	}
	return s.read(ctx).Connection(func(db *gorm.DB) error {
		// The connection only reads this database, but query_only forbids writing the other one too.
		defer db.WithContext(context.WithoutCancel(ctx)).Exec("PRAGMA query_only = on")
		return errors.Join(db.Exec("PRAGMA query_only = off").Error, db.Exec("VACUUM INTO ?", filepath.Join(folder, Filename)).Error)
	})
}

// CheckEmpty refuses a database that holds anyone's work.
func (s *Store) CheckEmpty(ctx context.Context) error {
	for _, table := range []string{"spiders", "runs", "users", "tokens", "stored_secrets"} {
		var rows int64
		if err := s.read(ctx).Table(table).Count(&rows).Error; err != nil {
			return err
		}
		if rows > 0 {
			return model.Refuse(model.ErrConflict, "the database already holds %s; use a new, empty one", strings.TrimPrefix(table, "stored_"))
		}
	}
	return nil
}

// Copy fills an empty database from another, whole or not at all. One is SQLite, and the other PostgreSQL.
// The job queue is left behind: it is rebuilt from the runs.
func Copy(ctx context.Context, from, to *Store) error {
	lite := from
	if from.Postgres() {
		lite = to
	}
	// In the order of their creation, tables come after those that they refer to.
	var tables []copiedTable
	err := lite.read(ctx).Raw(`SELECT name, sql LIKE '%AUTOINCREMENT%' AS counted FROM sqlite_master WHERE type = 'table'
		AND name NOT LIKE 'sqlite%' AND name NOT LIKE 'goose%' AND name NOT LIKE 'river%' AND name <> 'workers' ORDER BY rowid`).Scan(&tables).Error
	if err != nil {
		return err
	}
	return from.read(ctx).Transaction(func(db *gorm.DB) error {
		source := &Store{writer: db, reader: db}
		return to.Transact(ctx, func(tx *Store) error { return tx.copyTables(ctx, source, tables) })
	}, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
}

func (s *Store) copyTables(ctx context.Context, from *Store, tables []copiedTable) error {
	if err := s.CheckEmpty(ctx); err != nil {
		return err
	}
	if err := s.write(ctx).Exec("DELETE FROM settings").Error; err != nil {
		return err
	}
	for _, table := range tables {
		err := s.copyRows(ctx, from, table.Name)
		if err == nil && table.Counted {
			err = s.copyCounter(ctx, from, table.Name)
		}
		if err != nil {
			return fmt.Errorf("copy the table %s: %w", table.Name, err)
		}
	}
	return nil
}

func (s *Store) copyRows(ctx context.Context, from *Store, table string) error {
	rows, err := from.read(ctx).Raw("SELECT * FROM " + table).Rows()
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return err
	}
	head := fmt.Sprintf(`INSERT INTO %s ("%s") VALUES `, table, strings.Join(columns, `", "`))
	batch := rowBatch{}
	for rows.Next() {
		if err := batch.scan(rows, len(columns)); err != nil {
			return err
		}
		if batch.bytes > copyBytes {
			if err := s.execBulk(ctx, head, "", nil, len(columns), batch.values); err != nil {
				return err
			}
			batch = rowBatch{}
		}
	}
	return errors.Join(rows.Err(), s.execBulk(ctx, head, "", nil, len(columns), batch.values))
}

type rowBatch struct {
	values []any
	bytes  int
}

func (b *rowBatch) scan(rows *sql.Rows, width int) error {
	row, targets := make([]any, width), make([]any, width)
	for i := range row {
		targets[i] = &row[i]
	}
	err := rows.Scan(targets...)
	for i := range row {
		switch value := row[i].(type) {
		case time.Time:
			row[i] = value.UTC()
		case string:
			row[i] = Storable(value)
			b.bytes += len(value)
		case []byte:
			b.bytes += len(value)
		}
	}
	b.values, b.bytes = append(b.values, row...), b.bytes+32*width
	return err
}

// copyCounter carries over the last ID given out, so that a deleted run's number is never used again.
func (s *Store) copyCounter(ctx context.Context, from *Store, table string) error {
	read := "SELECT COALESCE(MAX(seq), 0) FROM sqlite_sequence WHERE name = @table"
	writes := []string{"SELECT setval(pg_get_serial_sequence(@table, 'id'), @last )"}
	if from.Postgres() {
		read = "SELECT COALESCE(pg_sequence_last_value(CAST(pg_get_serial_sequence(@table, 'id') AS regclass)), 0)"
		writes = []string{"DELETE FROM sqlite_sequence WHERE name = @table", "INSERT INTO sqlite_sequence VALUES (@table, @last )"}
	}
	var last int64
	if err := from.read(ctx).Raw(read, sql.Named("table", table)).Scan(&last).Error; err != nil || last == 0 {
		return err
	}
	for _, write := range writes {
		if err := s.write(ctx).Exec(write, map[string]any{"table": table, "last": last}).Error; err != nil {
			return err
		}
	}
	return nil
}
