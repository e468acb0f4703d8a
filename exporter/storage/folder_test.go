package storage_test

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"trawl.example/trawl/exporter/storage"
	"trawl.example/trawl/exporter/storage/storagetest"
	"trawl.example/trawl/model"
)

func names(t *testing.T, folder string) string {
	t.Helper()
	entries, err := os.ReadDir(folder)
	must(t, err)
	var found []string
	for _, entry := range entries {
		found = append(found, entry.Name())
	}
	return strings.Join(found, " ")
}

func TestAFileOnItsWayIsAPart(t *testing.T) {
	folder := t.TempDir()
	file := text("items")
	file.Open = func(ctx context.Context) (io.ReadCloser, error) {
		if got := names(t, folder); got != ".100%.csv.part" {
			t.Errorf("during the copy the folder holds %q", got)
		}
		return text("items").Open(ctx)
	}
	must(t, storage.Targets{Folder: folder}.Publish(t.Context(), "100%.csv", file, false))
	if got := names(t, folder); got != "100%.csv" {
		t.Errorf("afterwards the folder holds %q", got)
	}
}

// A crash between linking and unlinking leaves the part as a second name of the delivered file.
func TestALeftoverPartIsClearedAndNeverWrittenTo(t *testing.T) {
	folder := t.TempDir()
	targets := storage.Targets{Folder: folder}
	in := func(name string) string { return filepath.Join(folder, name) }
	must(t, os.WriteFile(in("a"), []byte("old"), 0o600))
	must(t, os.Link(in("a"), in("kept")))
	for _, content := range []string{"old", "new"} {
		must(t, os.Link(in("a"), in(".a.part")))
		must(t, targets.Publish(t.Context(), "a", text(content), true))
		if kept, _ := os.ReadFile(in("kept")); string(kept) != "old" || names(t, folder) != "a kept" {
			t.Fatalf("after publishing %q the old file holds %q, and the folder %q", content, kept, names(t, folder))
		}
	}
}

func TestConfinedPathsStayInside(t *testing.T) {
	top := t.TempDir()
	exports, outside := filepath.Join(top, "exports"), filepath.Join(top, "outside")
	must(t, os.Mkdir(exports, 0o700))
	must(t, os.Mkdir(outside, 0o700))
	must(t, os.WriteFile(filepath.Join(outside, "private"), []byte("private"), 0o600))
	must(t, os.Symlink(outside, filepath.Join(exports, "absolute")))
	must(t, os.Symlink("../outside", filepath.Join(exports, "relative")))
	must(t, os.Symlink("../outside/private", filepath.Join(exports, "link")))
	targets := storage.Targets{Folder: exports, Confined: true}

	for _, uri := range []string{
		"../outside/private", "a/../../outside/private", outside + "/private", "file://" + outside + "/private",
		"file:..%2Foutside/private", "absolute/private", "relative/private", "relative/new/private", "link",
	} {
		wantError(t, targets.Publish(t.Context(), uri, text("mine"), true), model.ErrForbidden, "leads out")
		if exists, err := targets.Exists(t.Context(), uri); exists || err == nil {
			t.Errorf("%s: exists %v, %v", uri, exists, err)
		}
		if _, _, err := targets.Newest(t.Context(), uri); err == nil {
			t.Errorf("%s was read", uri)
		}
	}
	_, _, err := targets.Newest(t.Context(), "*/*")
	wantError(t, err, model.ErrNotFound, "")
	if content, _ := os.ReadFile(filepath.Join(outside, "private")); string(content) != "private" || names(t, outside) != "private" {
		t.Errorf("outside there is now %q, holding %q", names(t, outside), content)
	}
	must(t, targets.Publish(t.Context(), filepath.Join(exports, "in", "a"), text("mine"), false))
	must(t, storage.Targets{Folder: exports}.Publish(t.Context(), "absolute/free", text("mine"), false))
}

func TestAValueInAPathStaysOneName(t *testing.T) {
	folder := t.TempDir()
	targets := storage.Targets{Folder: folder}
	rapid.Check(t, func(r *rapid.T) {
		value := rapid.StringOfN(rapid.RuneFrom([]rune(`./\%2Fé ?#:*`+"\n\x00")), 1, 8, -1).Draw(r, "value")
		template := rapid.SampledFrom([]string{"out/%(v)s/f", "file:out/%(v)s/f", "file://" + folder + "/out/%(v)s/f"}).Draw(r, "template")
		uri, err := model.Expand(template, model.Object{{Name: "v", Value: value}}, storage.InURI)
		if (err != nil) != (value == "..") {
			r.Fatalf("expanding: %v", err)
		}
		if err != nil || value == "." {
			return
		}
		if err := targets.Publish(t.Context(), uri, text("x"), false); err != nil {
			r.Fatal(err)
		}
		if found, _ := filepath.Glob(folder + "/out/*/f"); len(found) != 1 || names(t, folder) != "out" {
			r.Fatalf("%q was stored as %q", uri, found)
		}
		must(t, os.RemoveAll(filepath.Join(folder, "out")))
	})
}

func TestAFileReplacesNoFolder(t *testing.T) {
	folder := t.TempDir()
	must(t, os.Mkdir(filepath.Join(folder, "out"), 0o700))
	wantError(t, storage.Targets{Folder: folder}.Publish(t.Context(), "out", text("x"), true), model.ErrBadInput, "names a folder")
}

func TestWithoutDatesInNamesTheNewestGoesByTime(t *testing.T) {
	folder := t.TempDir()
	for name, age := range map[string]time.Duration{"a[1].json": 2, "b[1].json": 1, "c[1].json": 3} {
		path := filepath.Join(folder, name)
		must(t, os.WriteFile(path, []byte(name), 0o600))
		must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-age*10_000*time.Hour)))
	}
	backend{Server: storagetest.Server{Base: folder}}.want(t, "*[1].json", "b[1].json")
}

func TestStandardOutput(t *testing.T) {
	var out bytes.Buffer
	for _, uri := range []string{"stdout:", "-", "/dev/stdout"} {
		must(t, storage.Targets{Stdout: &out}.Publish(t.Context(), uri, text("a\n"), false))
	}
	if out.String() != "a\na\na\n" {
		t.Errorf("printed %q", &out)
	}
	wantError(t, storage.Targets{}.Probe(t.Context(), "stdout:"), model.ErrBadInput, "only trawl run")
}
