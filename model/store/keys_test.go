package store_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"iter"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
	"trawl.example/trawl/model/store/keyindex"
	"trawl.example/trawl/model/store/storetest"
)

func TestMain(m *testing.M) {
	// The flags, which are parsed later, may still ask for other cases, or more.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "20")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// keyWorker is a run's worker, beside plain lists of what its space should hold.
type keyWorker struct {
	*testing.T
	store   *store.Store
	scratch keyindex.Config
	lease   store.Lease
	keys    *store.RunKeys
	set     *store.KeySet
	// The first so many of added are committed.
	added     []store.KeyValue
	committed int
}

const testSpace = "space"

func (w *keyWorker) open(r *rapid.T) {
	var err error
	w.keys, w.added = w.store.RunKeys(w.lease, w.scratch), w.added[:w.committed]
	w.set, err = w.keys.Set(w.Context(), testSpace)
	need(r, err)
}

func need(r *rapid.T, err error) {
	if r.Helper(); err != nil {
		r.Fatal(err)
	}
}

const keyNames = 400

func (w *keyWorker) want() map[store.Key][]byte {
	values := map[store.Key][]byte{}
	for _, entry := range w.added {
		values[entry.Key] = entry.Value
	}
	return values
}

func (w *keyWorker) add(r *rapid.T) {
	known := w.want()
	for _, name := range rapid.SliceOfN(rapid.IntRange(0, keyNames-1), 1, 40).Draw(r, "names") {
		size := rapid.SampledFrom([]int{0, 1, 50, 2000, 20_000}).Draw(r, "size")
		entry := store.KeyValue{Key: store.KeyOf(fmt.Sprint(name)), Value: bytes.Repeat([]byte{byte(len(w.added))}, size)}
		fresh, err := w.set.Add(entry.Key, entry.Value)
		if _, had := known[entry.Key]; fresh == had || err != nil {
			r.Fatalf("key %d: fresh %v, %v", name, fresh, err)
		}
		if fresh {
			w.added, known[entry.Key] = append(w.added, entry), entry.Value
		}
	}
}

func (w *keyWorker) checkpoint(r *rapid.T) {
	need(r, w.store.Commit(w.Context(), w.lease, &store.Checkpoint{Keys: w.keys.Take()}))
	w.committed = len(w.added)
}

// crash hands the run to another worker, after which the old one thaws and tries its checkpoint.
func (w *keyWorker) crash(r *rapid.T) {
	need(r, storetest.ExpireLease(w.Context(), w.store, w.lease.RunID))
	lease, err := w.store.Claim(w.Context(), w.lease.RunID, "next")
	need(r, err)
	if err := w.store.Commit(w.Context(), w.lease, &store.Checkpoint{Keys: w.keys.Take()}); !errors.Is(err, model.ErrLeaseLost) {
		r.Fatalf("the old worker's checkpoint: %v", err)
	}
	w.keys.Close()
	w.lease = lease
	w.open(r)
}

func (w *keyWorker) checkSet(r *rapid.T) {
	known := w.want()
	for name := range keyNames {
		key := store.KeyOf(fmt.Sprint(name))
		has, err := w.set.Has(key)
		if _, want := known[key]; has != want || err != nil {
			r.Fatalf("key %d: has %v, %v", name, has, err)
		}
	}
}

// read checks the committed entries as a later run would find them, and as a list that is read a page at a time.
func (w *keyWorker) read(r *rapid.T) {
	values := w.keys.Map(w.lease.RunID, testSpace)
	for i, want := range w.added {
		value, found, err := values.Get(w.Context(), want.Key)
		if found != (i < w.committed) || found && !bytes.Equal(value, want.Value) || err != nil {
			r.Fatalf("entry %d of %d committed: found %v with %d bytes, %v", i, w.committed, found, len(value), err)
		}
	}
	var listed []store.KeyValue
	var after store.KeyPlace
	for _, limit := range []int{rapid.IntRange(1, 30).Draw(r, "page"), keyNames + 1} {
		for entry, err := range w.store.Keys(w.Context(), w.lease.RunID, testSpace, after) {
			need(r, err)
			if listed, after = append(listed, entry.KeyValue), entry.Place; len(listed) == limit {
				break
			}
		}
	}
	if !slices.EqualFunc(listed, w.added[:w.committed], func(a, b store.KeyValue) bool { return a.Key == b.Key && bytes.Equal(a.Value, b.Value) }) {
		r.Fatalf("the %d entries listed are not the %d committed, in their order", len(listed), w.committed)
	}
}

func TestAKeySetEqualsAMapThroughCrashes(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		folder := t.TempDir()
		rapid.Check(t, func(r *rapid.T) {
			w := &keyWorker{T: t, store: s, scratch: keyindex.Config{Folder: folder, Window: rapid.IntRange(1, 20).Draw(r, "window")}}
			_, w.lease = storetest.Claimed(t, s, model.Run{Spider: "shop"})
			w.open(r)
			defer func() { w.keys.Close() }()
			r.Repeat(map[string]func(*rapid.T){"add": w.add, "checkpoint": w.checkpoint, "crash": w.crash, "read": w.read, "": w.checkSet})
		})
	})
}

// working gives a claimed run and its keys.
func working(t *testing.T, s *store.Store) (*model.Run, store.Lease, *store.RunKeys) {
	run, lease := storetest.Claimed(t, s, model.Run{Spider: "shop"})
	keys := s.RunKeys(lease, keyindex.Config{Folder: t.TempDir(), Window: 100})
	t.Cleanup(keys.Close)
	return run, lease, keys
}

// entriesOf gives an entry for each text such as "key=value".
func entriesOf(texts ...string) iter.Seq2[store.KeyValue, error] {
	return func(yield func(store.KeyValue, error) bool) {
		for _, text := range texts {
			if key, value, _ := strings.Cut(text, "="); !yield(store.KeyValue{Key: store.KeyOf(key), Value: []byte(value)}, nil) {
				return
			}
		}
	}
}

func wantValues(t *testing.T, s *store.Store, runID int64, space string, want ...string) {
	t.Helper()
	var values []string
	for entry, err := range s.Keys(t.Context(), runID, space, store.KeyPlace{}) {
		must(t, err)
		values = append(values, string(entry.Value))
	}
	if !slices.Equal(values, want) {
		t.Errorf("%s of run %d has %d values, %.80s, want %q", space, runID, len(values), strings.Join(values, " "), want)
	}
}

func TestAnImportReplacesItsSpaceUnderTheLease(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		run, _, keys := working(t, s)
		// These are more than one transaction writes, or deletes, and more than a map holds in memory.
		many, padding := make([]string, 1200), strings.Repeat("x", 17_000)
		for i := range many {
			many[i] = fmt.Sprint(i, "=", i, padding)
		}
		must(t, keys.Import(t.Context(), testSpace, entriesOf(many...)))
		values := keys.Map(run.ID, testSpace)
		for i := range 2 * len(many) {
			name := fmt.Sprint(i % len(many))
			if value, _, err := values.Get(t.Context(), store.KeyOf(name)); string(value) != name+padding || err != nil {
				t.Fatalf("key %s: %.20q, %v", name, value, err)
			}
		}
		must(t, keys.Import(t.Context(), testSpace, entriesOf("a=first", "b=other", "a=second")))

		must(t, storetest.ExpireLease(t.Context(), s, run.ID))
		_, err := s.Claim(t.Context(), run.ID, "next")
		must(t, err)
		for _, err := range []error{keys.Import(t.Context(), testSpace, entriesOf("c=late")), values.Put(t.Context(), store.KeyOf("d"), nil)} {
			if !errors.Is(err, model.ErrLeaseLost) {
				t.Errorf("a write under the old lease: %v", err)
			}
		}
		wantValues(t, s, run.ID, testSpace, "first", "other")
	})
}

func TestAPutEntryNeedsNoCheckpoint(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		run, _, keys := working(t, s)
		for _, name := range []string{"a", "b"} {
			values := keys.Map(run.ID, testSpace)
			must(t, values.Put(t.Context(), store.KeyOf(name), []byte(name)))
			if value, _, err := values.Get(t.Context(), store.KeyOf("a")); string(value) != "a" || err != nil {
				t.Errorf("after putting %s: %q, %v", name, value, err)
			}
		}
		wantValues(t, s, run.ID, testSpace, "a", "b")
	})
}

func TestAnEndedRunKeepsOnlyLastingKeys(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		const lasting = store.Lasting + "diff"
		start := func() (*model.Run, store.Lease) {
			run, lease, keys := working(t, s)
			must(t, keys.Import(t.Context(), "unique", entriesOf("a=v")))
			must(t, keys.Import(t.Context(), lasting, entriesOf("a=v")))
			must(t, s.Commit(t.Context(), lease, &store.Checkpoint{
				Queued: []store.Pending{{Place: store.Place{Seq: 1}, Request: &model.Request{URL: "http://a.test/"}}},
			}))
			return run, lease
		}
		ended, lease := start()
		ended.Status = model.Cancelled
		must(t, s.Release(t.Context(), lease, ended, nil))
		wantValues(t, s, ended.ID, "unique")
		wantValues(t, s, ended.ID, lasting, "v")
		if lanes, err := s.Lanes(t.Context(), ended.ID); len(lanes) != 0 || err != nil {
			t.Errorf("lanes %v, %v", lanes, err)
		}

		paused, lease := start()
		paused.Status = model.Paused
		must(t, s.Release(t.Context(), lease, paused, nil))
		steered, _ := start()
		must(t, s.Steer(t.Context(), steered.ID, func(_ *store.Store, run *model.Run) error {
			run.Status = model.Failed
			return nil
		}))
		must(t, s.DropWorkingKeys(t.Context()))
		wantValues(t, s, paused.ID, "unique", "v")
		wantValues(t, s, steered.ID, "unique")
		wantValues(t, s, steered.ID, lasting, "v")

		must(t, s.Expire(t.Context(), steered.ID, model.PartItems))
		wantValues(t, s, steered.ID, lasting)
	})
}

func TestAScratchFileThatFailsIsAnOutage(t *testing.T) {
	s := storetest.Open(t)
	_, lease := storetest.Claimed(t, s, model.Run{Spider: "shop"})
	keys := s.RunKeys(lease, keyindex.Config{Folder: t.TempDir() + "/missing", Window: 1})
	defer keys.Close()
	if err := keys.Import(t.Context(), testSpace, entriesOf("a=1", "b=2")); !store.Outage(err) {
		t.Errorf("got %v", err)
	}
}
