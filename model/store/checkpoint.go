package store

import (
	"context"
	"encoding/json"
	"fmt"

	"gorm.io/gorm/clause"

	"trawl.example/trawl/model"
)

// Checkpoint is all that some pages changed. It is committed whole or not at all,
// so a page's items, links and done mark always agree.
type Checkpoint struct {
	Queued []Pending
	Done   []Place
	Failed []FailedRequest
	Items  ItemBuffer
	// Visits continue the run's request list from the index FirstVisit.
	Visits     []model.Visit
	FirstVisit int64
	Keys       []KeyBlock
	Log        []model.LogLine
	// States replaces the saved state of each part that it names.
	States map[string][]byte
	// Counters include this checkpoint's pages and items.
	Counters model.Counters
	Report   model.Report
	Second   int64
	// Also holds further writes that must agree with these, such as a frontier's.
	Also []func(tx *Store) error
}

type runState struct {
	RunID int64  `gorm:"primaryKey"`
	Part  string `gorm:"primaryKey"`
	State []byte
}

// Commit saves a checkpoint and renews the lease. It can be tried only once.
func (s *Store) Commit(ctx context.Context, lease Lease, c *Checkpoint) error {
	// Encoding comes first, so that the one writer is held no longer than need be.
	chunks, err := c.chunks(lease.RunID)
	if err != nil {
		return err
	}
	defer func() {
		for _, chunk := range chunks {
			recycle(chunk.Data)
		}
	}()
	steps := append([]func(tx *Store) error{
		func(tx *Store) error { return tx.insertPending(ctx, lease.RunID, c.Queued) },
		func(tx *Store) error { return tx.deletePending(ctx, lease.RunID, c.Done) },
		func(tx *Store) error { return tx.saveKeys(ctx, lease.RunID, c.Keys) },
		func(tx *Store) error { return createAll(ctx, tx, chunks) },
		func(tx *Store) error { return tx.saveNotes(ctx, lease.RunID, c) },
		func(tx *Store) error { return tx.saveProgress(ctx, lease.RunID, c) },
	}, c.Also...)
	return s.Fenced(ctx, lease, func(tx *Store) error {
		for _, step := range steps {
			if err := step(tx); err != nil {
				return fmt.Errorf("save a checkpoint: %w", err)
			}
		}
		return nil
	})
}

func (c *Checkpoint) chunks(runID int64) ([]chunk, error) {
	chunks := c.Items.chunks(runID, c.Counters.Items)
	if len(c.Visits) == 0 {
		return chunks, nil
	}
	visits, err := json.Marshal(c.Visits)
	return append(chunks, newChunk(runID, visitChunks, c.FirstVisit, len(c.Visits), visits)), err
}

func (s *Store) saveNotes(ctx context.Context, runID int64, c *Checkpoint) error {
	for i := range c.Failed {
		c.Failed[i].RunID = runID
	}
	if err := createAll(ctx, s, c.Failed); err != nil {
		return err
	}
	return s.AppendLog(ctx, runID, c.Log)
}

var progressColumns = []string{
	"pages", "items", "errors", "extracted", "pending", "stored", "gone", "barred",
	"duplicates", "offsite", "retries", "bytes", "report",
}

func (s *Store) saveProgress(ctx context.Context, runID int64, c *Checkpoint) error {
	for part, state := range c.States {
		if err := s.write(ctx).Clauses(clause.OnConflict{UpdateAll: true}).Create(&runState{runID, part, state}).Error; err != nil {
			return err
		}
	}
	err := s.write(ctx).Clauses(clause.OnConflict{
		Columns:   []clause.Column{{Name: "run_id"}, {Name: "second"}},
		DoUpdates: clause.AssignmentColumns([]string{"pages", "items", "errors"}),
	}).Create(&model.Sample{RunID: runID, Second: c.Second, Pages: c.Counters.Pages, Items: c.Counters.Items, Errors: c.Counters.Errors}).Error
	if err != nil {
		return err
	}
	columns := progressColumns
	if len(c.Visits) > 0 || c.Items.Len() > 0 {
		columns = append([]string{"crashes"}, columns...)
	}
	return s.write(ctx).Model(&model.Run{ID: runID}).Select(columns).Updates(&model.Run{Counters: c.Counters, Report: c.Report}).Error
}

// States gives what each part of a run saved at its last checkpoint.
func (s *Store) States(ctx context.Context, runID int64) (map[string][]byte, error) {
	var rows []runState
	err := s.read(ctx).Where("run_id = ?", runID).Find(&rows).Error
	states := map[string][]byte{}
	for _, row := range rows {
		states[row.Part] = row.State
	}
	return states, err
}

// dropWorkingState removes what only a resume would need, but for its keys, which may be too many for one transaction.
func (s *Store) dropWorkingState(ctx context.Context, runID int64) error {
	for _, query := range []string{
		"DELETE FROM pending_requests WHERE run_id = ?",
		"DELETE FROM run_states WHERE run_id = ?",
	} {
		if err := s.write(ctx).Exec(query, runID).Error; err != nil {
			return err
		}
	}
	return nil
}
