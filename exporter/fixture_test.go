package exporter_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"trawl.example/trawl/exporter"
	"trawl.example/trawl/exporter/exportertest"
	"trawl.example/trawl/exporter/storage"
	"trawl.example/trawl/jobs/script"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition"
	"trawl.example/trawl/model/store"
	"trawl.example/trawl/model/store/storetest"
	"trawl.example/trawl/model/testkit"
)

var (
	complete   = exporter.Ending{Status: model.Succeeded, Complete: true}
	incomplete = exporter.Ending{Status: model.Succeeded}
)

const functions = `
def redact(text, options):
    return text.replace(options.word, "***")

def choke(text, options):
    if '"n":3' in text:
        fail("three")
    return text

def same(text, options):
    return text

def odd(item):
    return item.n % 2 == 1
`

var must = testkit.Must

func equal[T comparable](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if got != want {
		tb.Errorf("%s = %v, want %v", what, got, want)
	}
}

func contains(tb testing.TB, got any, want string) {
	tb.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		tb.Errorf("no %q in: %v", want, got)
	}
}

// compile takes the feeds as they are written inside a YAML list.
func compile(feeds string, run *model.Run) (*exporter.Plan, model.Problems) {
	def, problems := definition.Parse([]byte("name: shop\nfeeds: [" + feeds + "]\n"))
	module, faults := script.Compile(functions, script.Env{})
	plan, found := exporter.Compile(def, run.Options.Feeds, module, run.Vars())
	return plan, append(append(problems, faults...), found...)
}

// crawl plays the engine's part in one run.
type crawl struct {
	exporter.Config
	tb     testing.TB
	plan   *exporter.Plan
	feeds  *exporter.Exporter
	data   string
	stdout bytes.Buffer
	latest []store.ItemBlock
}

func start(tb testing.TB, feeds string) *crawl {
	tb.Helper()
	return prepare(tb, storetest.Open(tb), feeds, model.Run{}).start()
}

func prepare(tb testing.TB, s *store.Store, feeds string, run model.Run) *crawl {
	tb.Helper()
	c := &crawl{tb: tb, data: tb.TempDir(), Config: exporter.Config{Store: s, FirstRetry: time.Millisecond}}
	c.Targets = storage.Targets{Folder: tb.TempDir(), Stdout: &c.stdout}
	run.Spider = "shop"
	c.Run, c.Lease = storetest.Claimed(tb, s, run)
	var err error
	c.Own, err = storage.OpenOwn(tb.Context(), c.data, "")
	must(tb, err)
	var problems model.Problems
	c.plan, problems = compile(feeds, c.Run)
	must(tb, problems.Err())
	return c
}

func (c *crawl) start() *crawl {
	c.tb.Helper()
	config, run := c.Config, *c.Run
	config.Run = &run
	var err error
	c.feeds, err = c.plan.Start(c.tb.Context(), config)
	must(c.tb, err)
	c.tb.Cleanup(c.feeds.Stop)
	return c
}

// takeOver gives the run to a new worker, and leaves the old one as it is.
func (c *crawl) takeOver() {
	c.tb.Helper()
	must(c.tb, storetest.ExpireLease(c.tb.Context(), c.Store, c.Run.ID))
	var err error
	c.Lease, err = c.Store.Claim(c.tb.Context(), c.Run.ID, "next")
	must(c.tb, err)
	c.start()
}

func (c *crawl) resume() {
	c.tb.Helper()
	c.feeds.Stop()
	c.takeOver()
}

func (c *crawl) commit(items ...model.Item) {
	c.tb.Helper()
	c.latest = storetest.CommitItems(c.tb, c.Store, c.Run, c.Lease, items...)
	c.feeds.Committed(c.latest)
}

// count commits more items, whose field n counts the run's items from 1.
func (c *crawl) count(more int) *crawl {
	c.tb.Helper()
	var items []model.Item
	for i := range int64(more) {
		items = append(items, item("item", fmt.Sprintf(`{"n":%d}`, c.Run.Items+i+1)))
	}
	c.commit(items...)
	return c
}

func item(kind, fields string) model.Item {
	return model.Record{Type: kind, URL: "https://shop.example/", JSON: fields}.Item()
}

func (c *crawl) finish(end exporter.Ending) exporter.Result {
	c.tb.Helper()
	result, err := c.feeds.Finish(c.tb.Context(), end)
	must(c.tb, err)
	return result
}

// end saves the run's outcome, as the engine does last.
func (c *crawl) end(end exporter.Ending) exporter.Result {
	c.tb.Helper()
	result := c.finish(end)
	if c.Run.Status, c.Run.Complete = end.Status, end.Complete && result.Lost == 0; result.Lost > 0 {
		c.Run.Status = model.Partial
	}
	must(c.tb, c.Store.Release(c.tb.Context(), c.Lease, c.Run, nil))
	return result
}

func (c *crawl) batches() []model.Batch {
	c.tb.Helper()
	batches, err := c.Store.Batches(c.tb.Context(), store.BatchQuery{RunID: c.Run.ID})
	must(c.tb, err)
	return batches
}

// summary gives each batch as items/trigger/state.
func (c *crawl) summary() string {
	var parts []string
	for _, b := range c.batches() {
		parts = append(parts, fmt.Sprintf("%d/%s/%s", b.Items, b.Trigger, b.State))
	}
	return strings.Join(parts, " ")
}

func (c *crawl) await(summary string) {
	c.tb.Helper()
	eventually(c.tb, func() string { return c.summary() }, summary)
}

// eventually polls, because another process would have only the rows to go by.
func eventually(tb testing.TB, get func() string, want string) {
	tb.Helper()
	for deadline := time.Now().Add(20 * time.Second); get() != want; time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("still %q, want %q", get(), want)
		}
	}
}

// counts gives each feed as name:accepted/rejected/errors.
func (c *crawl) counts() string {
	stats, err := c.Store.FeedStats(c.tb.Context(), c.Run.ID)
	must(c.tb, err)
	var parts []string
	for _, s := range stats {
		parts = append(parts, fmt.Sprintf("%s:%d/%d/%d", s.Feed, s.Accepted, s.Rejected, s.Errors))
	}
	return strings.Join(parts, " ")
}

func (c *crawl) path(name string) string { return filepath.Join(c.Targets.Folder, name) }

func (c *crawl) file(name string) string {
	c.tb.Helper()
	data, err := os.ReadFile(c.path(name))
	must(c.tb, err)
	return string(data)
}

// listing gives every file in the run's folder, hidden ones too, with the n of its rows.
func (c *crawl) listing() string {
	c.tb.Helper()
	entries, err := os.ReadDir(c.Targets.Folder)
	must(c.tb, err)
	var parts []string
	for _, entry := range entries {
		parts = append(parts, entry.Name()+numbers(c.tb, entry.Name(), []byte(c.file(entry.Name()))))
	}
	return strings.Join(parts, " ")
}

func numbers(tb testing.TB, name string, data []byte) string {
	tb.Helper()
	rows, err := exportertest.Read(name, data)
	must(tb, err)
	list := []json.Number{}
	for _, row := range rows {
		list = append(list, json.Number(row["n"]))
	}
	return fmt.Sprint(list)
}

func (c *crawl) fetch(download exporter.Download, err error) (string, []byte) {
	c.tb.Helper()
	must(c.tb, err)
	var file bytes.Buffer
	must(c.tb, download.Write(&file))
	return download.Filename, file.Bytes()
}

// read gives a download's name, and the n of its rows.
func (c *crawl) read(download exporter.Download, err error) string {
	c.tb.Helper()
	name, data := c.fetch(download, err)
	return name + numbers(c.tb, name, data)
}

// stored counts the files in Trawl's own storage, drafts too.
func (c *crawl) stored() int {
	entries, err := os.ReadDir(filepath.Join(c.data, "files", "runs", fmt.Sprint(c.Run.ID), "batches"))
	if !os.IsNotExist(err) {
		must(c.tb, err)
	}
	return len(entries)
}
