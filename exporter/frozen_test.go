package exporter_test

import (
	"context"
	"errors"
	"net"
	"sync"
	"testing"

	"trawl.example/trawl/exporter/storage"
	"trawl.example/trawl/exporter/storage/storagetest"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store/storetest"
)

func TestAWorkerThatLosesItsRunDuringAnUploadReplacesNothing(t *testing.T) {
	t.Parallel()
	bucket := storagetest.S3(t)
	uri := bucket.URI("a.jsonl")
	must(t, storage.Targets{}.Publish(t.Context(), uri, storage.FileOf([]byte("newer")), false))
	c := prepare(t, storetest.Open(t), `{uri: "`+uri+`", overwrite: true}`, model.Run{})
	loseRun := sync.OnceValue(func() error {
		if err := storetest.ExpireLease(t.Context(), c.Store, c.Run.ID); err != nil {
			return err
		}
		_, err := c.Store.Claim(t.Context(), c.Run.ID, "next")
		return err
	})
	c.Targets.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		// Only the attempt that replaces the file finds its batch held.
		if batches := c.batches(); len(batches) > 0 && batches[0].State == model.BatchHeld {
			if err := loseRun(); err != nil {
				return nil, err
			}
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	if _, err := c.start().count(1).feeds.Finish(t.Context(), complete); !errors.Is(err, model.ErrLeaseLost) {
		t.Errorf("finishing gave %v", err)
	}
	equal(t, "the file", string(bucket.Read(t, "a.jsonl")), "newer")
}
