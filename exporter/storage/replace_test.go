package storage_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"trawl.example/trawl/exporter/storage"
	"trawl.example/trawl/model"
)

func replacesOnlyIfConfirmed(t *testing.T, b backend) {
	for _, content := range []string{"first", "second"} {
		file := text(content)
		file.Confirm = func(context.Context) error { return nil }
		must(t, b.Publish(t.Context(), b.URI("confirmed/a"), file, true))
		b.want(t, "confirmed/a", content)
	}
	stale := text("stale")
	stale.Confirm = func(context.Context) error { return model.ErrLeaseLost }
	wantError(t, b.Publish(t.Context(), b.URI("confirmed/a"), stale, true), model.ErrLeaseLost, "")
	b.want(t, "confirmed/a", "second")
}

// aFrozenWriterReplacesNothingNewer lets a rival write just after a file has been confirmed.
func aFrozenWriterReplacesNothingNewer(t *testing.T, b backend) {
	if b.name == "folder" {
		aFrozenWriterKeepsRivalsOut(t, b)
		return
	}
	if !b.isBucket() {
		t.Skip("a file server has neither locks nor conditions")
	}
	for name, size := range map[string]int{"frozen/absent": 5, "frozen/small": 5, "frozen/in-parts": 17 << 20} {
		if name != "frozen/absent" {
			must(t, b.publish(t, name, "old", false))
		}
		stale := text(strings.Repeat("s", size))
		stale.Confirm = func(context.Context) error { return b.publish(t, name, "newer", true) }
		if err := b.Publish(t.Context(), b.URI(name), stale, true); err == nil || storage.Permanent(err) || !strings.Contains(err.Error(), "another writer") {
			t.Errorf("%s: the late write gave %v", name, err)
		}
		b.want(t, name, "newer")

		stale.Confirm = func(context.Context) error { return nil }
		must(t, b.Publish(t.Context(), b.URI(name), stale, true))
	}
}

func aFrozenWriterKeepsRivalsOut(t *testing.T, b backend) {
	file := text("confirmed")
	file.Confirm = func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
		defer cancel()
		wantError(t, b.Publish(ctx, b.URI("frozen"), text("newer"), true), context.DeadlineExceeded, "")
		return nil
	}
	must(t, b.Publish(t.Context(), b.URI("frozen"), file, true))
	b.want(t, "frozen", "confirmed")
}
