package templates

import (
	"slices"

	"trawl.example/trawl/model"
)

// MaxColumns is the most fields that a table of items shows or offers.
const MaxColumns = 60

// Columns lists the rows' fields in the order in which they first appear.
func Columns(rows []model.Object) (columns []string) {
	for _, row := range rows {
		columns = WithColumns(columns, row.Names()...)
	}
	return columns
}

// WithColumns adds the names that are new, while there is room.
func WithColumns(columns []string, names ...string) []string {
	for _, name := range names {
		if len(columns) < MaxColumns && !slices.Contains(columns, name) {
			columns = append(columns, name)
		}
	}
	return columns
}
