package storage_test

import (
	"context"
	"io"
	"testing"

	"trawl.example/trawl/exporter/storage"
	"trawl.example/trawl/model"
)

func store(ctx context.Context, own *storage.Own, key, content string) error {
	draft, err := own.Create(ctx, key)
	if err != nil {
		return err
	}
	defer draft.Abort()
	if _, err = io.WriteString(draft, content); err == nil {
		_, err = draft.Commit()
	}
	return err
}

func TestOwnStorageInTheDataFolder(t *testing.T) {
	own, err := storage.OpenOwn(t.Context(), t.TempDir(), "")
	must(t, err)
	testOwn(t, own)
}

func testOwn(t *testing.T, own *storage.Own) {
	defer own.Close()
	ctx := t.Context()
	wantUsage := func(prefix string, want int64) {
		t.Helper()
		if got, err := own.Usage(ctx, prefix); got != want || err != nil {
			t.Errorf("usage of %q: %d, %v; want %d", prefix, got, err, want)
		}
	}
	must(t, store(ctx, own, "runs/1/a", "old"))
	must(t, store(ctx, own, "runs/10/a", "other"))

	for _, key := range []string{"runs/1/a", "runs/1/dropped"} {
		draft, err := own.Create(ctx, key)
		must(t, err)
		_, err = io.WriteString(draft, "newer!")
		must(t, err)
		if key == "runs/1/dropped" {
			_, err = own.Open(ctx, key)
			wantError(t, err, model.ErrNotFound, key)
			draft.Abort()
			continue
		}
		file, err := draft.Commit()
		must(t, err)
		draft.Abort()
		body, err := file.Open(ctx)
		must(t, err)
		content, err := io.ReadAll(body)
		body.Close()
		if string(content) != "newer!" || err != nil || file.Bytes != 6 || file.SHA256 != text("newer!").SHA256 {
			t.Errorf("committed %q, %d bytes, sum %s, %v", content, file.Bytes, file.SHA256, err)
		}
	}
	wantUsage("runs/1", 6)
	wantUsage("runs/1/a", 6)
	wantUsage("", 11)
	must(t, own.Remove(ctx, "runs/1/"))
	must(t, own.Remove(ctx, "runs/1/"))
	wantUsage("runs/1/", 0)
	if own.Remove(ctx, "") == nil {
		t.Error("an empty key removed everything")
	}
	wantUsage("runs", 5)
}
