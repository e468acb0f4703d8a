package store_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
	"trawl.example/trawl/model/store/storetest"
	"trawl.example/trawl/model/testkit"
)

var must = testkit.Must

func TestRecordsComeBackInOrderFromAnyIndex(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		run, lease := storetest.Claimed(t, s, model.Run{Spider: "shop"})
		padding := strings.Repeat("x", 40_000)
		for checkpoint := range 3 {
			var items []model.Item
			for i := range 30 {
				items = append(items, model.Item{Type: "t", URL: fmt.Sprint(checkpoint*30 + i), Fields: model.Object{{Name: "p", Value: padding}}})
			}
			storetest.CommitItems(t, s, run, lease, items...)
		}
		for _, from := range []int64{0, 13, 30, 89, 90} {
			next := from
			for record, err := range s.Records(t.Context(), run.ID, from) {
				must(t, err)
				if record.Index != next || record.URL != fmt.Sprint(next) || record.Item().Fields.Get("p") != padding {
					t.Fatalf("from %d: got record %d of %s, want %d", from, record.Index, record.URL, next)
				}
				next++
			}
			if next != 90 {
				t.Errorf("from %d: ended at %d, want 90", from, next)
			}
		}
	})
}

func TestAnOldLeaseWritesNothing(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		run, old := storetest.Claimed(t, s, model.Run{Spider: "shop"})
		if _, err := s.Claim(t.Context(), run.ID, "other"); !errors.Is(err, model.ErrConflict) {
			t.Fatalf("claiming a held run: %v", err)
		}
		must(t, s.ExpireLease(t.Context(), run.ID))
		_, err := s.Claim(t.Context(), run.ID, "other")
		must(t, err)

		if err := s.Commit(t.Context(), old, &store.Checkpoint{Counters: model.Counters{Pages: 5}}); !errors.Is(err, model.ErrLeaseLost) {
			t.Fatalf("commit under the old lease: %v", err)
		}
		run, err = s.Run(t.Context(), run.ID)
		must(t, err)
		if run.Pages != 0 || run.Crashes != 1 || run.Worker != "other" {
			t.Errorf("pages %d, crashes %d, worker %q", run.Pages, run.Crashes, run.Worker)
		}
	})
}

func TestKeySetRemembersPastItsWindowAndAResume(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		run, lease := storetest.Claimed(t, s, model.Run{Spider: "shop"})
		set, err := s.OpenKeySet(t.Context(), run.ID, "seen")
		must(t, err)
		const total = 201_000
		for i := range total {
			if added, err := set.Add(t.Context(), store.KeyOf(fmt.Sprint(i)), nil); !added || err != nil {
				t.Fatalf("key %d: added %v, %v", i, added, err)
			}
			if i%50_000 == 49_999 || i == total-1 {
				must(t, s.Commit(t.Context(), lease, &store.Checkpoint{Keys: []store.KeyChanges{set.Take()}}))
			}
		}
		resumed, err := s.OpenKeySet(t.Context(), run.ID, "seen")
		must(t, err)
		for _, set := range []*store.KeySet{set, resumed} {
			for i := 0; i < total+20_000; i += 997 {
				if has, err := set.Has(t.Context(), store.KeyOf(fmt.Sprint(i))); has != (i < total) || err != nil {
					t.Fatalf("key %d: has %v, %v", i, has, err)
				}
			}
		}
	})
}

func TestAnEndedRunKeepsOnlyLastingKeys(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		run, lease := storetest.Claimed(t, s, model.Run{Spider: "shop"})
		entries := []store.KeyValue{{Key: store.KeyOf("a"), Value: []byte("v")}}
		must(t, s.Commit(t.Context(), lease, &store.Checkpoint{
			Keys:   []store.KeyChanges{{Space: "unique", Entries: entries}, {Space: store.Lasting + "diff", Entries: entries}},
			Queued: []store.Pending{{Place: store.Place{Seq: 1}, Request: &model.Request{URL: "http://a.test/"}}},
			States: map[string][]byte{"engine": []byte("{}")},
		}))
		run.Status = model.Cancelled
		must(t, s.Release(t.Context(), lease, run, nil))

		for space, want := range map[string]bool{"unique": false, store.Lasting + "diff": true} {
			if _, found, err := s.LookupKey(t.Context(), run.ID, space, entries[0].Key); found != want || err != nil {
				t.Errorf("%s: found %v, %v", space, found, err)
			}
		}
		if lanes, err := s.Lanes(t.Context(), run.ID); len(lanes) != 0 || err != nil {
			t.Errorf("lanes %v, %v", lanes, err)
		}
	})
}

func TestSavingASpiderChecksItsVersion(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		spider := func(source string) *model.Spider {
			return &model.Spider{Name: "shop", Source: source, Feeds: []model.SpiderFeed{{
				Name: "cheap", Filter: model.Filter{Types: []string{"product"}, Where: source}, Batch: model.Triggers{Items: 5, Size: 9},
				Postprocess: []model.FeedPlugin{{Plugin: model.Plugin{Use: "gzip", Level: new(6)}}, {Plugin: model.Plugin{Use: "bz2"}}},
			}}}
		}
		must(t, s.SaveSpider(t.Context(), spider("one"), 0, "a"))
		must(t, s.SaveSpider(t.Context(), spider("two"), 1, "a"))
		if err := s.SaveSpider(t.Context(), spider("three"), 1, "b"); !errors.Is(err, model.ErrConflict) {
			t.Fatalf("saving over a newer version: %v", err)
		}
		saved, err := s.Spider(t.Context(), "shop")
		must(t, err)
		feed := saved.Feeds[0]
		if saved.Version != 2 || len(saved.Feeds) != 1 || feed.Filter.Where != "two" || feed.Batch.Size != 9 || *feed.Postprocess[0].Level != 6 || feed.Postprocess[1].Use != "bz2" {
			t.Errorf("saved %+v", saved)
		}
	})
}
