package store

import (
	"context"
	"fmt"
	"slices"

	"trawl.example/trawl/model"
)

// Reader is a run that reads a frontier.
type Reader struct {
	Lease    Lease
	Frontier string
	// Slot is the one slot that it may read. Empty is any.
	Slot string
}

// readable selects the slots that hold links, and that are the reader's or free.
const readable = " FROM " + slotsView + ` WHERE frontier = @frontier AND @slot IN ('', name) AND run_id IN (0, @run) AND queued > 0`

func (r Reader) args() map[string]any {
	return map[string]any{"frontier": r.Frontier, "slot": r.Slot, "run": r.Lease.RunID}
}

// LeaseLinks gives the reader up to limit links of one slot: one that it holds, or else the free one
// that has waited longest, which it then holds until it ends. A run never reads a link twice.
// It has read so many links before these; see UnreadLinks.
func (s *Store) LeaseLinks(ctx context.Context, r Reader, readBefore int64, limit int) ([]model.StoredLink, error) {
	var candidates []int64
	if err := s.read(ctx).Raw("SELECT id"+readable+" ORDER BY run_id DESC, last_run, id", r.args()).Scan(&candidates).Error; err != nil {
		return nil, err
	}
	for _, id := range candidates {
		var links []model.StoredLink
		err := s.Fenced(ctx, r.Lease, func(tx *Store) error {
			return tx.inSlot(ctx, id, func(tx *Store, slot lockedSlot) (err error) {
				links, err = tx.leaseFrom(ctx, slot, r.Lease.RunID, readBefore, limit)
				return err
			})
		})
		if err != nil || len(links) > 0 {
			return links, err
		}
	}
	return nil, nil
}

func (s *Store) leaseFrom(ctx context.Context, slot lockedSlot, runID, readBefore int64, limit int) ([]model.StoredLink, error) {
	if slot.RunID != runID {
		if free, err := s.freeSlot(ctx, slot.ID); !free {
			return nil, err
		}
	}
	links, err := s.selectLinks(ctx, slot.ID, model.LinkQueued, limit, "AND run_id <> ?", runID)
	if len(links) == 0 || err != nil {
		return nil, err
	}
	// One range for each priority: to compare (priority, seq) as a pair, PostgreSQL reads the whole queue.
	for first, last := 0, 0; last < len(links); last++ {
		if last+1 < len(links) && links[last+1].Priority == links[first].Priority {
			continue
		}
		if _, err := s.moveLinks(ctx, slot.ID, model.LinkQueued, model.LinkLeased, ", run_id = ?, read_after = ?",
			"AND priority = ? AND seq BETWEEN ? AND ? AND run_id <> ?", runID, readBefore, links[first].Priority, links[first].Seq, links[last].Seq, runID); err != nil {
			return nil, err
		}
		first = last + 1
	}
	return links, s.write(ctx).Exec("UPDATE frontier_slots SET run_id = ? WHERE id = ?", runID, slot.ID).Error
}

// freeSlot reports whether no run holds a locked slot, and if so queues what the last one left.
func (s *Store) freeSlot(ctx context.Context, id int64) (bool, error) {
	var holder int64
	if err := s.read(ctx).Raw("SELECT run_id FROM "+slotsView+" WHERE id = ?", id).Scan(&holder).Error; err != nil || holder != 0 {
		return false, err
	}
	_, err := s.moveLinks(ctx, id, model.LinkLeased, model.LinkQueued, "", "")
	return err == nil, err
}

// reclaim queues the links that a run left leased when it ended. It writes only if there are any.
func (s *Store) reclaim(ctx context.Context, slotID int64) error {
	var leased int64
	if err := s.read(ctx).Raw("SELECT leased FROM frontier_slots WHERE id = ?", slotID).Scan(&leased).Error; err != nil || leased == 0 {
		return err
	}
	return s.inSlot(ctx, slotID, func(tx *Store, _ lockedSlot) error {
		_, err := tx.freeSlot(ctx, slotID)
		return err
	})
}

// UnreadLinks queues again what a run read after its first so many links, which is
// what its last checkpoint does not know of.
func (s *Store) UnreadLinks(ctx context.Context, lease Lease, known int64) error {
	return s.Fenced(ctx, lease, func(tx *Store) error {
		return tx.unread(ctx, lease.RunID, known)
	})
}

func (s *Store) unread(ctx context.Context, runID, known int64) error {
	var held []int64
	err := s.read(ctx).Raw("SELECT id FROM frontier_slots WHERE run_id = ? ORDER BY id", runID).Scan(&held).Error
	for i := 0; i < len(held) && err == nil; i++ {
		err = s.inSlot(ctx, held[i], func(tx *Store, slot lockedSlot) error {
			_, err := tx.moveLinks(ctx, slot.ID, model.LinkLeased, model.LinkQueued, ", run_id = 0", "AND read_after >= ?", known)
			return err
		})
	}
	return err
}

// LeaveFrontier gives back the reader's links that are not done, and reports whether another run
// like it would find any. Call it in the transaction that ends the run, which frees its slots.
func (s *Store) LeaveFrontier(ctx context.Context, r Reader) (linksRemain bool, err error) {
	// This locks its slots, so a link added to one is seen either here or by the run that adds it.
	err = s.unread(ctx, r.Lease.RunID, 0)
	var slots int64
	if err == nil {
		err = s.read(ctx).Raw("SELECT COUNT(*)"+readable, r.args()).Scan(&slots).Error
	}
	return slots > 0, err
}

// LinkOutcome is what became of a leased link.
type LinkOutcome struct {
	SlotID int64
	model.LinkPlace
	// State is done, failed, or queued for another run to try.
	State model.LinkState
	Error string
}

func (s *Store) settleLinks(ctx context.Context, slotID int64, outcomes []LinkOutcome) error {
	done := map[int64][]int64{}
	for _, o := range outcomes {
		if o.State == model.LinkDone {
			done[o.Priority] = append(done[o.Priority], o.Seq)
		} else if _, err := s.moveLinks(ctx, slotID, model.LinkLeased, o.State, ", attempts = attempts + 1, error = ?",
			"AND priority = ? AND seq = ?", Storable(fmt.Sprintf("%.500s", o.Error)), o.Priority, o.Seq); err != nil {
			return err
		}
	}
	for priority, seqs := range done {
		for chunk := range slices.Chunk(seqs, 1000) {
			if _, err := s.moveLinks(ctx, slotID, model.LinkLeased, model.LinkDone, "", "AND priority = ? AND seq IN ?", priority, chunk); err != nil {
				return err
			}
		}
	}
	return nil
}
