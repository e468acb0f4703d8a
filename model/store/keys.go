package store

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"iter"
	"slices"

	"github.com/zeebo/xxh3"
)

// Lasting starts the name of each key space that outlives its run, for later runs to read.
// Every other name starts with a lower-case letter before z.
const Lasting = "zz:"

// Key is a 128-bit hash, wide enough that a collision is never expected.
type Key [16]byte

// KeyOf hashes text.
func KeyOf(text string) Key { return xxh3.HashString128(text).Bytes() }

// KeyValue is an entry of a key space. Value is nil in a plain set.
type KeyValue struct {
	Key   Key
	Value []byte
}

// KeyChanges are the entries that a space gained since the last checkpoint.
type KeyChanges struct {
	Space   string
	Entries []KeyValue
}

func (s *Store) saveKeys(ctx context.Context, runID int64, changes []KeyChanges) error {
	for _, change := range changes {
		// In key order, neighbouring rows share the pages that they touch.
		slices.SortFunc(change.Entries, func(a, b KeyValue) int { return bytes.Compare(a.Key[:], b.Key[:]) })
		values := make([]any, 0, 4*len(change.Entries))
		run, space := any(runID), any(change.Space)
		for i := range change.Entries {
			values = append(values, run, space, change.Entries[i].Key[:], change.Entries[i].Value)
		}
		if err := s.execBulk(ctx, "INSERT INTO run_keys (run_id, space, key, value) VALUES ", "", nil, 4, values); err != nil {
			return err
		}
	}
	return nil
}

// SaveKey commits one new entry at once, ahead of any checkpoint.
func (s *Store) SaveKey(ctx context.Context, lease Lease, space string, entry KeyValue) error {
	return s.Fenced(ctx, lease, func(tx *Store) error {
		return tx.saveKeys(ctx, lease.RunID, []KeyChanges{{space, []KeyValue{entry}}})
	})
}

// LookupKey finds a committed entry.
func (s *Store) LookupKey(ctx context.Context, runID int64, space string, key Key) (value []byte, found bool, err error) {
	// A context that can be cancelled costs the driver a goroutine for each row.
	err = s.reader.Statement.ConnPool.QueryRowContext(context.WithoutCancel(ctx),
		s.rebind("SELECT value FROM run_keys WHERE run_id = ? AND space = ? AND key = ?"), runID, space, key[:]).Scan(&value)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, false, nil
	}
	return value, err == nil, markOutage(err)
}

// Keys yields a space's committed entries in key order, after the given key.
func (s *Store) Keys(ctx context.Context, runID int64, space string, after Key) iter.Seq2[KeyValue, error] {
	return func(yield func(KeyValue, error) bool) {
		for {
			entries, err := s.keysAfter(ctx, runID, space, after)
			if err != nil {
				yield(KeyValue{}, err)
				return
			}
			if len(entries) == 0 {
				return
			}
			for _, entry := range entries {
				if after = entry.Key; !yield(entry, nil) {
					return
				}
			}
		}
	}
}

func (s *Store) keysAfter(ctx context.Context, runID int64, space string, after Key) ([]KeyValue, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	rows, err := s.read(context.WithoutCancel(ctx)).Raw(
		"SELECT key, value FROM run_keys WHERE run_id = ? AND space = ? AND key > ? ORDER BY key LIMIT 2000", runID, space, after[:]).Rows()
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var entries []KeyValue
	for rows.Next() {
		var key, value []byte
		if err := rows.Scan(&key, &value); err != nil {
			return nil, err
		}
		entries = append(entries, KeyValue{Key(key), value})
	}
	return entries, markOutage(rows.Err())
}
