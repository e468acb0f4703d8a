package store

import (
	"context"
	"fmt"

	"trawl.example/trawl/model"
)

// batchIDFormat holds the slot's ID, so that an old ID means nothing to a slot that was cleared.
const batchIDFormat = "%x.%x.%x"

// BatchID names the batch that a link is in.
func BatchID(link *model.StoredLink) string {
	return fmt.Sprintf(batchIDFormat, link.SlotID, link.Seq/batchLinks, link.Priority)
}

// FinishBatches marks the queued links of a slot's batches as done. It passes over unknown IDs.
func (s *Store) FinishBatches(ctx context.Context, slotID int64, ids []string) error {
	return s.inSlot(ctx, slotID, func(tx *Store, _ lockedSlot) error {
		for _, id := range ids {
			var slot, batch, priority int64
			if _, err := fmt.Sscanf(id, batchIDFormat, &slot, &batch, &priority); err != nil || slot != slotID {
				continue
			}
			if _, err := tx.moveLinks(ctx, slotID, model.LinkQueued, model.LinkDone, "", "AND priority = ? AND seq >= ? AND seq < ?",
				priority, batch*batchLinks, (batch+1)*batchLinks); err != nil {
				return err
			}
		}
		return nil
	})
}

// RemoteBatch is a batch that a remote frontier gave.
type RemoteBatch struct {
	ID    string
	Links []*model.Link
}

// CopyBatches queues the links of the batches that were not copied before, and counts them.
func (s *Store) CopyBatches(ctx context.Context, frontier, slot string, batches []RemoteBatch) (copied int, err error) {
	err = s.Transact(ctx, func(tx *Store) error {
		id, err := tx.ensureSlot(ctx, frontier, slot)
		for i := 0; i < len(batches) && err == nil; i++ {
			err = tx.inSlot(ctx, id, func(tx *Store, slot lockedSlot) error {
				count, err := tx.copyBatch(ctx, slot, batches[i])
				copied += count
				return err
			})
		}
		return err
	})
	return copied, err
}

func (s *Store) copyBatch(ctx context.Context, slot lockedSlot, batch RemoteBatch) (int, error) {
	key := KeyOf(batch.ID)
	// A batch that is still given out needs to be acknowledged again.
	known := s.write(ctx).Exec("UPDATE frontier_copies SET acknowledged = FALSE WHERE slot_id = ? AND key = ?", slot.ID, key[:])
	if known.Error != nil || known.RowsAffected > 0 {
		return 0, known.Error
	}
	first := nextBatch(slot.LastSeq)
	err := s.execBulk(ctx, "INSERT INTO frontier_copies (slot_id, key, remote_id, first_seq, last_seq, acknowledged) VALUES ", "", nil, 6,
		[]any{slot.ID, key[:], []byte(batch.ID), first, first + int64(len(batch.Links)) - 1, false})
	if err != nil {
		return 0, err
	}
	return len(batch.Links), s.appendLinks(ctx, slot, batch.Links)
}

// CopiedBatch is a batch that its remote frontier has not yet been told to delete.
type CopiedBatch struct {
	SlotID   int64
	Slot     string
	RemoteID string
	Links    int
	// Settled says that each of its links is done or set aside.
	Settled bool
}

// CopiedBatches lists the copies in a frontier that are not acknowledged.
func (s *Store) CopiedBatches(ctx context.Context, frontier string) ([]CopiedBatch, error) {
	var batches []CopiedBatch
	err := s.read(ctx).Raw(`SELECT c.slot_id, s.name AS slot, c.remote_id, c.last_seq - c.first_seq + 1 AS links,
			NOT EXISTS (SELECT 1 FROM frontier_links l WHERE l.slot_id = c.slot_id AND l.state IN ('queued', 'leased')
				AND l.priority = 0 AND l.seq BETWEEN c.first_seq AND c.last_seq) AS settled
		FROM frontier_copies c JOIN frontier_slots s ON s.id = c.slot_id WHERE s.frontier = ? AND NOT acknowledged`, frontier).Scan(&batches).Error
	return batches, err
}

// AcknowledgeCopies records that the remote frontier has deleted the batches. Their rows stay,
// so that a run that read one just before does not copy it again.
func (s *Store) AcknowledgeCopies(ctx context.Context, slotID int64, remoteIDs []string) error {
	keys := make([]any, len(remoteIDs))
	for i, id := range remoteIDs {
		key := KeyOf(id)
		keys[i] = key[:]
	}
	return s.inSlot(ctx, slotID, func(tx *Store, _ lockedSlot) error {
		return tx.execBulk(ctx, "UPDATE frontier_copies SET acknowledged = TRUE WHERE slot_id = ? AND key IN (", ")", []any{slotID}, 1, keys)
	})
}
