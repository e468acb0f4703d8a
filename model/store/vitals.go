package store

import (
	"context"
	"errors"
	"time"

	"trawl.example/trawl/model"
)

// Vitals are the figures that monitoring reads.
type Vitals struct {
	Runs    map[model.Status]int64
	Workers int64
	Notices int64
	Spiders []SpiderVitals
}

// SpiderVitals describe a saved spider's newest run, tests aside, and its last success.
type SpiderVitals struct {
	Name                 string
	Pages, Items, Errors int64
	SucceededAt          *time.Time
}

// Vitals reads the figures for monitoring.
func (s *Store) Vitals(ctx context.Context) (Vitals, error) {
	v := Vitals{Runs: map[model.Status]int64{}}
	var errs []error
	for _, status := range []model.Status{model.Queued, model.Running, model.Paused, model.Succeeded, model.Partial, model.Failed, model.Cancelled} {
		var count int64
		errs = append(errs, s.read(ctx).Model(&model.Run{}).Where("status = ?", status).Count(&count).Error)
		v.Runs[status] = count
	}
	// Appending to status keeps the planner on the spider's index, and off that of all succeeded runs.
	const newest = "SELECT id FROM runs WHERE spider = spiders.name AND kind <> @test "
	errs = append(errs,
		s.read(ctx).Model(&model.Worker{}).Where("seen_at > ?", now().Add(-deadAfter)).Count(&v.Workers).Error,
		s.read(ctx).Model(&model.Notice{}).Where("due_at IS NOT NULL").Count(&v.Notices).Error,
		s.read(ctx).Raw(`SELECT name, latest.pages, latest.items, latest.errors, good.ended_at AS succeeded_at FROM spiders
			JOIN runs AS latest ON latest.id = (`+newest+` ORDER BY id DESC LIMIT 1)
			LEFT JOIN runs AS good ON good.id = (`+newest+` AND status || '' = @succeeded ORDER BY id DESC LIMIT 1)`,
			map[string]any{"test": model.KindTest, "succeeded": model.Succeeded}).Scan(&v.Spiders).Error)
	return v, errors.Join(errs...)
}

// Usage gives the size of the database, and of its largest contents as they are stored.
func (s *Store) Usage(ctx context.Context) ([]model.Usage, error) {
	size := "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
	if s.Postgres() {
		size = "SELECT pg_database_size(current_database())"
	}
	const chunks = "SELECT COALESCE(SUM(LENGTH(data)), 0) FROM chunks WHERE kind = "
	var usage []model.Usage
	for _, kind := range [][2]string{
		{"database", size},
		{"items", chunks + "'" + itemChunks + "'"},
		{"logs", "SELECT (" + chunks + "'" + visitChunks + "') + (SELECT COALESCE(SUM(LENGTH(message)), 0) FROM log_lines)"},
		{"cache", "SELECT COALESCE(SUM(LENGTH(data)), 0) FROM cached_pages"},
	} {
		row := model.Usage{Kind: kind[0]}
		if err := s.read(ctx).Raw(kind[1]).Scan(&row.Bytes).Error; err != nil {
			return nil, err
		}
		usage = append(usage, row)
	}
	return usage, nil
}
