package exporter_test

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"testing"

	"trawl.example/trawl/exporter"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
	"trawl.example/trawl/model/store/storetest"
)

const oddTriples = `{name: odd, uri: "%(batch_id)d/a.json.gz", filter: {where: "odd(item)"}, batch: {items: 3}}`

func TestAnyBatchCanBeReadWhileTheRunGoesOn(t *testing.T) {
	t.Parallel()
	c := start(t, oddTriples).count(10)
	c.await("3/items/delivered 2//open")
	for i, want := range []string{"shop-1-odd-00001.json.gz[1 3 5]", "shop-1-odd-00002.json.gz[7 9]"} {
		equal(t, "the download", c.read(c.plan.OpenBatch(t.Context(), c.Config, c.batches()[i])), want)
	}
	for i, want := range []string{"[[{n 1}] [{n 3}]]", "[[{n 7}] [{n 9}]]"} {
		rows, err := c.plan.Preview(t.Context(), c.Config, c.batches()[i], 2)
		must(t, err)
		equal(t, "the preview", fmt.Sprint(rows), want)
	}
}

func TestTheZipAgreesWithItsManifest(t *testing.T) {
	t.Parallel()
	c := start(t, oddTriples+", {name: all, format: csv}").count(8)
	c.end(complete)
	_, data := c.fetch(c.plan.Zip(t.Context(), c.Config, ""))
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	must(t, err)
	var manifest struct {
		Files []struct {
			Path, SHA256 string
			Items        int
		}
	}
	text, err := fs.ReadFile(archive, "manifest.json")
	must(t, errors.Join(err, json.Unmarshal(text, &manifest)))
	got := map[string]string{}
	for _, entry := range manifest.Files {
		file, err := fs.ReadFile(archive, entry.Path)
		must(t, err)
		equal(t, "the sum", entry.SHA256, fmt.Sprintf("%x", sha256.Sum256(file)))
		got[entry.Path] = fmt.Sprint(entry.Items, numbers(t, entry.Path, file))
	}
	equal(t, "files", fmt.Sprint(got),
		"map[all/shop-1-all.csv:8[1 2 3 4 5 6 7 8] odd/shop-1-odd-00001.json.gz:3[1 3 5] odd/shop-1-odd-00002.json.gz:1[7]]")
}

func TestARunCanBeExportedAgain(t *testing.T) {
	t.Parallel()
	c := start(t, oddTriples).count(8)
	c.end(complete)
	for _, extension := range []string{"jsonl", "json", "csv.zst", "xml", "xlsx", "parquet"} {
		equal(t, "every item", c.read(c.plan.Export(t.Context(), c.Config, "", extension)), "shop-1-items."+extension+"[1 2 3 4 5 6 7 8]")
		equal(t, "the feed's items", c.read(c.plan.Export(t.Context(), c.Config, "odd", extension)), "shop-1-odd."+extension+"[1 3 5 7]")
	}
	if _, err := c.plan.Export(t.Context(), c.Config, "", "pdf"); !errors.Is(err, model.ErrBadInput) {
		t.Errorf("an unknown format: %v", err)
	}
	if _, err := c.plan.Export(t.Context(), c.Config, "even", "csv"); !errors.Is(err, model.ErrNotFound) {
		t.Errorf("an unknown feed: %v", err)
	}
}

func TestTheLatestGoodDataSkipsBadRuns(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		if _, err := s.LatestGoodRun(t.Context(), "shop", "odd"); !errors.Is(err, model.ErrNotFound) {
			t.Fatalf("before any run: %v", err)
		}
		run := func(feeds string, like model.Run, end exporter.Ending) *crawl {
			c := prepare(t, s, feeds, like).start().count(8)
			c.end(end)
			return c
		}
		run(oddTriples, model.Run{}, complete)
		good := run(oddTriples, model.Run{}, incomplete)
		run(oddTriples, model.Run{}, exporter.Ending{Status: model.Partial})
		run(oddTriples, model.Run{Drift: "half the items"}, incomplete)
		run("{name: odd}", model.Run{Kind: model.KindTest}, incomplete)
		run("{name: other}", model.Run{}, complete)

		latest, err := s.LatestGoodRun(t.Context(), "shop", "odd")
		must(t, err)
		equal(t, "the run", latest.ID, good.Run.ID)
		equal(t, "its data", good.read(good.plan.Whole(t.Context(), good.Config, "odd")), "shop-2-odd.json.gz[1 3 5 7]")
	})
}
