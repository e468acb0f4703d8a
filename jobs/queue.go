package jobs

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"log/slog"
	"time"

	"github.com/gofrs/flock"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/riverqueue/river/rivertype"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

const (
	runsQueue = "runs"
	// Cancelled runs are wound up in a queue of their own, so that they wait for no crawl.
	cancelsQueue = "cancels"
	// claimTime is how long a job may be with a worker before its run should have been claimed.
	claimTime = 3 * time.Second
)

// runJob offers a run to the workers.
type runJob struct {
	Run    int64 `json:"run"`
	Cancel bool  `json:"cancel,omitempty"`
}

func (runJob) Kind() string { return "run" }

func (j runJob) InsertOpts() river.InsertOpts {
	if j.Cancel {
		return river.InsertOpts{Queue: cancelsQueue}
	}
	return river.InsertOpts{Queue: runsQueue}
}

func jobFor(run *model.Run) runJob { return runJob{run.ID, run.Control == model.ControlCancel} }

// queue is River, on the store's own connections.
type queue struct {
	client *river.Client[*sql.Tx]
	// listener is nil on SQLite.
	listener *pgxpool.Pool
}

func (s *Service) startQueue(ctx context.Context) (err error) {
	q := &queue{}
	defer func() {
		if err != nil {
			q.closeListener()
			s.queue, err = nil, fmt.Errorf("start the job queue: %w", err)
		}
	}()
	var driver riverdriver.Driver[*sql.Tx] = riversqlite.New(s.Store.Writer())
	if s.Store.Postgres() {
		if q.listener, err = pgxpool.New(ctx, s.settings.Database); err != nil {
			return err
		}
		driver = riverdatabasesql.NewWithPgxListener(s.Store.Writer(), q.listener)
	}
	config := s.queueConfig()
	if err := s.migrateQueue(ctx, driver, config.Logger); err != nil {
		return err
	}
	if q.client, err = river.NewClient(driver, config); err != nil {
		return err
	}
	s.queue = q
	return q.client.Start(ctx)
}

func (s *Service) queueConfig() *river.Config {
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[runJob]) error {
		s.work(ctx, job.Args.Run)
		return nil
	}))
	queues := map[string]river.QueueConfig{cancelsQueue: {MaxWorkers: 8}}
	if s.worker.MaxRuns > 0 {
		queues[runsQueue] = river.QueueConfig{MaxWorkers: s.worker.MaxRuns}
	}
	return &river.Config{
		ID: fmt.Sprintf("%.100s", s.worker.Name), Workers: workers, Queues: queues,
		Logger: slog.New(warningsOnly{s.log.Handler()}),
		// A run's lease, and not River, tells whether its worker lives.
		JobTimeout: -1, MaxAttempts: 1,
		FetchCooldown: river.FetchCooldownMin,
	}
}

// warningsOnly keeps River's routine lines out of the log.
type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}

// migrateQueue creates River's tables, one process at a time.
func (s *Service) migrateQueue(ctx context.Context, driver riverdriver.Driver[*sql.Tx], log *slog.Logger) error {
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: log})
	if err != nil {
		return err
	}
	migrate := func(*store.Store) error {
		_, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
		return err
	}
	if s.Store.Postgres() {
		return s.Store.Exclusively(ctx, "queue", migrate)
	}
	lock := flock.New(s.path(store.Filename + ".lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	return migrate(nil)
}

// wait returns once the context given to startQueue has ended, and every job with it.
func (q *queue) wait() {
	<-q.client.Stopped()
	q.closeListener()
}

func (q *queue) closeListener() {
	if q.listener != nil {
		q.listener.Close()
	}
}

// offer adds a run's job within tx. A process that has not been started leaves that to the sweep of one that has.
func (q *queue) offer(ctx context.Context, tx *store.Store, run *model.Run) error {
	if q == nil {
		return nil
	}
	_, err := q.client.InsertTx(ctx, tx.Tx(), jobFor(run), nil)
	return err
}

// offers sorts the unfinished jobs into those that will yet claim their run, and those
// taken long ago, or before this process started.
func (q *queue) offers(ctx context.Context, upSince time.Time) (open map[runJob]bool, taken map[runJob][]int64, err error) {
	open, taken = map[runJob]bool{}, map[runJob][]int64{}
	params := river.NewJobListParams().States(rivertype.JobStateAvailable, rivertype.JobStateRunning).First(10_000)
	for {
		page, err := q.client.JobList(ctx, params)
		if err != nil || len(page.Jobs) == 0 {
			return open, taken, err
		}
		for _, row := range page.Jobs {
			var job runJob
			if err := json.Unmarshal(row.EncodedArgs, &job); err != nil {
				return nil, nil, err
			}
			if row.State == rivertype.JobStateAvailable || time.Since(*row.AttemptedAt) < min(claimTime, time.Since(upSince)) {
				open[job] = true
			} else {
				taken[job] = append(taken[job], row.ID)
			}
		}
		params = params.After(page.LastCursor)
	}
}

// reoffer gives a run a new job. River would keep a dead worker's jobs for ever, unless they are cancelled.
func (q *queue) reoffer(ctx context.Context, s *store.Store, run *model.Run, lost []int64) error {
	return s.Transact(ctx, func(tx *store.Store) error {
		for _, id := range lost {
			if _, err := q.client.JobCancelTx(ctx, tx.Tx(), id); err != nil {
				return err
			}
		}
		return q.offer(ctx, tx, run)
	})
}
