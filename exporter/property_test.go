package exporter_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"trawl.example/trawl/exporter/exportertest"
	"trawl.example/trawl/exporter/format"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store/storetest"
)

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// randomFeed accepts the products whose n is not a multiple of three.
func randomFeed(r *rand.Rand) (feed string, size int) {
	name, script := "%(batch_id)05d."+pick(r, format.Names()...), ""
	if size = 1 + r.IntN(300); strings.HasSuffix(name, "xlsx") || strings.HasSuffix(name, "parquet") {
		size *= 30
	} else if r.IntN(3) == 0 {
		script = ", postprocess: [{use: script, process: same}]"
	}
	for range r.IntN(3) {
		name += pick(r, ".gz", ".bz2", ".xz", ".lzma", ".zst")
	}
	triggers := "duration: " + pick(r, "1h", "1h", "2ms") + pick(r, "", fmt.Sprint(", items: ", 1+r.IntN(9))) + pick(r, "", `, when: "item.n % 7 == 0"`)
	if size = pick(r, 0, size); size > 0 {
		triggers += fmt.Sprint(", size: ", size)
	}
	return fmt.Sprintf(`{uri: "%s", filter: {types: [product], where: "item.n %% 3"}, batch: {%s}%s}`, name, triggers, script), size
}

func randomItem(r *rand.Rand, n int) (model.Item, exportertest.Row) {
	fields, row := model.Object{{Name: "n", Value: json.Number(fmt.Sprint(n))}}, exportertest.Row{}
	for range r.IntN(4) {
		fields = fields.With(pick(r, "a", "b", "two words", "名"), pick[any](r,
			nil, "", "a,\"b\"\nc", "<é&😀>", strings.Repeat("long ", r.IntN(40))+".", json.Number("-2.5"), json.Number("12345678901234567890123")))
	}
	for _, field := range fields {
		if model.Filled(field.Value) {
			row[field.Name] = model.Text(field.Value)
		}
	}
	return model.Item{Type: pick(r, "product", "product", "review"), Fields: fields}, row
}

func TestBatchesReadBackAsExactlyTheAcceptedItems(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t)
	for seed := range uint64(60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			feed, size := randomFeed(r)
			t.Log(feed)
			c := prepare(t, s, feed, model.Run{}).start()
			want := c.crawlAtRandom(r)
			equal(t, "lost", c.finish(complete).Lost, 0)
			if got := c.readBack(size); !reflect.DeepEqual(got, want) {
				t.Errorf("read %v\nwant %v", got, want)
			}
			equal(t, "counts", c.counts(), fmt.Sprintf("items:%d/%d/0", len(want), int(c.Run.Items)-len(want)))
		})
	}
}

// crawlAtRandom stops and resumes between checkpoints, wherever the feed has got to.
func (c *crawl) crawlAtRandom(r *rand.Rand) (accepted []exportertest.Row) {
	n := 0
	for range 1 + r.IntN(5) {
		items := make([]model.Item, r.IntN(15))
		for i := range items {
			var row exportertest.Row
			n++
			if items[i], row = randomItem(r, n); items[i].Type == "product" && n%3 != 0 {
				accepted = append(accepted, row)
			}
		}
		c.commit(items...)
		if r.IntN(2) == 0 {
			time.Sleep(time.Duration(r.IntN(8000)) * time.Microsecond)
			c.resume()
		}
	}
	return accepted
}

func (c *crawl) readBack(size int) (all []exportertest.Row) {
	files, err := os.ReadDir(c.Targets.Folder)
	must(c.tb, err)
	batches := c.batches()
	equal(c.tb, "files", len(files), len(batches))
	equal(c.tb, "files in Trawl's own storage", c.stored(), len(batches))
	for _, batch := range batches {
		name, plain, err := exportertest.Unpack(batch.URI, []byte(c.file(batch.URI)))
		must(c.tb, err)
		rows, err := exportertest.Read(name, plain)
		must(c.tb, err)
		if len(rows) == 0 || int64(len(rows)) != batch.Items || size > 0 && len(plain) > size && len(rows) > 1 {
			c.tb.Errorf("%s has %d rows in %d bytes; its batch says %d", name, len(rows), len(plain), batch.Items)
		}
		all = append(all, rows...)
	}
	return all
}
