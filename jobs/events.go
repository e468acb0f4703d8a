package jobs

import (
	"context"
	"slices"

	"trawl.example/trawl/jobs/notify"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition"
	"trawl.example/trawl/model/store"
)

// rulesOf gives a run's notify list. Parsing does its best, so a run that failed on its definition has one too.
func rulesOf(run *model.Run) []model.Notification {
	if run.Kind == model.KindTest {
		return nil
	}
	def, _ := definition.Parse([]byte(run.Definition))
	return def.Notify
}

func (s *Service) noticesOf(rules []model.Notification, event model.Notice) (notices []model.Notice) {
	for i, rule := range rules {
		if notify.Wants(rule, event.Event) {
			event.Rule, event.DueAt = i, new(s.now())
			notices = append(notices, event)
		}
	}
	return notices
}

// noteEnding saves the notices of a run that has ended.
func (s *Service) noteEnding(ctx context.Context, tx *store.Store, run *model.Run) error {
	rules := rulesOf(run)
	if err := s.noteBatches(ctx, tx, run.ID, rules); err != nil {
		return err
	}
	// The events of an ending are named as the statuses are.
	notices := s.noticesOf(rules, model.Notice{RunID: run.ID, Event: string(run.Status)})
	if (run.Status == model.Succeeded || run.Status == model.Partial) && run.Report.Changes.Any() {
		notices = append(notices, s.noticesOf(rules, model.Notice{RunID: run.ID, Event: notify.Changed})...)
	}
	return tx.AddNotices(ctx, notices)
}

func wantBatches(rules []model.Notification) bool {
	return slices.ContainsFunc(rules, func(rule model.Notification) bool { return notify.Wants(rule, notify.Batch) })
}

// noteBatches saves notices for the delivered batches that have none.
func (s *Service) noteBatches(ctx context.Context, db *store.Store, runID int64, rules []model.Notification) error {
	if !wantBatches(rules) {
		return nil
	}
	batches, err := db.UnannouncedBatches(ctx, runID)
	if err != nil {
		return err
	}
	var notices []model.Notice
	for _, id := range batches {
		notices = append(notices, s.noticesOf(rules, model.Notice{RunID: runID, BatchID: id, Event: notify.Batch})...)
	}
	return db.AddNotices(ctx, notices)
}

// watchBatches announces a run's batches while it goes on. Any that it misses are noted when the run ends.
func (s *Service) watchBatches(ctx context.Context, runID int64) {
	model.Sleep(ctx, tick)
	run, err := s.Store.RunWithoutBatches(ctx, runID)
	if err != nil {
		return
	}
	if rules := rulesOf(run); wantBatches(rules) {
		s.loop(ctx, "note delivered batches", 2*tick, func(ctx context.Context) error { return s.noteBatches(ctx, s.Store, runID, rules) })
	}
}
