package pipeline_test

import (
	"fmt"
	"strings"
	"testing"

	"trawl.example/trawl/jobs/pipeline"
	"trawl.example/trawl/model"
)

func withScript(text string) string {
	return "script: |\n  " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n  ")
}

const head = "name: shop\nstart: [https://shop.example/]\npages: [{name: list, items: [{type: product, fields: [{name: sku, css: b}, {name: raw, css: i, hidden: true}]}]}]\n"

func TestFaultyStagesAreDefinitionErrors(t *testing.T) {
	w := newWorld(t)
	for chains, problem := range map[string]string{
		`items: [{use: uniq}]`:                                       `items[0].use: "uniq" is not known; did you mean "unique"?`,
		`tasks: [{use: diff}]`:                                       "move it to items",
		`items: [{use: unique, where: x}]`:                           `unique has no option "where"`,
		`items: [{use: unique, key: [skus]}]`:                        `key[0]: no item here has the field "skus"`,
		`items: [{use: diff, key: [raw]}]`:                           "hidden fields are gone",
		`items: [{use: diff}]`:                                       "diff needs key",
		`items: [{use: diff, key: [sku]}, {use: diff, key: [sku]}]`:  "compares these items already",
		`items: [{use: diff, key: [sku], emit: change}]`:             `did you mean "changes"?`,
		`items: [{use: diff, key: [sku], previous: "stdout:"}]`:      "cannot be read back",
		`items: [{use: unique, types: [products]}]`:                  `did you mean "product"?`,
		`items: [{use: validate, threshold: 90}]`:                    "90 is not a share",
		`items: [{use: validate, schema: meetings}]`:                 "is not a schema",
		`items: [{use: validate, schema: {type: text}}]`:             "the schema is not valid at '/type'",
		`items: [{use: validate, schema: {$ref: "file:///s.json"}}]`: "other documents are never loaded",
		`items: [{use: validate, schema: {$ref: "other.json"}}]`:     "other documents are never loaded",
		`items: [{use: filter, where: "task.url"}]`:                  "items[0].where",
		`items: [{use: script, process: absent}]`:                    "items[0].process",
		`items: [{use: script, every: often}]`:                       "is not a frequency",
		`items: [{use: ocd, on_error: ignore}]`:                      "items[0].on_error",
		`startup: [{use: login, url: "%(nowhere)s"}]`:                "startup[0].url",
		`startup: [{use: login, url: "/in", expect: "a["}]`:          "startup[0].expect",
	} {
		_, problems := w.compile(head + "pipeline: {" + chains + "}")
		wantPart(t, problems, problem)
	}
	_, problems := w.compile(head + "pipeline: {items: [{use: defaults, values: {shop: a}}, {use: unique, key: [shop, sku]}]}")
	w.must(problems.Err())
}

const phases = `
def begin(state): log("begin")
def end(state): log("end")
def last(state): log("last")
def boom(state): fail("boom")
`

func TestEveryInitialisedStageIsFinalised(t *testing.T) {
	w := newWorld(t)
	s := w.prepare(spider(`{use: script, initialise: begin, finalise: end}, {use: script, initialise: boom, finalise: last}, {use: script, initialise: begin, finalise: last}`, withScript(phases)))
	wantPart(t, s.open(), "pipeline.items[1] (script): initialise")
	want(t, "after a failed initialise", fmt.Sprint(w.logged), "[begin end]")

	w.logged = nil
	s = w.start(spider(`{use: script, initialise: begin, finalise: boom}, {use: script, initialise: boom, finalise: end, on_error: skip}, {use: script, finalise: last}`, withScript(phases)))
	s.resume()
	r := s.finish(finished)
	want(t, "after a failed finalise", fmt.Sprint(w.logged), "[begin last]")
	want(t, "reason", r.Reason, model.ReasonPipeline)
	want(t, "complete", r.run.Complete, false)
}

const picky = `
def picky(items, state):
    for item in items:
        item["seen"] = True
        if item.bad: fail("bad item")
    return items
`

func TestAFailedPageLeavesNoTrace(t *testing.T) {
	s := newWorld(t).start(spider(`{use: unique, key: [id]}, {use: validate, required: [id]}, {use: diff, key: [id]}, {use: script, process: picky}`, withScript(picky)))
	wantPart(t, s.page("{'id':1}", "{'bad':true}"), "bad item")
	s.must(s.page("{'id':1}"))
	r := s.finish(finished)
	want(t, "items", r.column("id", "_change"), "1 new")
	want(t, "passed", r.Report.Passed, true)
	want(t, "counted", r.Report.Items, 1)
	want(t, "errors", r.Report.Stages[3].Errors, 1)
}

func TestSkipPassesTheUntouchedInputOn(t *testing.T) {
	r := newWorld(t).crawl(spider(`{use: script, process: picky, on_error: skip}, {use: defaults, values: {id: 0}}`, withScript(picky)), "{'id':1}", "{'id':null,'bad':true}")
	want(t, "items", r.column("id", "seen"), "1, 0")
	wantPart(t, r.Report.Warnings, "passed over 1 time")
}

func TestScriptKeepsTypesAndSourcesAndAddsItemsAtTheEnd(t *testing.T) {
	s := newWorld(t).start(spider(`{use: script, process: turn, finalise: total}, {use: filter, where: "item.n != 2"}`, withScript(`
def turn(items, state):
    state["n"] = state.get("n", 0) + len(items)
    return list(reversed(items)) + [{"author": "made"}]
def total(state):
    return [{"n": state["n"]}, {"n": 2}]`)))
	s.must(s.page("book{'n':1}", "book{'n':2}", "person{'author':'x'}"))
	s.resume()
	r := s.finish(finished)
	var got []string
	for _, item := range r.items {
		got = append(got, item.Type+model.Text(item.Fields)+strings.TrimPrefix(item.URL, "https://shop.example"))
	}
	want(t, "items", strings.Join(got, " "), `person{"author":"x"}/1 book{"n":1}/1 person{"author":"made"}/1 book{"n":3}`)
	stage := r.Report.Stages[1]
	want(t, "filter", fmt.Sprint(stage.In, stage.Out, stage.Dropped, " ", stage.Reasons[0].Kind), "6 4 2 not item.n != 2")
}

func TestScriptStateKeepsItsTypesAcrossAResume(t *testing.T) {
	w := newWorld(t)
	s := w.start(spider(`{use: script, process: fill, finalise: show}`, withScript(`
def fill(items, state):
    state.update({1: (2.0, 1 << 80), "set": set(["a"]), (1, 2): [None, True, {}], "item": items[0], "at": time.now()})
    show(state)
def show(state):
    log(repr(state) + str(state["item"].price) + type(state["at"]))`)))
	s.must(s.page("{'price':1.5}"))
	s.resume()
	s.finish(finished)
	want(t, "state", w.logged[1], w.logged[0])
}

func TestAStateThatCannotBeSavedCostsOnlyTheResume(t *testing.T) {
	s := newWorld(t).start(spider(`{use: script, process: keep}`, withScript(`def keep(items, state): state["f"] = len`)))
	s.must(s.page("{}"))
	s.commit()
	s.must(s.page("{}"))
	wantPart(t, s.open(), "the run cannot be resumed")
}

func TestEveryAndTypes(t *testing.T) {
	s := newWorld(t).start(spider(`{use: script, process: count, every: 2}, {use: script, process: count, every: 1h}`, withScript(`
def count(items, state):
    return [dict(item, hits=(item.hits or 0) + 1) for item in items]`)))
	for range 5 {
		s.must(s.page("{'hits':0}"))
		s.resume()
	}
	want(t, "hits", s.finish(finished).column("hits"), "1, 1, 0, 1, 0")

	r := s.crawl(`{name: shop, pages: [{name: a, items: [{type: a}, {type: b}]}], pipeline: {items: [{use: script, process: shout, types: [a]}, {use: unique, types: [b]}]},
script: "def shout(items, state): return [{'v': i.v.upper()} for i in items]"}`, "a{'v':'x'}", "b{'v':'y'}", "b{'v':'y'}", "a{'v':'x'}")
	want(t, "items", r.column("v"), "X, y, X")
}

func TestUniqueNeverCollapsesUnrelatedItems(t *testing.T) {
	s := newWorld(t).start(spider(`{use: unique, key: [brand, sku]}`))
	s.must(s.page("{'n':1,'brand':'a','sku':'bc'}", "{'n':2,'brand':'ab','sku':'c'}", "{'n':3,'brand':'a','sku':'bc'}", "other{'n':4,'brand':'a','sku':'bc'}"))
	s.resume()
	s.must(s.page("{'n':5,'brand':'ab','sku':'c'}", "{'n':6,'brand':'a'}", "{'n':7,'brand':'a'}", "{'n':7,'brand':'a'}", "{'n':8}", "{'n':8}"))
	r := s.finish(finished)
	want(t, "items", r.column("n"), "1, 2, 4, 6, 7, 8, 8")
	wantPart(t, r.Report.Warnings, "2 items had no brand, sku")
}

func TestTasksChain(t *testing.T) {
	s := newWorld(t).start(head + `pipeline: {tasks: [{use: strip_params, names: ["utm_*", "f[]"]}, {use: filter, where: "'skip' not in task.url"}, {use: script, process: more}]}
` + withScript(`
def more(tasks, state):
    if "boom" in tasks[0].url: fail("boom")
    return tasks + ["extra é#top"]`))
	tasks, err := s.Tasks(t.Context(), []model.Request{
		{URL: "https://a.example/?utm_a=1&q=a%2Fb+c&f%5B%5D=2", Page: "list", Depth: 2, Referrer: "https://a.example/"}, {URL: "https://a.example/skip"}, {URL: "https://a.example/b?utm_x"},
	})
	s.must(err)
	want(t, "tasks", fmt.Sprint(tasks[0].URL, " ", tasks[1].URL, " ", tasks[2].URL, " ", tasks[2].Page, tasks[2].Depth), "https://a.example/?q=a%2Fb+c https://a.example/b https://a.example/extra%20%C3%A9 list2")
	tasks, err = s.Tasks(t.Context(), []model.Request{{URL: "https://a.example/boom"}})
	wantPart(t, err, "pipeline.tasks[2] (script)")
	want(t, "tasks after an error", len(tasks), 0)
}

func TestStartupChangesTheSpiderOnce(t *testing.T) {
	w := newWorld(t)
	s := w.start(head + `pipeline: {startup: [{use: login, url: "https://shop.example/%(name)s", values: {pass: "%(secret.P)s"}}, {use: script, process: widen}]}
` + withScript(`
def widen(spider, state):
    log("widen")
    spider.start.append(spider.start[0].url + "more")
    spider.crawl["max_pages"] = 3
    return spider`))
	for range 2 {
		def, err := s.Startup(t.Context())
		s.must(err)
		want(t, "spider", fmt.Sprint(def.Start[1].URL, def.Crawl.MaxPages), "https://shop.example/more3")
		s.resume()
	}
	const login = `login https://shop.example/shop {"pass":"~secret.P~"}`
	want(t, "calls", strings.Join(w.logged, "|"), login+"|widen|"+login)

	_, err := w.start(head + "pipeline: {startup: [{use: script, process: rename}]}\n" + withScript(`def rename(spider, state): spider["name"] = "x"`)).Startup(t.Context())
	wantPart(t, err, "cannot change the spider's name")
}

func TestAFailedRunStillDeliversWhatAScriptHeld(t *testing.T) {
	s := newWorld(t).start(spider(`{use: script, process: hold, finalise: release}`, withScript(`
def hold(items, state):
    state.setdefault("held", []).extend(items)
    return []
def release(state): return state["held"]`)))
	s.must(s.page("{'price':1.50}"))
	s.resume()
	want(t, "items", s.finish(pipeline.Ending{Status: model.Failed}).column("price"), "1.50")
}
