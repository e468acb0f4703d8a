package store

import (
	"context"
	"fmt"
	"strconv"
	"strings"
)

// bulkRows is how many rows go into one statement: enough to spread its cost, and the
// same each time, so that the driver's statement cache serves it.
const bulkRows = 128

// execBulk runs head + "(?,?),(?,?),…" + tail over rows of width values each, in
// as many statements as it takes. It bypasses GORM, whose reflection costs more than the rows.
// The lead values fill the placeholders of head.
func (s *Store) execBulk(ctx context.Context, head, tail string, lead []any, width int, values []any) error {
	row := "?"
	if width > 1 {
		row = "(?" + strings.Repeat(",?", width-1) + ")"
	}
	var query string
	args := append(make([]any, 0, len(lead)+min(len(values), bulkRows*width)), lead...)
	for len(values) > 0 {
		rows := min(len(values)/width, bulkRows)
		if query == "" || rows < bulkRows {
			query = s.rebind(head + row + strings.Repeat(","+row, rows-1) + tail)
		}
		if _, err := s.writer.Statement.ConnPool.ExecContext(ctx, query, append(args, values[:rows*width]...)...); err != nil {
			return markOutage(err)
		}
		values = values[rows*width:]
	}
	return nil
}

// rebind numbers a query's placeholders for PostgreSQL.
func (s *Store) rebind(query string) string {
	if !s.Postgres() {
		return query
	}
	var out strings.Builder
	for i, part := range strings.Split(query, "?") {
		if i > 0 {
			out.WriteString("$" + strconv.Itoa(i))
		}
		out.WriteString(part)
	}
	return out.String()
}

func createAll[Row any](ctx context.Context, s *Store, rows []Row) error {
	if len(rows) == 0 {
		return nil
	}
	return s.write(ctx).CreateInBatches(rows, bulkRows).Error
}

// deleteInSteps deletes rows so many at a time, which leaves the writer free in between. The key is the table's primary key.
func (s *Store) deleteInSteps(ctx context.Context, table, key string, step int, where string, args ...any) error {
	for {
		if more, err := s.deleteStep(ctx, table, key, step, where, args...); !more {
			return err
		}
	}
}

// deleteStep is one of those steps, and reports whether another is due.
func (s *Store) deleteStep(ctx context.Context, table, key string, step int, where string, args ...any) (more bool, err error) {
	query := fmt.Sprintf("DELETE FROM %[1]s WHERE (%[2]s) IN (SELECT %[2]s FROM %[1]s WHERE %[3]s LIMIT %[4]d)", table, key, where, step)
	result := s.write(ctx).Exec(query, args...)
	return result.Error == nil && result.RowsAffected == int64(step), result.Error
}
