package exporter_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"trawl.example/trawl/exporter"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
	"trawl.example/trawl/model/store/storetest"
)

const pairs = `{uri: "%(batch_id)d.jsonl", batch: {items: 2}}`

func TestStopLeavesNoGoroutine(t *testing.T) {
	s := storetest.Open(t)
	c := prepare(t, s, `{uri: "%(batch_id)d.jsonl.zst", batch: {items: 2}}`, model.Run{})
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	c.start().count(3).await("2/items/delivered 1//open")
	c.feeds.Stop()
	equal(t, "files and drafts", c.stored(), 1)
}

func TestTriggers(t *testing.T) {
	t.Parallel()
	for batch, want := range map[string]string{
		"{}":                           "6/end",
		"{items: 2}":                   "2/items 2/items 2/items",
		"{items: 4}":                   "4/items 2/end",
		"{size: 23}":                   "2/size 2/size 2/end",
		"{size: 24}":                   "3/size 3/size",
		"{size: 1}":                    "1/size 1/size 1/size 1/size 1/size 1/size",
		"{duration: 1h}":               "6/end",
		`{when: "item.n in [1, 5]"}`:   "1/when 4/when 1/end",
		`{when: "batch.bytes >= 32"}`:  "4/when 2/end",
		`{when: "item.absent > 1"}`:    "6/end",
		`{when: "batch.seconds >= 0"}`: "1/when 1/when 1/when 1/when 1/when 1/when",
		`{when: "item.n - batch.first.n == 2 and batch.items == 3"}`: "3/when 3/when",
		`{items: 3, when: "item.n == 1"}`:                            "1/when 3/items 2/end",
	} {
		t.Run(batch, func(t *testing.T) {
			c := start(t, "{batch: "+batch+"}").count(6)
			equal(t, "lost", c.finish(complete).Lost, 0)
			equal(t, "batches", strings.ReplaceAll(c.summary(), "/delivered", ""), want)
		})
	}
}

func TestSizeCountsAHeaderThatGrows(t *testing.T) {
	t.Parallel()
	// The new column lengthens the header and both earlier rows, to 20 bytes in all.
	for size, want := range map[string]string{"20": "1.csv[1 2 3]", "19": "1.csv[1 2] 2.csv[3]"} {
		c := start(t, `{uri: "%(batch_id)d.csv", batch: {size: `+size+`}}`).count(2)
		c.commit(item("item", `{"n":3,"bcd":4}`))
		c.finish(complete)
		equal(t, "files", c.listing(), want)
	}
}

func TestDurationFiresWhileNoItemComes(t *testing.T) {
	t.Parallel()
	c := start(t, `{uri: "%(batch_id)d.json", batch: {duration: 200ms}}`).count(1)
	c.await("1/duration/delivered")
	c.count(1).await("1/duration/delivered 1/duration/delivered")
	c.finish(complete)
	equal(t, "files", c.listing(), "1.json[1] 2.json[2]")
}

func TestABatchIsDeliveredWhileTheCrawlStalls(t *testing.T) {
	t.Parallel()
	c := start(t, pairs).count(3)
	c.await("2/items/delivered 1//open")
	equal(t, "files", c.listing(), "1.jsonl[1 2]")
	open := c.batches()[1]
	equal(t, "the open batch's bytes", open.Bytes, 8)
	c.count(1).finish(complete)
	equal(t, "files", c.listing(), "1.jsonl[1 2] 2.jsonl[3 4]")
	equal(t, "the closed batch's ID", c.batches()[1].ID, open.ID)
}

func TestAResumeLeavesDeliveredFilesAlone(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		c := prepare(t, s, pairs, model.Run{}).start().count(4)
		c.await("2/items/delivered 2/items/delivered")
		before, err := os.Stat(c.path("2.jsonl"))
		must(t, err)
		c.resume()
		c.count(2).finish(complete)
		equal(t, "files", c.listing(), "1.jsonl[1 2] 2.jsonl[3 4] 3.jsonl[5 6]")
		after, err := os.Stat(c.path("2.jsonl"))
		must(t, err)
		equal(t, "the same file", os.SameFile(before, after) && before.ModTime().Equal(after.ModTime()), true)
	})
}

func TestAResumeRebuildsTheOpenBatchAndItsCounts(t *testing.T) {
	t.Parallel()
	c := start(t, `{uri: all.json.gz.bz2, filter: {where: "odd(item)"}}`).count(4)
	eventually(t, c.counts, "items:2/2/0")
	c.resume()
	c.count(3).finish(complete)
	equal(t, "files", c.listing(), "all.json.gz.bz2[1 3 5 7]")
	equal(t, "counts", c.counts(), "items:4/3/0")
	equal(t, "batches", c.summary(), "4/end/delivered")
}

func TestFinishCanBeRepeatedAfterACrash(t *testing.T) {
	t.Parallel()
	c := start(t, `{uri: "%(batch_time)s.csv", batch: {items: 2}}, {uri: none.json, filter: {types: [absent]}, store_empty: true}`).count(3)
	c.finish(complete)
	files, batches := c.listing(), len(c.batches())
	// The crash came after the files were published, and before their rows said so.
	must(t, c.Store.MoveBatches(t.Context(), store.BatchQuery{RunID: c.Run.ID}, model.BatchDelivering, ""))
	c.resume()
	equal(t, "lost", c.finish(complete).Lost, 0)
	equal(t, "files", c.listing(), files)
	equal(t, "batches", strings.Count(c.summary(), "delivered"), batches)
}

func TestAThawedWorkerChangesNothing(t *testing.T) {
	t.Parallel()
	c := start(t, `{uri: "%(batch_id)d.jsonl", overwrite: true, batch: {items: 3}}`).count(1)
	c.await("1//open")
	stale := c.feeds
	c.takeOver()
	c.finish(complete)
	c.count(2)
	stale.Committed(c.latest)
	if err := <-stale.Failed(); !errors.Is(err, model.ErrLeaseLost) && !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the stale worker stopped with %v", err)
	}
	equal(t, "files", c.listing(), "1.jsonl[1]")
	equal(t, "the stored file", c.read(c.plan.OpenBatch(t.Context(), c.Config, c.batches()[0])), "1.jsonl[1]")
	equal(t, "files and drafts", c.stored(), 1)
}

func TestFiltersCountForEachFeed(t *testing.T) {
	t.Parallel()
	c := start(t, `{name: cheap, uri: cheap.csv, filter: {types: [product], where: "item.price < 20"}, fields: [{name: price, as: n}]},
		{name: none, uri: none.csv, filter: {types: [prodcut]}}`)
	c.commit(item("product", `{"price":5}`), item("product", `{"price":25}`), item("product", `{"price":null}`), item("review", `{"price":1}`))
	result := c.finish(complete)
	equal(t, "files", c.listing(), "cheap.csv[5]")
	equal(t, "counts", c.counts(), "cheap:1/3/0 none:0/4/0")
	equal(t, "lost", result.Lost, 0)
	contains(t, result.Notes, "The feed none accepted no item")
}

func TestErrorsAreNeverASuccess(t *testing.T) {
	t.Parallel()
	for _, want := range []struct{ feed, files, note string }{
		{`filter: {where: "6 // (item.n - 3)"}`, "1.jsonl[1 2 4]", "filter.where: floored division by zero (item 3, from https://shop.example/)"},
		{`batch: {when: "item.n == 3 and fail('no')"}`, "1.jsonl[1 2 3 4]", "batch.when: "},
		{`batch: {items: 1}, postprocess: [{use: script, process: choke}]`, "1.jsonl[1] 2.jsonl[2] 4.jsonl[4]", "script line 7, in choke"},
	} {
		c := start(t, `{uri: "%(batch_id)d.jsonl", `+want.feed+`}`).count(4)
		c.finish(complete)
		c.resume()
		result := c.finish(complete)
		equal(t, "files", c.listing(), want.files)
		equal(t, "lost", result.Lost, 1)
		contains(t, result.Notes, want.note)
	}
}

func TestAScriptReadsTextBeforeItIsEncoded(t *testing.T) {
	t.Parallel()
	c := start(t, `{uri: a.csv, encoding: latin1, postprocess: [{use: script, process: redact, options: {word: "café"}}]}`)
	c.commit(item("item", `{"a":"café olé"}`), item("item", `{"a":"5 €"}`))
	result := c.finish(complete)
	equal(t, "the file", c.file("a.csv"), "a\r\n*** ol\xe9\r\n5 &#8364;\r\n")
	equal(t, "lost", result.Lost, 1)
	contains(t, result.Notes, "lacks the character '€'")
}

func TestStoreEmpty(t *testing.T) {
	t.Parallel()
	for status, want := range map[model.Status]string{model.Succeeded: "b1.json[]", model.Failed: ""} {
		c := start(t, `{uri: a.json}, {uri: "b%(batch_id)d.json", store_empty: true, batch: {items: 2}}`)
		c.finish(exporter.Ending{Status: status})
		equal(t, "files", c.listing(), want)
	}
}

func TestAFaultOfTrawlsOwnStorageStopsTheRun(t *testing.T) {
	t.Parallel()
	c := prepare(t, storetest.Open(t), "", model.Run{})
	must(t, os.WriteFile(c.data+"/files/runs", nil, 0o600))
	c.start().count(1)
	contains(t, <-c.feeds.Failed(), "feed items: ")
	if _, err := c.feeds.Finish(t.Context(), complete); err == nil {
		t.Error("Finish reported no error")
	}
}
