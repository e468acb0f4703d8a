package exporter

import (
	"context"
	"errors"
	"slices"

	"trawl.example/trawl/exporter/storage"
	"trawl.example/trawl/model"
)

// takeOver removes the files that earlier workers wrote after the last committed batch.
func (w *writer) takeOver(ctx context.Context) {
	for token := max(w.settled.Lease, 1); token < w.Lease.Token; token++ {
		if err := w.removeLeftovers(ctx, token, w.settled.Batches+1); err != nil {
			if ctx.Err() == nil {
				w.log(model.LogWarning, "cannot remove an unfinished file: %v", err)
			}
			break
		}
	}
	w.settled.Lease = w.Lease.Token
}

// removeLeftovers deletes what the holder of a lease that has ended wrote,
// from the first batch that it did not commit.
func (w *writer) removeLeftovers(ctx context.Context, token int64, from int) error {
	var keys []string
	for number := from; number <= from+burstBatches; number++ {
		key := w.fileKey(w.Run.ID, number, token)
		file, err := w.Own.Open(ctx, key)
		if errors.Is(err, model.ErrNotFound) {
			keys = append(keys, storage.PartKey(key))
			break
		}
		if err != nil {
			return err
		}
		file.Close()
		keys = append(keys, key)
	}
	// The last goes first, so that a crash here leaves no gap to hide the rest.
	for _, key := range slices.Backward(keys) {
		if err := w.Own.Remove(ctx, key); err != nil {
			return err
		}
	}
	return nil
}
