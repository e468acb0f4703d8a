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
		must(t, storetest.ExpireLease(t.Context(), s, run.ID))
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
