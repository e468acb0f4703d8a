package endtoend

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"trawl.example/trawl/exporter/exportertest"
	"trawl.example/trawl/exporter/storage"
	"trawl.example/trawl/exporter/storage/storagetest"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/testkit"
)

// audit watches where the shop spider's files go, as their consumer would.
type audit struct {
	tb   testing.TB
	shop *shop
	// folder is where the feeds' paths start, and data the data folder.
	folder, data string
	bucket       *storage.Own
	// seen holds each delivered file as it first was.
	seen map[string][]byte
}

func newAudit(m *machine, s *shop, folder string, bucket *storagetest.Server) *audit {
	a := &audit{tb: m.tb, shop: s, folder: folder, data: m.data, seen: map[string][]byte{}}
	if bucket != nil {
		var err error
		a.bucket, err = storage.OpenOwn(m.tb.Context(), m.tb.TempDir(), bucket.URI(""))
		testkit.Must(m.tb, err)
		m.tb.Cleanup(func() { a.bucket.Close() })
	}
	return a
}

func (m *machine) exports() string { return filepath.Join(m.data, "exports") }

// filesIn reads every file under a folder, by its name.
func filesIn(tb testing.TB, folder string) map[string][]byte {
	tb.Helper()
	files := map[string][]byte{}
	err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[entry.Name()], err = os.ReadFile(path)
		}
		return err
	})
	if !errors.Is(err, fs.ErrNotExist) {
		testkit.Must(tb, err)
	}
	return files
}

// look gives a run's files in the folder and the bucket. None that it gave before may have changed or gone.
// No process may be writing them.
func (a *audit) look(run int64) map[string][]byte {
	a.tb.Helper()
	prefix := fmt.Sprintf("out/%d/", run)
	files := filesIn(a.tb, filepath.Join(a.folder, prefix))
	for feed, extension := range inBucket {
		for number, found := 1, a.bucket != nil; found; number++ {
			found = a.fetch(prefix, fmt.Sprintf("%s-%d%s", feed, number, extension), files)
		}
	}
	for key, before := range a.seen {
		if name, ours := strings.CutPrefix(key, prefix); ours && !bytes.Equal(files[name], before) {
			a.tb.Fatalf("%s changed after it was delivered", key)
		}
	}
	for name, content := range files {
		if !strings.HasSuffix(name, ".part") {
			a.seen[prefix+name] = content
		}
	}
	return files
}

func (a *audit) fetch(prefix, name string, into map[string][]byte) (found bool) {
	body, err := a.bucket.Open(a.tb.Context(), prefix+name)
	if errors.Is(err, model.ErrNotFound) {
		return false
	}
	testkit.Must(a.tb, err)
	defer body.Close()
	into[name], err = io.ReadAll(body)
	testkit.Must(a.tb, err)
	return true
}

// wantComplete checks that each feed of a run holds the shop's edition exactly once, and moves the shop on.
func (a *audit) wantComplete(run model.Run) {
	a.tb.Helper()
	wantStatus(a.tb, run, model.Succeeded, model.ReasonFinished)
	want, feeds := a.shop.expected(), a.delivered(run)
	if pages := int64(products + products/perList); run.Pages != pages || run.Items != int64(len(want)) || !run.Complete {
		a.tb.Fatalf("run %d has %d pages and %d items, want %d and %d. %s", run.ID, run.Pages, run.Items, pages, len(want), run.Incomplete)
	}
	if count := strings.Count(shopSpider, "  - {name: "); len(feeds) < count || a.bucket != nil && len(feeds) != count+len(inBucket) {
		a.tb.Fatalf("run %d delivered only the feeds %v", run.ID, slices.Sorted(maps.Keys(feeds)))
	}
	for feed, rows := range feeds {
		a.wantEdition(feed, rows)
	}
	a.shop.edition.Add(1)
}

func (a *audit) wantEdition(feed string, rows []exportertest.Row) {
	a.tb.Helper()
	if got, want := a.once(feed, rows), a.shop.expected(); !maps.Equal(got, want) {
		a.tb.Fatalf("the feed %s holds\n%v\nwant\n%v", feed, got, want)
	}
}

// once gives the rows by id. None may come twice, and the script must have numbered them without a gap.
func (a *audit) once(feed string, rows []exportertest.Row) map[string]string {
	a.tb.Helper()
	items, count := map[string]string{}, 0
	for _, row := range rows {
		if _, twice := items[row["id"]]; twice {
			a.tb.Fatalf("the feed %s holds %s twice", feed, row["id"])
		}
		items[row["id"]] = row["price"] + " " + row["_change"]
		if row["id"] == "total" || row["_change"] == "removed" {
			continue
		}
		if count++; row["n"] != strconv.Itoa(count) {
			a.tb.Fatalf("item %d of the feed %s has the number %s", count, feed, row["n"])
		}
	}
	return items
}

// delivered gives the rows that reached each feed's target. The files there,
// and those in Trawl's own storage, must be the run's batches and no others.
func (a *audit) delivered(run model.Run) map[string][]exportertest.Row {
	a.tb.Helper()
	outside, own := a.look(run.ID), filesIn(a.tb, filepath.Join(a.data, "files", "runs", fmt.Sprint(run.ID)))
	if len(own) != len(run.Batches) {
		a.tb.Fatalf("run %d has %d batches, and stores the files %v", run.ID, len(run.Batches), slices.Sorted(maps.Keys(own)))
	}
	feeds := map[string][]exportertest.Row{}
	for _, batch := range run.Batches {
		if batch.State == model.BatchHeld && !run.Complete {
			continue
		}
		feeds[batch.Feed] = append(feeds[batch.Feed], rowsOf(a.tb, batch, a.contentOf(batch, outside, own))...)
		delete(outside, batch.Filename)
	}
	parts, _ := filepath.Glob(filepath.Join(a.folder, ".*.part"))
	if stray := append(slices.Sorted(maps.Keys(outside)), parts...); len(stray) > 0 {
		a.tb.Fatalf("run %d left the stray files %v", run.ID, stray)
	}
	return feeds
}

func (a *audit) contentOf(batch model.Batch, outside, own map[string][]byte) []byte {
	switch batch.Feed {
	case "latest":
		content, err := os.ReadFile(filepath.Join(a.folder, batch.Filename))
		testkit.Must(a.tb, err)
		return content
	case "kept":
		for _, content := range own {
			if sumOf(content) == batch.SHA256 {
				return content
			}
		}
	}
	return outside[batch.Filename]
}

func sumOf(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// rowsOf reads a file, which must be what its batch says.
func rowsOf(tb testing.TB, batch model.Batch, content []byte) []exportertest.Row {
	tb.Helper()
	rows, err := exportertest.Read(batch.Filename, content)
	if err != nil || batch.State != model.BatchDelivered || sumOf(content) != batch.SHA256 || int64(len(rows)) != batch.Items {
		tb.Fatalf("a file of %d bytes and %d rows (%v) is not the batch %+v", len(content), len(rows), err, batch)
	}
	return rows
}
