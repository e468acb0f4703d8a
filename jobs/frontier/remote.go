package frontier

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// remote is a frontier in another service. Its protocol acknowledges only whole batches and
// has no leases, so batches are copied into a local frontier and read from there like any other.
// A batch is deleted from the service once each of its links is done or set aside.
type remote struct {
	client *client
	config Config
	reader store.Reader
	// drained says that the service had nothing new for this reader, and has been sent nothing since.
	drained atomic.Bool
}

func openRemote(ctx context.Context, p *Plan, config Config, reader store.Reader) (*remote, error) {
	client, err := newClient(p.remote, p.name, config)
	if err != nil {
		return nil, err
	}
	// A wrong key or address should stop the run before it fetches anything.
	if _, err := client.slots(ctx); err != nil && !errors.Is(err, model.ErrNotFound) {
		return nil, err
	}
	r := &remote{client: client, config: config, reader: reader}
	// A crash may have come between a checkpoint and its acknowledgement.
	return r, r.tryAcknowledge(ctx)
}

func (r *remote) push(ctx context.Context, added map[string][]model.Link) error {
	for slot, links := range added {
		fresh, err := r.client.add(ctx, slot, links)
		if err != nil {
			return err
		}
		if fresh > 0 && (r.reader.Slot == "" || r.reader.Slot == slot) {
			r.drained.Store(false)
		}
	}
	return nil
}

// pull copies about n links from the first slot that has new ones, and reports whether any had.
func (r *remote) pull(ctx context.Context, n int) (bool, error) {
	r.drained.Store(true)
	waiting, err := r.acknowledge(ctx)
	if err != nil {
		return false, err
	}
	slots, err := r.openSlots(ctx)
	for i := 0; i < len(slots) && err == nil; i++ {
		var copied int
		// Reading removes nothing, so the batches that were copied before come first.
		if copied, err = r.copySlot(ctx, slots[i], waiting[slots[i]]+n); copied > 0 {
			r.drained.Store(false)
			return true, err
		}
	}
	return false, err
}

// openSlots lists the reader's slots that no other run holds.
func (r *remote) openSlots(ctx context.Context) (slots []string, err error) {
	if slots = []string{r.reader.Slot}; r.reader.Slot == "" {
		if slots, err = r.client.slots(ctx); err != nil {
			return nil, err
		}
	}
	local, err := r.config.Store.Slots(ctx, r.reader.Frontier)
	taken := map[string]bool{}
	for _, slot := range local {
		taken[slot.Name] = slot.RunID != 0 && slot.RunID != r.config.Run.ID
	}
	return slices.DeleteFunc(slots, func(name string) bool { return taken[name] }), err
}

func (r *remote) copySlot(ctx context.Context, slot string, count int) (copied int, err error) {
	batches, err := r.client.read(ctx, slot, count)
	if err != nil || len(batches) == 0 {
		return 0, err
	}
	err = r.config.Store.Fenced(ctx, r.config.Lease, func(tx *store.Store) (err error) {
		copied, err = tx.CopyBatches(ctx, r.reader.Frontier, slot, batches)
		return err
	})
	return copied, err
}

// acknowledge deletes the settled batches from the service, and counts each slot's links in the others.
func (r *remote) acknowledge(ctx context.Context) (waiting map[string]int, err error) {
	batches, err := r.config.Store.CopiedBatches(ctx, r.reader.Frontier)
	if err != nil {
		return nil, err
	}
	waiting, settled := map[string]int{}, map[model.Slot][]string{}
	for _, batch := range batches {
		if slot := (model.Slot{ID: batch.SlotID, Name: batch.Slot}); batch.Settled {
			settled[slot] = append(settled[slot], batch.RemoteID)
		} else {
			waiting[batch.Slot] += batch.Links
		}
	}
	for slot, ids := range settled {
		if err := r.client.delete(ctx, slot.Name, ids); err != nil {
			return nil, err
		}
		if err := r.config.Store.AcknowledgeCopies(ctx, slot.ID, ids); err != nil {
			return nil, err
		}
	}
	return waiting, nil
}

// tryAcknowledge never stops a run: the next checkpoint or the next run tries again, and no link is read twice.
func (r *remote) tryAcknowledge(ctx context.Context) error {
	if _, err := r.acknowledge(ctx); err != nil {
		r.config.Warn("Finished links are not yet acknowledged: " + err.Error())
	}
	return nil
}
