package store_test

import (
	"fmt"
	"testing"
	"time"

	"trawl.example/trawl/model/store"
	"trawl.example/trawl/model/store/storetest"
)

func TestCacheReplacesSizesAndExpires(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		pages := []store.CachedPage{{Spider: "a", Request: []byte{0}, Data: []byte("old")}, {Spider: "a", Request: []byte{0}, Data: []byte("newer")}}
		for i := range 600 {
			pages = append(pages, store.CachedPage{Spider: "b", Request: []byte{byte(i), byte(i >> 8)}, Data: []byte{0, 1}})
		}
		if err := s.CachePages(t.Context(), pages); err != nil {
			t.Fatal(err)
		}
		if page, err := s.CachedPage(t.Context(), "a", []byte{0}); err != nil || string(page.Data) != "newer" {
			t.Errorf("page = %v, %v", page, err)
		}
		if page, err := s.CachedPage(t.Context(), "b", []byte{0}); err != nil || page != nil {
			t.Errorf("absent page = %v, %v", page, err)
		}
		if usage, err := s.CacheUsage(t.Context()); err != nil || fmt.Sprint(usage) != "[{a 1 5} {b 600 1200}]" {
			t.Errorf("usage = %v, %v", usage, err)
		}
		for _, c := range []struct {
			spider string
			age    time.Duration
			want   int64
		}{{"", time.Hour, 0}, {"b", 0, 600}, {"", 0, 1}} {
			if removed, err := s.ExpireCache(t.Context(), c.spider, time.Now().Add(-c.age)); err != nil || removed != c.want {
				t.Errorf("%v removed %d, %v", c, removed, err)
			}
		}
	})
}
