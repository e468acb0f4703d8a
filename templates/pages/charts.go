package pages

import (
	"fmt"
	"time"

	"trawl.example/trawl/model"
	ui "trawl.example/trawl/templates"
	"trawl.example/trawl/templates/chart"
)

// The number of runs in a spider's small chart, and in the charts of its own page.
const (
	SparkRuns   = 14
	HistoryRuns = 30
)

func runBar(id int64, status model.Status, drift string, items int64) chart.Bar {
	bar := chart.Bar{Value: float64(items), Tone: ui.StatusTone(status), Title: fmt.Sprintf("Run %d: %s, %s", id, status, ui.Count(items, "item"))}
	if drift != "" && status == model.Succeeded {
		bar.Tone = ui.Warn
	}
	return bar
}

func resultBars(results []model.RunResult) chart.Bars {
	bars := chart.Bars{Label: "Items in the last " + ui.Count(len(results), "run"), Slots: SparkRuns}
	for _, r := range results {
		bars.Bars = append(bars.Bars, runBar(r.ID, r.Status, r.Drift, r.Items))
	}
	return bars
}

func historyBars(history []model.HistoryPoint) chart.Bars {
	bars := chart.Bars{Label: "Items in the last " + ui.Count(len(history), "run"), Slots: max(len(history), SparkRuns)}
	for _, point := range history {
		bars.Bars = append(bars.Bars, runBar(point.Run, point.Status, point.Drift, point.Items))
	}
	return bars
}

// fillRate is one field's share of filled values, run by run.
type fillRate struct {
	name   string
	latest float64
	bars   chart.Bars
}

// fillRates covers the runs that gave items, and every field that any of them had.
func fillRates(history []model.HistoryPoint) []fillRate {
	var names []string
	shares, types := map[string]map[int64]float64{}, map[string]bool{}
	for _, point := range history {
		for _, field := range point.Fields {
			types[field.Type] = true
		}
	}
	for _, point := range history {
		for _, field := range point.Fields {
			name := field.Name
			if len(types) > 1 {
				name = field.Type + " · " + name
			}
			if shares[name] == nil && field.Name != model.WholeItem {
				names, shares[name] = append(names, name), map[int64]float64{}
			}
			if shares[name] != nil {
				shares[name][point.Run] = field.Filled
			}
		}
	}
	rates := make([]fillRate, len(names))
	for i, name := range names {
		rates[i] = fillRateOf(name, shares[name], history)
	}
	return rates
}

func fillRateOf(name string, shares map[int64]float64, history []model.HistoryPoint) fillRate {
	rate := fillRate{name: name, bars: chart.Bars{Label: "Fill rate of " + name + " by run", Slots: max(len(history), SparkRuns), Top: 1}}
	for _, point := range history {
		if point.Items == 0 {
			continue
		}
		rate.latest = shares[point.Run]
		rate.bars.Bars = append(rate.bars.Bars, chart.Bar{Value: rate.latest, Tone: ui.Info, Title: fmt.Sprintf("Run %d: %s", point.Run, ui.Percent(rate.latest))})
	}
	return rate
}

// rateLine turns running totals into rates. A sample holds the totals at the end of its second, counted from 1.
func rateLine(name string, tone ui.Tone, samples []model.Sample, total func(model.Sample) int64) chart.Line {
	line, before := chart.Line{Name: name, Tone: tone}, model.Sample{}
	for _, sample := range samples {
		rate := float64(total(sample)-total(before)) / float64(max(1, sample.Second-before.Second))
		line.Points, before = append(line.Points, chart.Point{X: float64(sample.Second), Y: max(rate, 0)}), sample
	}
	return line
}

// rateCharts gives the charts of pages and of items a second, or none for a run too short to have a shape.
func rateCharts(run *model.Run, samples []model.Sample) []chart.Lines {
	if len(samples) < 3 {
		return nil
	}
	// The last second is not whole, and would look like a fall.
	samples = samples[:len(samples)-1]
	seconds := samples[len(samples)-1].Second
	pages := chart.Lines{Label: "Pages a second", Right: float64(seconds), From: "Start", To: ui.Span(time.Duration(seconds) * time.Second)}
	items := pages
	pages.Lines = []chart.Line{rateLine("Pages", ui.Info, samples, func(s model.Sample) int64 { return s.Pages })}
	if run.Errors > 0 {
		pages.Label = "Pages and errors a second"
		pages.Lines = append(pages.Lines, rateLine("Errors", ui.Bad, samples, func(s model.Sample) int64 { return s.Errors }))
	}
	items.Label, items.Lines = "Items a second", []chart.Line{rateLine("Items", "second", samples, func(s model.Sample) int64 { return s.Items })}
	return []chart.Lines{pages, items}
}
