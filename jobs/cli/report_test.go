package cli

import (
	"strings"
	"testing"

	"trawl.example/trawl/model"
)

func TestPrintReportShowsFaultsAndObeysNoScrapedText(t *testing.T) {
	var out strings.Builder
	printReport(&out, model.Report{
		Failures: []string{"product.price is valid in 50% of 4 items."},
		Types:    []model.TypeReport{{Type: "product", Items: 4, Previous: new(int64(6))}},
		Fields: []model.FieldReport{
			{Type: "product", Name: "ti\x1b[2J\ttle", Filled: 1, Valid: 1},
			{Type: "product", Name: "price", Filled: 0.5, Valid: 0.8999, Previous: &model.FieldShares{Filled: 1, Valid: 0.8999},
				Unconverted: []model.Fault{{Kind: "holds no number", Count: 2, Samples: []model.FaultSample{{URL: "https://shop.example/1", Value: "ask\a"}}}}},
		},
		Selectors: []model.SelectorReport{{Path: "pages[0].follow[0]", Selector: "table > tr", URL: "https://shop.example/", Hint: "add tbody"}},
		Stages:    []model.StageReport{{Path: "pipeline.items[0]", Use: "unique", In: 5, Out: 4, Dropped: 1, Reasons: []model.Fault{{Kind: "duplicate", Count: 1}}}},
		Changes:   &model.ChangeCounts{Compared: true, With: "run 7", Changed: 1, Unchanged: 3},
	})
	want := `The report did not pass.
  product.price is valid in 50% of 4 items.

product (4, was 6)  filled          valid
  ti�[2J tle        100%            100%
  price             50% (was 100%)  89.9%
  price did not convert: holds no number (2), as in "ask\a" on https://shop.example/1

Selectors that never matched
  pages[0].follow[0]: table > tr, first tried on https://shop.example/
    add tbody

Stages             in  out  dropped  errors
  items[0] unique  5   4    1        0
  items[0] unique dropped: duplicate (1)

Since run 7: 0 new, 1 changed, 3 unchanged, 0 removed.
`
	if out.String() != want {
		t.Errorf("got\n%s\nwant\n%s", out.String(), want)
	}
}
