package pages

import (
	"slices"
	"testing"

	"trawl.example/trawl/model"
	"trawl.example/trawl/templates/chart"
)

func TestRatesSpanGapsAndLeaveOutTheUnfinishedSecond(t *testing.T) {
	samples := []model.Sample{{Second: 1, Pages: 10}, {Second: 2, Pages: 30}, {Second: 6, Pages: 50}, {Second: 7, Pages: 51}}
	pages := rateCharts(&model.Run{}, samples)[0]
	if want := []chart.Point{{X: 1, Y: 10}, {X: 2, Y: 20}, {X: 6, Y: 5}}; !slices.Equal(pages.Lines[0].Points, want) || pages.To != "6 s" {
		t.Errorf("got %v up to %s, want %v up to 6 s", pages.Lines[0].Points, pages.To, want)
	}
}

func TestAFieldThatVanishesFallsToNothing(t *testing.T) {
	rates := fillRates([]model.HistoryPoint{
		{Run: 1, Items: 5, Fields: []model.FieldReport{{Name: "price", Filled: 1}}},
		{Run: 2},
		{Run: 3, Items: 5, Fields: []model.FieldReport{{Name: "cost", Filled: 0.5}}},
	})
	if len(rates) != 2 || rates[0].latest != 0 || len(rates[0].bars.Bars) != 2 || rates[1].latest != 0.5 {
		t.Errorf("got %+v", rates)
	}
}
