package pipeline_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"testing"

	"trawl.example/trawl/jobs/pipeline"
	"trawl.example/trawl/model"
)

func shares(f model.FieldReport) string { return fmt.Sprint(f.Filled, " ", f.Valid) }

func TestEveryRunHasAReport(t *testing.T) {
	s := newWorld(t).start(head)
	want(t, "declared fields", fmt.Sprint(len(s.Report().Fields), s.Report().Fields[0].Name), "1sku")
	for _, matched := range []bool{false, true, false} {
		s.Observe("https://shop.example/p", &model.Extraction{
			Unconverted: []model.Unconverted{{Type: "product", Field: "sku.size", Text: "big", Cause: "holds no number"}},
			Matched:     []model.SelectorResult{{Path: "a", Matched: matched}, {Path: "b", Selector: "table > tr", Hint: "add tbody"}},
		})
		s.resume()
	}
	s.must(s.page("product{'sku':0}", "product{'sku':''}", "product{'sku':null}", "product{'sku':[]}"))
	r := s.finish(finished)
	want(t, "sku", shares(r.field("sku")), "0.25 1")
	want(t, "unconverted", fmt.Sprint(r.field("sku").Unconverted[0].Count, r.field("sku").Unconverted[0].Samples[0]), "3 {https://shop.example/p big }")
	want(t, "selectors", fmt.Sprint(r.Report.Selectors), "[{b table > tr 3 https://shop.example/p add tbody}]")
	want(t, "passed", r.Report.Passed, true)
}

func TestTheReportStaysSmall(t *testing.T) {
	s := newWorld(t).start(spider(`{use: validate, schema: {additionalProperties: false}}`))
	s.must(s.page(numbered("{'key%d':1}", 5000)...))
	s.must(s.page(numbered("type%d{'a':1}", 500)...))
	state, err := s.State()
	s.must(err)
	report, err := json.Marshal(s.Report())
	s.must(err)
	if len(state) > 200_000 || len(report) > 200_000 {
		t.Errorf("the state takes %d bytes and the report %d", len(state), len(report))
	}
	want(t, "items", s.Counted(), 5500)
	want(t, "passed", s.Report().Passed, false)
}

func TestSchemaErrorsCountAgainstTheirTopField(t *testing.T) {
	r := newWorld(t).crawl(spider(`{use: validate, required: [ghost], schema: {required: [title, note], properties: {
  title: {type: string}, note: {type: [string, "null"]}, price: {type: number, minimum: 0.5}, day: {format: date},
  offers: {items: {$ref: "#/$defs/offer"}}}, $defs: {offer: {required: [url], properties: {url: {format: uri}, size: {type: integer}}}}}}`),
		"{'title':'a','note':null,'price':null,'day':'2026-01-02','offers':[{'url':'https://a.example','size':null}]}",
		"{'title':null,'note':null,'price':0.25,'day':'2026-02-30','offers':[{'url':'x y'},{'url':null},{'url':'z'}]}")
	for name, expected := range map[string]string{
		"title": "0.5 0.5 [is missing]", "note": "0 1 []", "price": "0.5 0.5 [is below 0.5]", "day": "1 0.5 [is not a valid date]",
		"offers": "1 0.5 [offers[].url is missing offers[].url is not a valid uri]", "ghost": "0 0 [is missing]",
	} {
		var kinds []string
		for _, fault := range r.field(name).Errors {
			kinds = append(kinds, fault.Kind)
		}
		want(t, name, fmt.Sprint(shares(r.field(name)), " ", kinds), expected)
	}
	want(t, "sample", r.field("price").Errors[0].Samples[0].Value, "0.25")
	want(t, "items kept", len(r.items), 2)
	want(t, "reason", r.Reason, model.ReasonValidation)
}

func TestASchemaMayBeJSONTextWithComments(t *testing.T) {
	schema, err := json.Marshal("\uFEFF// Prices.\r\n{\"properties\": {\"price\": {\"minimum\": 1, /* euros */},},}")
	if err != nil {
		t.Fatal(err)
	}
	r := newWorld(t).crawl(spider(`{use: validate, schema: `+string(schema)+`}`), "{'price':2}", "{'price':0}")
	want(t, "price", shares(r.field("price")), "1 0.5")
}

func TestValidationVerdicts(t *testing.T) {
	good := func(count int, bad ...string) []string { return append(numbered("{'id':%d}", count), bad...) }
	for _, c := range []struct {
		options, more string
		rows          []string
		expected      string
	}{
		{"", "", good(9, "{}"), "passed true, failed false, complete true, items 10"},
		{"", "", good(8, "{}"), "passed false, failed true, complete false, items 9"},
		{"threshold: 0", "", good(0, "{}"), "passed true, failed false, complete true, items 1"},
		{"enforce: false", "", good(1, "{}"), "passed false, failed false, complete false, items 2"},
		{"drop: true", "", good(9, "{}"), "passed true, failed false, complete true, items 9"},
		{"drop: true", "", good(1, "{}"), "passed false, failed true, complete false, items 1"},
		{"drop: true, min_items: 10", "", good(9, "{}"), "passed false, failed true, complete false, items 9"},
		{"min_items: 3", "", good(3), "passed true, failed false, complete true, items 3"},
		{"", "", nil, "passed false, failed true, complete false, items 0"},
		{"", "crawl: {allow_empty: true}", nil, "passed true, failed false, complete true, items 0"},
	} {
		r := newWorld(t).crawl(spider("{use: validate, required: [id], "+c.options+"}", c.more), c.rows...)
		want(t, c.options+c.more, fmt.Sprintf("passed %v, failed %v, complete %v, items %d", r.Report.Passed, r.Failure != "", r.run.Complete, len(r.items)), c.expected)
	}
}

func TestUnderHalfNeedsAcceptingOrMaxDrop(t *testing.T) {
	w := newWorld(t)
	source := spider(`{use: diff, key: [id], emit: changes}`)
	first := w.crawl(source, numbered("{'id':%d}", 20)...)
	small := w.crawl(source, numbered("{'id':%d}", 9)...)
	wantPart(t, small.Incomplete, "9 items, under half of the 20")
	want(t, "items of the small run", len(small.items), 0)

	limited := w.start(source).finish(pipeline.Ending{Status: model.Succeeded, Reason: "max_pages"})
	want(t, "accepting a limited run", errors.Is(w.store.AcceptRun(t.Context(), limited.run.ID), model.ErrConflict), true)
	w.must(w.store.DropSnapshots(t.Context()))
	w.must(w.store.AcceptRun(t.Context(), small.run.ID))
	w.must(w.store.DropSnapshots(t.Context()))
	spared, err := w.store.Baselines(t.Context())
	w.must(err)
	want(t, "spared", fmt.Sprint(spared), fmt.Sprint([]int64{first.run.ID, small.run.ID}))

	next := w.crawl(source, numbered("{'id':%d}", 8)...)
	want(t, "the run after", *next.Report.Changes, model.ChangeCounts{Compared: true, With: "run 2", Unchanged: 8, Removed: 12})
	want(t, "removed again", len(w.crawl(source, numbered("{'id':%d}", 8)...).items), 0)
	w.must(w.store.DropSnapshots(t.Context()))
	spaces, err := w.store.SnapshotSpaces(t.Context(), first.run.ID)
	w.must(err)
	want(t, "old snapshots", len(spaces), 0)

	w.crawl(source, numbered("{'id':%d}", 30)...)
	limit := spider(`{use: diff, key: [id], emit: changes}, {use: validate, required: [id], max_drop: 0.7}`)
	wantPart(t, w.crawl(limit, numbered("{'id':%d}", 8)...).Failure, "more than max_drop")
	allowed := w.crawl(limit, numbered("{'id':%d}", 9)...)
	want(t, "removed within max_drop", allowed.Report.Changes.Removed, 21)
	want(t, "held items are validated", shares(allowed.field("id")), "1 1")
}

func TestTheBaselineHasTheSameParams(t *testing.T) {
	w := newWorld(t)
	crawl := func(params string) *model.Baseline {
		w.params = row(params).Fields
		return w.crawl(spider(""), "{'id':1}").Report.Baseline
	}
	crawl("{'city':'a','n':1}")
	want(t, "another city", crawl("{'city':'b','n':1}"), nil)
	want(t, "the same city", *crawl("{'n':1,'city':'a'}"), model.Baseline{Run: 1, Items: 1})
}

func TestDriftAndHistory(t *testing.T) {
	w := newWorld(t)
	crawl := func(priced, bare int) result {
		return w.crawl(spider(""), slices.Concat(numbered("{'id':%d,'price':1}", priced), numbered("{'id':%d}", bare))...)
	}
	crawl(100, 0)
	want(t, "a small change", crawl(85, 5).Drift, "")
	want(t, "fewer items", crawl(60, 0).Drift, "Items fell to 60 from a usual 100.")
	lost := crawl(0, 90)
	want(t, "a lost field", lost.Drift, "item.price is filled in 0% of items, down from a usual 100%.")
	want(t, "last good value", lost.field("price").Previous.Filled, 1)

	history, err := w.store.History(t.Context(), "shop", 3)
	w.must(err)
	want(t, "history", fmt.Sprint(len(history), history[1].Items, history[2].Fields[1].Name, history[2].Fields[1].Filled), "3 60price0")
}

func TestAProposedSchemaPassesItsRunAndCatchesBreakage(t *testing.T) {
	w := newWorld(t)
	rows := []string{
		"{'url':'https://a.example/1?q=%20','price':1,'day':'2026-01-02','tags':['a',null],'maker':{'name':'x'},'note':null}",
		"{'url':'https://a.example/2','price':2.5,'day':null,'tags':[],'maker':{'name':'y','at':'2026-01-02T03:04:05Z'},'note':''}",
	}
	run := w.crawl(spider(`{use: diff, key: [url]}`), rows...).run
	proposed, err := pipeline.ProposeSchema(w.store.Records(t.Context(), run.ID, 0), "item")
	w.must(err)
	source := spider(`{use: validate, threshold: 1, schema: ` + model.Text(proposed) + `}`)
	want(t, "failure on the same items", w.crawl(source, rows...).Failure, "")
	broken := w.crawl(source, "{'url':'/3','price':'1','day':'soon','tags':[1],'maker':{}}")
	want(t, "failures on a broken item", len(broken.Report.Failures), 5)
}

func TestASchemaProposedFromASamplePassesTheItemsThatWereNotRead(t *testing.T) {
	w := newWorld(t)
	rows := numbered(`{'sku':'S-%d','note':'a','day':'2026-01-02','maker':{'name':'x'}}`, 30_000)
	rows[1400] = `{'sku':'odd','day':'','maker':{'other':1}}`
	rows[28_600] = `{'sku':7,'note':'a','day':'2026-01-02','maker':{'name':'x'}}`
	run := w.crawl(spider(`{use: validate}`), rows...).run
	proposed, err := pipeline.ProposeRunSchema(t.Context(), w.store, run, run.Report.Types[0])
	w.must(err)
	want(t, "required", model.Text(proposed.Get("required")), `["sku","maker"]`)
	source := spider(`{use: validate, threshold: 1, schema: ` + model.Text(proposed) + `}`)
	want(t, "failure on the same items", w.crawl(source, rows...).Failure, "")
}

func benchmarkItems(b *testing.B, stages string) {
	w := newWorld(b)
	rows := numbered(`{'sku':'S-%d','title':'A fine product with a name','price':12.5,'stock':3,'description':'It is made well and lasts for years, or so its maker says.','tags':['a','b','c']}`, 20_000)
	w.crawl(spider(stages), rows...)
	items := make([]model.Item, len(rows))
	for i := range rows {
		items[i] = row(rows[i])
	}
	var s *session
	for i := 0; b.Loop(); i = (i + 1) % len(items) {
		if i == 0 {
			b.StopTimer()
			s = w.start(spider(stages))
			b.StartTimer()
		}
		out, err := s.Items(b.Context(), items[i:i+1])
		if err != nil || len(out) != 1 {
			b.Fatal(out, err)
		}
		if stages != "" && i%500 == 499 {
			s.commit()
		}
	}
}

func BenchmarkReport(b *testing.B) { benchmarkItems(b, "") }

func BenchmarkValidateAndDiff(b *testing.B) {
	benchmarkItems(b, `{use: validate, schema: {type: object, required: [sku, title, price], properties: {sku: {type: string, pattern: "^S-"},
  title: {type: string, minLength: 1}, price: {type: number, minimum: 0}, stock: {type: integer}, tags: {type: array, items: {type: string}}}}}, {use: diff, key: [sku]}`)
}
