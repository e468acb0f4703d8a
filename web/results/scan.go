// Package results reads what runs produced, for the pages and the API alike.
package results

import (
	"iter"
	"strings"
	"time"
)

// Patience is how long one step of a search reads before it answers with what it has found.
const Patience = 800 * time.Millisecond

// Found is one step of a search.
type Found[T any] struct {
	Rows []T
	// Next is the index at which the search goes on, when More says that it can.
	Next int64
	More bool
}

// scan reads entries, the first of which has the index from, until it has limit that match.
func scan[T any](entries iter.Seq2[T, error], from int64, limit int, match func(T) bool) (Found[T], error) {
	found, deadline := Found[T]{Next: from}, time.Now().Add(Patience)
	for entry, err := range entries {
		if err != nil {
			return found, err
		}
		if len(found.Rows) == limit || (found.Next-from)%1024 == 1023 && time.Now().After(deadline) {
			found.More = true
			break
		}
		if found.Next++; match(entry) {
			found.Rows = append(found.Rows, entry)
		}
	}
	return found, nil
}

func contains(text, lowerCase string) bool { return strings.Contains(strings.ToLower(text), lowerCase) }

// sought gives typed text in the form that a search compares.
func sought(typed string) string { return strings.ToLower(strings.TrimSpace(typed)) }
