package store

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"strings"

	"trawl.example/trawl/model"
)

// batchLinks is the most links in a batch of the Hub Crawl Frontier protocol. Each batch has
// a block of that many sequence numbers to itself, so a link's number tells its batch.
const batchLinks = 100

// FrontierChanges is what one checkpoint does to a frontier.
type FrontierChanges struct {
	// Added holds links for each slot, by name.
	Added    map[string][]model.Link
	Outcomes []LinkOutcome
}

// AddLinks queues the links whose fingerprints are new to the slot, and counts them.
func (s *Store) AddLinks(ctx context.Context, frontier, slot string, links []model.Link) (int64, error) {
	for i := range links {
		if err := links[i].Check(); err != nil {
			return 0, err
		}
	}
	return s.ChangeFrontier(ctx, frontier, FrontierChanges{Added: map[string][]model.Link{slot: links}})
}

// ChangeFrontier makes all of the changes or none, and counts the links that were new.
func (s *Store) ChangeFrontier(ctx context.Context, frontier string, changes FrontierChanges) (added int64, err error) {
	err = s.Transact(ctx, func(tx *Store) error {
		bySlot, err := tx.groupChanges(ctx, frontier, changes)
		for _, id := range slices.Sorted(maps.Keys(bySlot)) {
			if err != nil {
				break
			}
			err = tx.inSlot(ctx, id, func(tx *Store, slot lockedSlot) error {
				fresh, err := tx.addFingerprints(ctx, id, bySlot[id].added)
				if added += int64(len(fresh)); err != nil {
					return err
				}
				if err := tx.appendLinks(ctx, slot, fresh); err != nil {
					return err
				}
				return tx.settleLinks(ctx, id, bySlot[id].outcomes)
			})
		}
		return err
	})
	return added, err
}

type slotChanges struct {
	added    []model.Link
	outcomes []LinkOutcome
}

func (s *Store) groupChanges(ctx context.Context, frontier string, changes FrontierChanges) (map[int64]slotChanges, error) {
	bySlot := map[int64]slotChanges{}
	// Two transactions that create the same slots in the same order cannot deadlock.
	for _, name := range slices.Sorted(maps.Keys(changes.Added)) {
		id, err := s.ensureSlot(ctx, frontier, name)
		if err != nil {
			return nil, err
		}
		bySlot[id] = slotChanges{added: changes.Added[name]}
	}
	for _, outcome := range changes.Outcomes {
		slot := bySlot[outcome.SlotID]
		slot.outcomes = append(slot.outcomes, outcome)
		bySlot[outcome.SlotID] = slot
	}
	return bySlot, nil
}

func (s *Store) ensureSlot(ctx context.Context, frontier, name string) (id int64, err error) {
	if err := cmp.Or(model.CheckFrontierName(frontier), model.CheckFrontierName(name)); err != nil {
		return 0, err
	}
	for {
		err = s.write(ctx).Raw("SELECT id FROM frontier_slots WHERE frontier = ? AND name = ?", frontier, name).Scan(&id).Error
		if err != nil || id != 0 {
			return id, err
		}
		if err := s.write(ctx).Exec("INSERT INTO frontier_slots (frontier, name) VALUES (?, ?) ON CONFLICT DO NOTHING", frontier, name).Error; err != nil {
			return 0, err
		}
	}
}

// addFingerprints puts the links into the slot's set, and gives those that were new, in their order.
func (s *Store) addFingerprints(ctx context.Context, slotID int64, links []model.Link) ([]*model.Link, error) {
	keys := make([]Key, len(links))
	for i := range links {
		keys[i] = KeyOf(cmp.Or(links[i].Identity, links[i].Fingerprint))
	}
	// In key order, neighbouring rows share the pages that they touch.
	sorted := slices.Compact(slices.SortedFunc(slices.Values(keys), func(a, b Key) int { return bytes.Compare(a[:], b[:]) }))
	isNew := make(map[Key]bool, len(sorted))
	for chunk := range slices.Chunk(sorted, bulkRows) {
		if err := s.insertFingerprints(ctx, slotID, chunk, isNew); err != nil {
			return nil, err
		}
	}
	fresh := make([]*model.Link, 0, len(isNew))
	for i, key := range keys {
		if isNew[key] {
			delete(isNew, key) // among repeats, the first one's data wins
			fresh = append(fresh, &links[i])
		}
	}
	return fresh, nil
}

func (s *Store) insertFingerprints(ctx context.Context, slotID int64, keys []Key, isNew map[Key]bool) error {
	args, slot := make([]any, 0, 2*len(keys)), any(slotID)
	for i := range keys {
		args = append(args, slot, keys[i][:])
	}
	query := "INSERT INTO frontier_keys (slot_id, key) VALUES (?,?)" + strings.Repeat(",(?,?)", len(keys)-1) + " ON CONFLICT DO NOTHING RETURNING key"
	rows, err := s.Tx().QueryContext(context.WithoutCancel(ctx), s.rebind(query), args...)
	if err != nil {
		return err
	}
	for err == nil && rows.Next() {
		var key sql.RawBytes
		if err = rows.Scan(&key); err == nil {
			isNew[Key(key)] = true
		}
	}
	return errors.Join(err, rows.Err(), rows.Close())
}

// appendLinks queues links in a locked slot. The links of each priority start a new batch.
func (s *Store) appendLinks(ctx context.Context, slot lockedSlot, links []*model.Link) error {
	if len(links) == 0 {
		return nil
	}
	slices.SortStableFunc(links, func(a, b *model.Link) int { return cmp.Compare(a.Priority, b.Priority) })
	values, seq := make([]any, 0, 7*len(links)), slot.LastSeq
	id, state := any(slot.ID), any(string(model.LinkQueued))
	for i, link := range links {
		if seq++; i == 0 || link.Priority != links[i-1].Priority {
			seq = nextBatch(seq - 1)
		}
		values = append(values, id, state, link.Priority, seq, []byte(link.Fingerprint), orNull(link.QueueData), orNull(link.FingerprintData))
	}
	const head = "INSERT INTO frontier_links (slot_id, state, priority, seq, fingerprint, qdata, fdata) VALUES "
	if err := s.execBulk(ctx, head, "", nil, 7, values); err != nil {
		return err
	}
	return s.write(ctx).Exec("UPDATE frontier_slots SET queued = queued + ?, last_seq = ? WHERE id = ?", len(links), seq, slot.ID).Error
}

// nextBatch gives the first sequence number of the batch after the one that holds seq.
func nextBatch(seq int64) int64 { return (seq/batchLinks + 1) * batchLinks }

func orNull(data []byte) any {
	if len(data) == 0 || string(data) == "null" {
		return nil
	}
	return data
}
