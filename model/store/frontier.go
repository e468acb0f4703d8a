package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"trawl.example/trawl/model"
)

// frontierStep is how many rows a large change takes in one transaction, so that runs get their turn.
const frontierStep = 10_000

// slotsView shows slots as they count: the links that an ended run left leased are queued.
const slotsView = `(SELECT s.id, s.frontier, s.name, s.done, s.failed, s.run_id AS last_run, COALESCE(r.id, 0) AS run_id,
		CASE WHEN r.id IS NULL THEN s.queued + s.leased ELSE s.queued END AS queued,
		CASE WHEN r.id IS NULL THEN 0 ELSE s.leased END AS leased
	FROM frontier_slots s LEFT JOIN runs r ON r.id = s.run_id AND r.status IN ('queued', 'running', 'paused')
	WHERE s.frontier <> '') AS slots`

// Frontiers lists every frontier, by name. No count here or in Slots looks at a link.
func (s *Store) Frontiers(ctx context.Context) ([]model.FrontierSummary, error) {
	var frontiers []model.FrontierSummary
	err := s.read(ctx).Raw(`SELECT frontier AS name, COUNT(*) AS slots,
			CAST(SUM(queued) AS BIGINT) AS queued, CAST(SUM(leased) AS BIGINT) AS leased,
			CAST(SUM(done) AS BIGINT) AS done, CAST(SUM(failed) AS BIGINT) AS failed
		FROM ` + slotsView + ` GROUP BY frontier ORDER BY frontier`).Scan(&frontiers).Error
	return frontiers, err
}

// Slots lists a frontier's slots, with 9 before 10.
func (s *Store) Slots(ctx context.Context, frontier string) ([]model.Slot, error) {
	var slots []model.Slot
	err := s.read(ctx).Raw("SELECT * FROM "+slotsView+" WHERE frontier = ? ORDER BY LENGTH(name), name", frontier).Scan(&slots).Error
	return slots, err
}

// Slot finds one slot. A slot exists from its first link until it is cleared.
func (s *Store) Slot(ctx context.Context, frontier, name string) (model.Slot, error) {
	var slot model.Slot
	err := s.read(ctx).Raw("SELECT * FROM "+slotsView+" WHERE frontier = ? AND name = ?", frontier, name).Scan(&slot).Error
	if err == nil && slot.ID == 0 {
		err = model.Refuse(model.ErrNotFound, "the frontier %q has no slot %q", frontier, name)
	}
	return slot, err
}

// Links gives up to limit of a slot's links in one state, in the order of the queue,
// from after the given place. The zero place is the start.
func (s *Store) Links(ctx context.Context, frontier, slot string, state model.LinkState, after model.LinkPlace, limit int) ([]model.StoredLink, error) {
	found, err := s.Slot(ctx, frontier, slot)
	if err != nil {
		return nil, err
	}
	if found.RunID == 0 && after.Seq == 0 {
		if err := s.reclaim(ctx, found.ID); err != nil {
			return nil, err
		}
	}
	if after.Seq == 0 {
		return s.selectLinks(ctx, found.ID, state, limit, "")
	}
	return s.selectLinks(ctx, found.ID, state, limit, "AND (priority, seq) > (?, ?)", after.Priority, after.Seq)
}

// linksAtOnce bounds the memory of one read, when links carry much data.
const linksAtOnce = 8 << 20

// selectLinks may give fewer than limit though more follow.
func (s *Store) selectLinks(ctx context.Context, slotID int64, state model.LinkState, limit int, filter string, args ...any) ([]model.StoredLink, error) {
	// A context that can be cancelled costs the driver a goroutine for each row.
	rows, err := s.read(context.WithoutCancel(ctx)).Raw(`SELECT priority, seq, fingerprint, qdata, fdata, attempts, error FROM frontier_links
		WHERE slot_id = ? AND state = ? `+filter+` ORDER BY priority, seq LIMIT ?`, slices.Concat([]any{slotID, state}, args, []any{limit})...).Rows()
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var links []model.StoredLink
	for size := 0; size < linksAtOnce && rows.Next(); {
		l := model.StoredLink{SlotID: slotID}
		if err := rows.Scan(&l.Priority, &l.Seq, &l.Fingerprint, (*[]byte)(&l.QueueData), (*[]byte)(&l.FingerprintData), &l.Attempts, &l.Error); err != nil {
			return nil, err
		}
		links, size = append(links, l), size+len(l.Fingerprint)+len(l.QueueData)+len(l.FingerprintData)
	}
	return links, rows.Err()
}

// RetryLinks queues again the links that a slot has set aside, and counts them.
func (s *Store) RetryLinks(ctx context.Context, frontier, slot string) (total int64, err error) {
	found, err := s.Slot(ctx, frontier, slot)
	for moved := int64(frontierStep); err == nil && moved == frontierStep; total += moved {
		err = s.inSlot(ctx, found.ID, func(tx *Store, _ lockedSlot) (err error) {
			moved, err = tx.moveLinks(ctx, found.ID, model.LinkFailed, model.LinkQueued, ", attempts = 0",
				"AND (priority, seq) IN (SELECT priority, seq FROM frontier_links WHERE slot_id = ? AND state = ? LIMIT ?)",
				found.ID, model.LinkFailed, frontierStep)
			return err
		})
	}
	return total, err
}

// ClearSlot drops a slot's queue and fingerprints. Clearing one that does not exist is no error.
func (s *Store) ClearSlot(ctx context.Context, frontier, slot string) error {
	// The slot goes at once, and its rows in steps, with any that an interrupted clearing left.
	err := s.write(ctx).Exec("UPDATE frontier_slots SET frontier = '', name = CAST(id AS TEXT), run_id = 0 WHERE frontier = ? AND name = ?", frontier, slot).Error
	var cleared []int64
	if err == nil {
		err = s.read(ctx).Raw("SELECT id FROM frontier_slots WHERE frontier = ''").Scan(&cleared).Error
	}
	for _, id := range cleared {
		err = errors.Join(err, s.deleteSlot(ctx, id))
	}
	return err
}

func (s *Store) deleteSlot(ctx context.Context, id int64) error {
	for table, key := range map[string]string{"frontier_links": "state, priority, seq", "frontier_keys": "key", "frontier_copies": "key"} {
		if err := s.deleteInSteps(ctx, table, "slot_id, "+key, frontierStep, "slot_id = ?", id); err != nil {
			return err
		}
	}
	return s.write(ctx).Exec("DELETE FROM frontier_slots WHERE id = ?", id).Error
}

type lockedSlot struct {
	ID, LastSeq, RunID int64
}

// inSlot does work in a transaction that holds the slot's row, unless the slot has been cleared.
// A transaction that takes several slots must take them in the order of their IDs.
func (s *Store) inSlot(ctx context.Context, id int64, work func(tx *Store, slot lockedSlot) error) error {
	return s.Transact(ctx, func(tx *Store) error {
		var slot lockedSlot
		err := tx.write(ctx).Raw("UPDATE frontier_slots SET last_seq = last_seq WHERE id = ? AND frontier <> '' RETURNING id, last_seq, run_id", id).Scan(&slot).Error
		if err != nil || slot.ID == 0 {
			return err
		}
		return work(tx, slot)
	})
}

// moveLinks changes the state of links in a locked slot, and its counts with them.
// The args fill the placeholders of set, and then of filter.
func (s *Store) moveLinks(ctx context.Context, slotID int64, from, to model.LinkState, set, filter string, args ...any) (int64, error) {
	if to == model.LinkDone {
		set += ", qdata = NULL, error = ''"
	}
	result := s.write(ctx).Exec(fmt.Sprintf("UPDATE frontier_links SET state = '%s'%s WHERE slot_id = %d AND state = '%s' %s", to, set, slotID, from, filter), args...)
	moved := result.RowsAffected
	if result.Error != nil || moved == 0 {
		return 0, result.Error
	}
	return moved, s.write(ctx).Exec(fmt.Sprintf("UPDATE frontier_slots SET %[1]s = %[1]s - ?, %[2]s = %[2]s + ? WHERE id = ?", from, to), moved, moved, slotID).Error
}
