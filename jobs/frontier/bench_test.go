package frontier_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"syscall"
	"testing"
	"time"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
	"trawl.example/trawl/model/store/storetest"
)

var (
	benchLinks = flag.Int("links", 100_000, "the size of the benchmark's frontier")
	benchStep  = flag.Int("checkpoint", 20_000, "the links in each of the benchmark's checkpoints")
)

// BenchmarkFrontier fills a frontier with links in no order, through a session and its checkpoints.
// It compares reading and acknowledging at the start with the same at the end:
//
//	go test ./jobs/frontier -run '^$' -bench Frontier/sqlite -benchtime 1x -timeout 1h -links 10000000
func BenchmarkFrontier(b *testing.B) {
	b.Run("sqlite", func(b *testing.B) {
		for b.Loop() {
			measure(b, localWorld(b))
		}
	})
	b.Run("postgres", func(b *testing.B) {
		for b.Loop() {
			s := storetest.OpenWith(b, store.Config{Folder: b.TempDir(), Postgres: storetest.Postgres(b)})
			measure(b, world{TB: b, store: s, home: s})
		}
	})
}

func measure(b *testing.B, w world) {
	const small = 20_000
	producer, random := w.start(model.Frontier{}), rand.New(rand.NewPCG(1, 2))
	fill := func(count int) time.Duration {
		began := time.Now()
		for range count {
			link := model.Request{URL: fmt.Sprintf("https://shop%d.example/product/%016x.html", random.IntN(10_000), random.Uint64())}
			if must(b, producer.Put(b.Context(), link)); producer.Unsaved() >= *benchStep {
				producer.checkpoint()
			}
		}
		producer.checkpoint()
		return time.Since(began)
	}
	tenth := *benchLinks / 10
	took := fill(small)
	b.ReportMetric(readRate(w), "reads/s(small)")
	took += fill(*benchLinks - small - tenth)
	last := fill(tenth)
	b.ReportMetric(readRate(w), "reads/s(full)")
	b.ReportMetric(float64(*benchLinks)/(took+last).Seconds(), "links/s")
	b.ReportMetric(float64(tenth)/last.Seconds(), "links/s(last-tenth)")
	b.ReportMetric(peakMemory(b)/1e6, "peak-MB")
	counts := w.counts(w.store)
	equal(b, "links", counts.Queued+counts.Done, int64(*benchLinks))
}

func readRate(w world) float64 {
	const links = 10_000
	began, r := time.Now(), w.start(model.Frontier{Consume: "all", MaxLinks: links})
	for batch := r.next(1000); len(batch) > 0; batch = r.next(1000) {
		for _, link := range batch {
			r.Done(link.Receipt, nil)
		}
		r.checkpoint()
	}
	r.end(model.ReasonFinished)
	return links / time.Since(began).Seconds()
}

// peakMemory is the most that this process has held, in bytes, with SQLite's share.
func peakMemory(b *testing.B) float64 {
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	if runtime.GOOS == "darwin" {
		return float64(usage.Maxrss)
	}
	return float64(usage.Maxrss) * 1024
}
