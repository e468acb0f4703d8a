package storage_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"golang.org/x/sync/errgroup"

	"trawl.example/trawl/exporter/storage"
	"trawl.example/trawl/exporter/storage/storagetest"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/testkit"
)

var must = testkit.Must

func wantError(t *testing.T, err, kind error, words string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), words) {
		t.Fatalf("got the error %q, want one of the kind %q that says %q", err, kind, words)
	}
}

func text(content string) storage.File { return storage.FileOf([]byte(content)) }

// backend is one storage under test.
type backend struct {
	storagetest.Server
	storage.Targets
	name string
}

func (b backend) publish(t *testing.T, name, content string, overwrite bool) error {
	return b.Publish(t.Context(), b.URI(name), text(content), overwrite)
}

func (b backend) want(t *testing.T, name, content string) {
	t.Helper()
	if got := string(b.Read(t, name)); got != content {
		t.Fatalf("%s holds %.40q, want %.40q", name, got, content)
	}
}

func (b backend) wantAbsent(t *testing.T, name string) {
	t.Helper()
	if exists, err := b.Exists(t.Context(), b.URI(name)); exists || err != nil {
		t.Errorf("%s: exists %v, %v", name, exists, err)
	}
}

func (b backend) isBucket() bool { return b.name == "s3" || b.name == "gs" || b.name == "azblob" }

func TestEveryStorage(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(testing.TB) storagetest.Server{
		"folder": func(tb testing.TB) storagetest.Server { return storagetest.Server{Base: "file://" + tb.TempDir()} },
		"s3":     storagetest.S3, "gs": storagetest.GCS, "azblob": storagetest.Azure,
		"ftp": storagetest.FTP, "ftps": storagetest.FTPS,
		"sftp": func(tb testing.TB) storagetest.Server { return storagetest.SFTP(tb).Server },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := backend{Server: start(t), name: name}
			for name, test := range map[string]func(*testing.T, backend){
				"publishes once": publishesOnce, "odd names": keepsOddNames, "large file": takesALargeFile,
				"half a file": neverShowsHalfAFile, "rivals": oneRivalWins, "newest": findsTheNewest,
				"probe": probeLeavesNothing, "address rule": obeysTheAddressRule, "own": servesAsOwn, "paging": pagesItsListings,
				"confirmed": replacesOnlyIfConfirmed, "frozen": aFrozenWriterReplacesNothingNewer,
			} {
				t.Run(name, func(t *testing.T) { test(t, b) })
			}
		})
	}
}

func publishesOnce(t *testing.T, b backend) {
	const name = "once/deep/items.jsonl"
	b.wantAbsent(t, name)
	must(t, b.publish(t, name, "one", false))
	if exists, err := b.Exists(t.Context(), b.URI(name)); !exists || err != nil {
		t.Fatalf("exists %v, %v", exists, err)
	}
	must(t, b.publish(t, name, "one", false))
	for _, other := range []string{"two", "longer"} {
		err := b.publish(t, name, other, false)
		if wantError(t, err, storage.ErrExists, name); !storage.Permanent(err) {
			t.Error("a clash is not permanent")
		}
	}
	b.want(t, name, "one")
	must(t, b.publish(t, name, "two", true))
	b.want(t, name, "two")
	must(t, b.publish(t, "once/empty", "", false))
	b.want(t, "once/empty", "")
}

func keepsOddNames(t *testing.T, b backend) {
	for _, value := range []string{"2026-03-04T05-06-07+00-00", "é ü 100%", "a?b#c&d", "a/../up"} {
		uri, err := model.Expand(b.URI("odd/%(v)s.csv"), model.Object{{Name: "v", Value: value}}, storage.InURI)
		must(t, err)
		must(t, b.Publish(t.Context(), uri, text(value), false))
		name, body, err := b.Newest(t.Context(), strings.Replace(uri, ".csv", ".*", 1))
		must(t, err)
		body.Close()
		if want := "/odd/" + strings.ReplaceAll(value, "/", "%2F") + ".csv"; !strings.HasSuffix(name, want) {
			t.Errorf("stored as %q, want %q", name, want)
		}
	}
}

// takesALargeFile sends more than the buckets take in one request.
func takesALargeFile(t *testing.T, b backend) {
	content := make([]byte, 17<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	file := storage.FileOf(content)
	must(t, b.Publish(t.Context(), b.URI("large"), file, false))
	if !bytes.Equal(b.Read(t, "large"), content) {
		t.Fatal("the file came back changed")
	}
	if !b.isBucket() {
		return
	}
	// A rival takes the name while the upload is on its way.
	raced := file
	raced.Open = func(ctx context.Context) (io.ReadCloser, error) {
		must(t, b.publish(t, "raced", "rival", false))
		return file.Open(ctx)
	}
	wantError(t, b.Publish(t.Context(), b.URI("raced"), raced, false), storage.ErrExists, "")
	b.want(t, "raced", "rival")
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func neverShowsHalfAFile(t *testing.T, b backend) {
	must(t, b.publish(t, "half/old", "old", false))
	whole := strings.Repeat("x", 200_000)
	look := readerFunc(func([]byte) (int, error) {
		b.wantAbsent(t, "half/new")
		return 0, io.EOF
	})
	for _, rest := range []io.Reader{iotest.ErrReader(errors.New("the disk broke")), strings.NewReader("")} {
		file := text(whole)
		file.Open = func(context.Context) (io.ReadCloser, error) {
			return io.NopCloser(io.MultiReader(strings.NewReader(whole[:100_000]), look, rest)), nil
		}
		for _, name := range []string{"half/new", "half/old"} {
			if err := b.Publish(t.Context(), b.URI(name), file, true); err == nil || storage.Permanent(err) {
				t.Fatalf("publishing half a file: %v", err)
			}
		}
	}
	b.wantAbsent(t, "half/new")
	b.want(t, "half/*", "old")
	must(t, b.publish(t, "half/new", whole, false))
}

func oneRivalWins(t *testing.T, b backend) {
	if strings.HasPrefix(b.name, "ftp") {
		t.Skip("FTP has no rename that refuses to replace")
	}
	var rivals sync.WaitGroup
	results := make([]error, 4)
	content := func(i int) string { return strings.Repeat(fmt.Sprint(i), 100_000) }
	for i := range results {
		rivals.Go(func() { results[i] = b.publish(t, "rivals", content(i), false) })
	}
	rivals.Wait()
	stored := string(b.Read(t, "rivals"))
	for i, err := range results {
		if stored == content(i) {
			must(t, err)
		} else {
			wantError(t, err, storage.ErrExists, "")
		}
	}
}

func findsTheNewest(t *testing.T, b backend) {
	const pattern = "city/*/*/*/*/board.json"
	_, _, err := b.Newest(t.Context(), b.URI(pattern))
	wantError(t, err, model.ErrNotFound, "no file matches")
	for _, name := range []string{
		"2019/03/04/0600/board.json", "2019/03/04/0500/board.json", "2018/12/31/2300/board.json",
		"2026/01/01/0600/school_board.json", "2026/01/01/0600/deeper/board.json",
	} {
		must(t, b.publish(t, "city/"+name, name, false))
	}
	b.want(t, pattern, "2019/03/04/0600/board.json")

	for _, name := range []string{"run-9.jsonl", "run-10.jsonl", ".run-11.jsonl.part"} {
		must(t, b.publish(t, "runs/"+name, name, false))
	}
	b.want(t, "runs/*", "run-10.jsonl")
}

func pagesItsListings(t *testing.T, b backend) {
	if !b.isBucket() {
		t.Skip("a folder is listed whole")
	}
	own, err := storage.OpenOwn(t.Context(), t.TempDir(), b.URI("many"))
	must(t, err)
	defer own.Close()
	var writers errgroup.Group
	writers.SetLimit(8)
	for i := range 1001 { // a page holds 1,000
		writers.Go(func() error { return store(t.Context(), own, fmt.Sprintf("%04d", i), fmt.Sprint(i)) })
	}
	must(t, writers.Wait())
	b.want(t, "many/*000", "1000")
}

func probeLeavesNothing(t *testing.T, b backend) {
	must(t, b.Probe(t.Context(), b.URI("probed/items.csv")))
	_, _, err := b.Newest(t.Context(), b.URI("probed/*"))
	wantError(t, err, model.ErrNotFound, "")
}

func obeysTheAddressRule(t *testing.T, b backend) {
	if b.name == "folder" {
		t.Skip("a folder has no address")
	}
	b.Dial = refuseAll
	err := b.publish(t, "barred", "x", false)
	if wantError(t, err, model.ErrForbidden, "private address"); !storage.Permanent(err) {
		t.Error("a refused address is not permanent")
	}
	for _, secret := range []string{storagetest.Password, "PRIVATE"} {
		if strings.Contains(err.Error(), secret) {
			t.Errorf("the error holds a credential: %v", err)
		}
	}
}

func refuseAll(_ context.Context, _, address string) (net.Conn, error) {
	return nil, model.Refuse(model.ErrForbidden, "%s is a private address", address)
}

func servesAsOwn(t *testing.T, b backend) {
	own, err := storage.OpenOwn(t.Context(), t.TempDir(), b.URI("own"))
	if strings.Contains(b.name, "ftp") {
		wantError(t, err, model.ErrBadInput, "must be a bucket or a folder")
		return
	}
	must(t, err)
	testOwn(t, own)
	b.want(t, "own/runs/10/a", "other")
}
