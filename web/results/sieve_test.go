package results

import (
	"fmt"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store/storetest"
	"trawl.example/trawl/model/testkit"
)

func TestTheSieveLetsEveryMatchThrough(t *testing.T) {
	passes := func(value, typed string) bool {
		sieve := sieveFor(model.ItemFilter{Text: typed})
		return sieve == nil || sieve(model.AppendJSON(nil, value))
	}
	for r := range unicode.MaxRune {
		if small := unicode.ToLower(r); small != r && !passes(string(r), string(small)) {
			t.Errorf("%q does not find %q", small, r)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		before, part, after := rapid.String().Draw(t, "before"), rapid.String().Draw(t, "part"), rapid.String().Draw(t, "after")
		if !passes(before+part+after, part) {
			t.Fatal("ruled out")
		}
	})
	if passes("a red mug", "lamp") {
		t.Error("nothing is ruled out")
	}
}

func TestASearchFindsRareItemsAmongChunksThatItSkips(t *testing.T) {
	st := storetest.Open(t)
	run, lease := storetest.Claimed(t, st, model.Run{Spider: "shop"})
	for _, title := range []string{"mug", "ЛАМПА", "mug", "mug", "Лампа", "mug"} {
		storetest.CommitItems(t, st, run, lease, titled("cup"), titled(title))
	}
	for _, filter := range []model.ItemFilter{{Text: "лампа"}, {Field: "title", Is: "contains", Value: "ламп"}} {
		found, err := Items(t.Context(), st, run.ID, filter, 1, 5)
		testkit.Must(t, err)
		if len(found.Rows) != 2 || found.Rows[0].Index != 3 || found.Rows[1].Index != 9 || found.Next != 12 || found.More {
			t.Errorf("%+v found %+v", filter, found)
		}
	}
}

func titled(title string) model.Item {
	return model.Item{Type: "item", Fields: model.Object{{Name: "title", Value: title}}}
}

func BenchmarkAMillionItems(b *testing.B) {
	st := storetest.Open(b)
	run, lease := storetest.Claimed(b, st, model.Run{Spider: "shop"})
	items := make([]model.Item, 10_000)
	for range 100 {
		for i := range items {
			n := run.Items + int64(i)
			items[i] = titled(fmt.Sprintf("Café Mug No. %d", n))
			items[i].URL = fmt.Sprintf("https://shop.example/products/%d", n)
			items[i].Fields = append(items[i].Fields, model.Member{Name: "url", Value: items[i].URL},
				model.Member{Name: "text", Value: fmt.Sprintf("It is made well and lasts for %d days, or so its maker says. Batch %x.", n%977, n*2654435761)})
		}
		storetest.CommitItems(b, st, run, lease, items...)
	}
	run.Report.Types = []model.TypeReport{{Type: "item", Items: run.Items}}
	b.Run("search", func(b *testing.B) {
		for b.Loop() {
			for step := (Found[model.Record]{More: true}); step.More; {
				var err error
				step, err = Items(b.Context(), st, run.ID, model.ItemFilter{Text: "Kingfisher"}, step.Next, 25)
				testkit.Must(b, err)
			}
		}
	})
	b.Run("schema", func(b *testing.B) {
		for b.Loop() {
			_, err := ProposeStages(b.Context(), st, run)
			testkit.Must(b, err)
		}
	})
}
