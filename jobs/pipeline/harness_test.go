package pipeline_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"trawl.example/trawl/exporter/storage"
	"trawl.example/trawl/jobs/pipeline"
	"trawl.example/trawl/jobs/script"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition"
	"trawl.example/trawl/model/store"
	"trawl.example/trawl/model/store/keyindex"
	"trawl.example/trawl/model/store/storetest"
)

// world is a database and a folder that several runs share.
type world struct {
	testing.TB
	store   *store.Store
	folder  string
	now     time.Time
	params  model.Object
	logged  []string
	secrets model.Secrets
	// window is how many keys of each set stay in memory: so few that tests reach the scratch files.
	window int
}

func newWorld(tb testing.TB) *world {
	return &world{TB: tb, store: storetest.Open(tb), folder: tb.TempDir(), window: 7, now: time.Date(2026, 3, 1, 18, 0, 0, 0, time.UTC)}
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// spider writes a definition whose items are JSON rows, with these item stages and further keys.
func spider(stages string, more ...string) string {
	return "name: shop\nstart: [https://shop.example/]\npages: [{name: list, items: [{each: {json: rows}}]}]\n" +
		"pipeline: {items: [" + stages + "]}\n" + strings.Join(more, "\n")
}

func (w *world) compile(source string) (*pipeline.Plan, model.Problems) {
	w.Helper()
	def, problems := definition.Parse([]byte(source))
	w.must(problems.Err())
	module, problems := script.Compile(def.Script, script.Env{
		Now: func() time.Time { return w.now }, Location: def.Location(), Log: func(line string) { w.logged = append(w.logged, line) },
	})
	w.must(problems.Err())
	return pipeline.Compile(def, module, (&model.Run{Spider: def.Name, Params: def.Params}).Vars())
}

// session drives one run's pipeline as the engine does.
type session struct {
	*world
	*pipeline.Pipeline
	plan       *pipeline.Plan
	run        *model.Run
	lease      store.Lease
	keys       *store.RunKeys
	checkpoint store.Checkpoint
	pages      int
}

func (w *world) prepare(source string) *session {
	w.Helper()
	plan, problems := w.compile(source)
	w.must(problems.Err())
	def, _ := definition.Parse([]byte(source))
	run, lease := storetest.Claimed(w, w.store, model.Run{Spider: def.Name, Definition: source, Params: w.params})
	return &session{world: w, plan: plan, run: run, lease: lease}
}

func (w *world) start(source string) *session {
	w.Helper()
	s := w.prepare(source)
	w.must(s.open())
	return s
}

// open starts from the last checkpoint, and forgets all that came after it.
func (s *session) open() error {
	states, err := s.store.States(s.Context(), s.run.ID)
	s.must(err)
	s.keys, s.checkpoint = s.store.RunKeys(s.lease, keyindex.Config{Folder: s.folder, Window: s.window}), store.Checkpoint{}
	s.Cleanup(s.keys.Close)
	s.Pipeline, err = s.plan.Start(s.Context(), pipeline.Config{
		Store: s.store, Run: s.run, State: states["pipeline"], Now: func() time.Time { return s.now },
		Targets: storage.Targets{Folder: s.folder, Secrets: s.secrets}, Log: func(string, string) {},
		Keys: s.keys,
		Login: func(_ context.Context, stage model.Stage) error {
			s.logged = append(s.logged, "login "+stage.URL+" "+model.Text(stage.Values))
			return nil
		},
	})
	return err
}

func (s *session) commit() {
	s.Helper()
	state, err := s.State()
	s.must(err)
	s.run.Items += int64(s.checkpoint.Items.Len())
	s.checkpoint.Counters, s.checkpoint.Report, s.checkpoint.States = s.run.Counters, s.Report(), map[string][]byte{"pipeline": state}
	s.checkpoint.Keys = s.keys.Take()
	s.must(s.store.Commit(s.Context(), s.lease, &s.checkpoint))
	s.checkpoint = store.Checkpoint{}
}

func (s *session) resume() {
	s.Helper()
	s.commit()
	s.must(s.open())
}

func (s *session) keep(items []model.Item) error {
	for _, item := range items {
		s.checkpoint.Items.Add(item.Type, item.URL, item.Fields.AppendJSON(nil))
	}
	return nil
}

// row reads an item written as JSON with single quotes, after its type if that is not the default.
func row(text string) model.Item {
	itemType, fields, _ := strings.Cut(text, "{")
	return model.Record{Type: cmp.Or(itemType, "item"), JSON: "{" + strings.ReplaceAll(fields, "'", `"`)}.Item()
}

func (s *session) page(rows ...string) error {
	s.pages++
	items := make([]model.Item, len(rows))
	for i := range rows {
		items[i] = row(rows[i])
		items[i].URL = fmt.Sprintf("https://shop.example/%d", s.pages)
	}
	out, err := s.Items(s.Context(), items)
	return errors.Join(err, s.keep(out))
}

var finished = pipeline.Ending{Status: model.Succeeded, Reason: model.ReasonFinished}

// result is a run that has ended.
type result struct {
	pipeline.Verdict
	run   *model.Run
	items []model.Item
}

func (s *session) end(ending pipeline.Ending) pipeline.Verdict {
	s.Helper()
	verdict, err := s.Finish(s.Context(), ending, s.keep)
	s.must(err)
	s.commit()
	s.run.Status, s.run.Report, s.run.Complete, s.run.Drift = ending.Status, verdict.Report, verdict.Incomplete == "", verdict.Drift
	if verdict.Failure != "" {
		s.run.Status = model.Failed
	}
	s.must(s.store.Release(s.Context(), s.lease, s.run, nil))
	s.keys.Close()
	return verdict
}

func (s *session) finish(ending pipeline.Ending) result {
	s.Helper()
	r := result{Verdict: s.end(ending), run: s.run}
	for record, err := range s.store.Records(s.Context(), s.run.ID, 0) {
		s.must(err)
		r.items = append(r.items, record.Item())
	}
	return r
}

// crawl makes a whole run of one page.
func (w *world) crawl(source string, rows ...string) result {
	w.Helper()
	s := w.start(source)
	w.must(s.page(rows...))
	return s.finish(finished)
}

// column gives some fields of each item, as in "a new, b removed".
func (r result) column(names ...string) string {
	var rows []string
	for _, item := range r.items {
		var cells []string
		for _, name := range names {
			cells = append(cells, model.Text(item.Fields.Get(name)))
		}
		rows = append(rows, strings.TrimSpace(strings.Join(cells, " ")))
	}
	return strings.Join(rows, ", ")
}

func (r result) field(name string) model.FieldReport {
	if i := slices.IndexFunc(r.Report.Fields, func(f model.FieldReport) bool { return f.Name == name }); i >= 0 {
		return r.Report.Fields[i]
	}
	return model.FieldReport{Filled: -1, Valid: -1}
}

func numbered(format string, count int) []string {
	rows := make([]string, count)
	for i := range rows {
		rows[i] = fmt.Sprintf(format, i)
	}
	return rows
}

func want[T comparable](tb testing.TB, what string, got, expected T) {
	tb.Helper()
	if got != expected {
		tb.Errorf("%s:\n got %+v\nwant %+v", what, got, expected)
	}
}

func wantPart(tb testing.TB, got any, part string) {
	tb.Helper()
	if text := fmt.Sprint(got); !strings.Contains(text, part) {
		tb.Errorf("%q lacks %q", text, part)
	}
}
