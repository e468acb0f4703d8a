package results_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store/storetest"
	"trawl.example/trawl/web/results"
)

func TestFilters(t *testing.T) {
	record := model.Record{Type: "product", JSON: `{"title":"Café \"Über\" Mug","price":9.50,"id":9007199254740993,` +
		`"tags":["Red","tall"],"note":null,"a.b":"x","day":"2026-03-04"}`}
	for filter, want := range map[model.ItemFilter]bool{
		{}:                  true,
		{Text: " CAFÉ \"ü"}: true,
		{Text: "red"}:       true,
		{Text: "9.50"}:      true,
		{Text: "title"}:     false,
		{Text: "null"}:      false,
		{Type: "review"}:    false,
		{Field: "price", Is: "below", Value: "10"}:              true,
		{Field: "price", Is: "above", Value: "10"}:              false,
		{Field: "price", Is: "equal", Value: "9.5"}:             true,
		{Field: "id", Is: "equal", Value: "9007199254740992"}:   false,
		{Field: "id", Is: "unequal", Value: "9007199254740992"}: true,
		{Field: "day", Is: "above", Value: "2026-03"}:           true,
		{Field: "tags", Is: "contains", Value: "TALL"}:          true,
		{Field: "note", Is: "below", Value: "5"}:                false,
		{Field: "note", Is: "empty"}:                            true,
		{Field: "absent", Is: "filled"}:                         false,
		{Field: "a.b", Is: "equal", Value: "X"}:                 true,
	} {
		match, err := results.Matcher(filter)
		if err != nil {
			t.Fatal(err)
		}
		if match(record) != want {
			t.Errorf("%+v gave %t", filter, !want)
		}
	}
	if _, err := results.Matcher(model.ItemFilter{Field: "price", Is: "under"}); !errors.Is(err, model.ErrBadInput) {
		t.Errorf("an unknown comparison gave %v", err)
	}
}

func TestAnyPartOfAValueIsFound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before, part, after := rapid.String().Draw(t, "before"), rapid.String().Draw(t, "part"), rapid.String().Draw(t, "after")
		match, _ := results.Matcher(model.ItemFilter{Text: part})
		if item := (model.Object{{Name: "text", Value: before + part + after}}); !match(model.Record{JSON: model.Text(item)}) {
			t.Fatalf("%q was not found in %s", part, model.Text(item))
		}
	})
}

func TestStepsOfASearchGiveEachMatchOnce(t *testing.T) {
	st := storetest.Open(t)
	run, lease := storetest.Claimed(t, st, model.Run{Spider: "shop"})
	var want, got []int64
	for chunk := range 10 {
		var items []model.Item
		for n := 50 * chunk; n < 50*(chunk+1); n++ {
			items = append(items, model.Item{Fields: model.Object{{Name: "n", Value: json.Number(fmt.Sprint(n))}}})
			if strings.Contains(fmt.Sprint(n), "7") {
				want = append(want, int64(n))
			}
		}
		storetest.CommitItems(t, st, run, lease, items...)
	}
	for step := (results.Found[model.Record]{More: true}); step.More; {
		var err error
		if step, err = results.Items(t.Context(), st, run.ID, model.ItemFilter{Text: "7"}, step.Next, 8); err != nil {
			t.Fatal(err)
		}
		for _, record := range step.Rows {
			got = append(got, record.Index)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("found %v, want %v", got, want)
	}
	for _, index := range []int64{-1, 500} {
		if _, err := results.Item(t.Context(), st, run.ID, index); !errors.Is(err, model.ErrNotFound) {
			t.Errorf("item %d gave %v", index, err)
		}
	}
}
