package exporter_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"testing"
	"time"

	"trawl.example/trawl/exporter/format"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
	"trawl.example/trawl/model/store/storetest"
)

var benchItems = flag.Int("items", 1_000_000, "how many items BenchmarkExport exports")

const memoryLimit = 250e6

// BenchmarkExport writes one batch of items of about 270 bytes, and delivers it to a folder.
func BenchmarkExport(b *testing.B) {
	var names []string
	for _, name := range format.Names() {
		for _, compression := range []string{"", ".gz", ".bz2", ".xz", ".zst"} {
			names = append(names, name+compression)
		}
	}
	for _, name := range names {
		b.Run(name, func(b *testing.B) {
			var peak float64
			for b.Loop() {
				b.StopTimer()
				c := prepare(b, storetest.Open(b), "{uri: a."+name+"}", model.Run{})
				c.commitProducts(*benchItems)
				stop := watchMemory()
				b.StartTimer()
				c.start().finish(complete)
				peak = max(peak, stop())
				equal(b, "batches", c.summary(), fmt.Sprint(*benchItems, "/end/delivered"))
				b.ReportMetric(float64(c.batches()[0].Bytes)/1e6, "file-MB")
			}
			b.ReportMetric(float64(b.N**benchItems)/b.Elapsed().Seconds(), "items/s")
			if b.ReportMetric(peak/1e6, "peak-MB"); peak > memoryLimit {
				b.Errorf("the export took %.0f MB", peak/1e6)
			}
		})
	}
}

func (c *crawl) commitProducts(count int) {
	r := rand.New(rand.NewPCG(1, 1))
	words := strings.Fields("oak steel lamp chair table linen blue small handmade vintage café shelf with for the and of kitchen garden wool")
	var fields []byte
	for c.Run.Items < int64(count) {
		var checkpoint store.Checkpoint
		for range min(5000, int64(count)-c.Run.Items) {
			c.Run.Items++
			fields = fmt.Appendf(fields[:0], `{"id":%d,"title":"%s %s","price":%d.%02d,"in_stock":%t,"tags":["%s","%s"],"url":"https://shop.example/item/%[1]d.html","text":"`,
				c.Run.Items, pick(r, words...), pick(r, words...), r.IntN(500), r.IntN(100), r.IntN(2) == 0, pick(r, words...), pick(r, words...))
			for range 20 {
				fields = append(append(fields, pick(r, words...)...), ' ')
			}
			checkpoint.Items.Add("product", "https://shop.example/", append(fields, `end"}`...))
		}
		checkpoint.Counters = c.Run.Counters
		must(c.tb, c.Store.Commit(c.tb.Context(), c.Lease, &checkpoint))
	}
}

// watchMemory follows all that the Go runtime holds of the system's memory, until stop gives its peak.
func watchMemory() (stop func() float64) {
	debug.FreeOSMemory()
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	ask, answer := make(chan struct{}), make(chan float64)
	go func() {
		for peak := uint64(0); ; {
			metrics.Read(samples)
			peak = max(peak, samples[0].Value.Uint64()-samples[1].Value.Uint64())
			select {
			case <-time.After(5 * time.Millisecond):
			case <-ask:
				answer <- float64(peak)
				return
			}
		}
	}()
	return func() float64 { close(ask); return <-answer }
}

// BenchmarkOneItemBatches delivers a thousand files to a folder, each synced to disk.
func BenchmarkOneItemBatches(b *testing.B) {
	const batches = 1000
	for _, name := range []string{"jsonl", "csv.gz", "jsonl.xz"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				c := start(b, `{uri: "%(batch_id)d.`+name+`", batch: {items: 1}}`).count(batches)
				c.finish(complete)
				equal(b, "delivered", strings.Count(c.summary(), "delivered"), batches)
			}
			b.ReportMetric(float64(b.N*batches)/b.Elapsed().Seconds(), "batches/s")
		})
	}
}

// BenchmarkDurationLateness measures from when a batch is due until its file is delivered.
func BenchmarkDurationLateness(b *testing.B) {
	const duration, allowed = 100 * time.Millisecond, 250 * time.Millisecond
	c := start(b, fmt.Sprintf(`{uri: "%%(batch_id)d.jsonl", batch: {duration: %s}}`, duration))
	var worst, total time.Duration
	for b.Loop() {
		c.count(1)
		due := time.Now().Add(duration)
		c.await(strings.TrimSpace(strings.Repeat("1/duration/delivered ", int(c.Run.Items))))
		late := c.batches()[c.Run.Items-1].DeliveredAt.Sub(due)
		worst, total = max(worst, late), total+late
	}
	b.ReportMetric(total.Seconds()*1000/float64(b.N), "mean-late-ms")
	if b.ReportMetric(worst.Seconds()*1000, "worst-late-ms"); worst > allowed {
		b.Errorf("a batch was %v late", worst)
	}
}
