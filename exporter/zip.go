package exporter

import (
	"context"
	"encoding/json"
	"io"
	"path"
	"time"

	"github.com/klauspost/compress/zip"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

type manifest struct {
	Spider string            `json:"spider"`
	Run    int64             `json:"run"`
	Status model.Status      `json:"status"`
	Feeds  []model.FeedStats `json:"feeds"`
	Files  []manifestEntry   `json:"files"`
}

type manifestEntry struct {
	// Path is empty for a batch that has no file: it is open, or its post-processing failed.
	Path    string           `json:"path,omitempty"`
	Feed    string           `json:"feed"`
	Number  int              `json:"number"`
	Items   int64            `json:"items"`
	Bytes   int64            `json:"bytes"`
	SHA256  string           `json:"sha256"`
	Trigger string           `json:"trigger"`
	State   model.BatchState `json:"state"`
}

// Zip gives the closed batches of c.Run, or of one of its feeds, in a folder
// for each feed, beside a manifest.json of counts and SHA-256 sums.
func (p *Plan) Zip(ctx context.Context, c Config, feedName string) (Download, error) {
	if feedName != "" {
		if _, err := p.feed(feedName); err != nil {
			return Download{}, err
		}
	}
	write := func(w io.Writer) error { return p.writeZip(ctx, c, feedName, zip.NewWriter(w)) }
	return Download{Filename: runFilename(c.Run, "batches.zip"), ContentType: "application/zip", Bytes: -1, Write: write}, nil
}

func (p *Plan) writeZip(ctx context.Context, c Config, feedName string, archive *zip.Writer) error {
	stats, err := c.Store.FeedStats(ctx, c.Run.ID)
	if err != nil {
		return err
	}
	list := manifest{c.Run.Spider, c.Run.ID, c.Run.Status, stats, []manifestEntry{}}
	for b, err := range c.Store.EachBatch(ctx, store.BatchQuery{RunID: c.Run.ID, Feed: feedName}) {
		entry := manifestEntry{"", b.Feed, b.Number, b.Items, b.Bytes, b.SHA256, b.Trigger, b.State}
		if err == nil && b.FileKey != "" {
			entry.Path = path.Join(b.Feed, b.Filename)
			err = p.addToZip(ctx, c, archive, entry.Path, b)
		}
		if err != nil {
			return err
		}
		list.Files = append(list.Files, entry)
	}
	w, err := archive.CreateHeader(&zip.FileHeader{Name: "manifest.json", Method: zip.Deflate, Modified: time.Now()})
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(list); err != nil {
		return err
	}
	return archive.Close()
}

func (p *Plan) addToZip(ctx context.Context, c Config, archive *zip.Writer, name string, batch model.Batch) error {
	header := &zip.FileHeader{Name: name, Method: zip.Store, Modified: *batch.ClosedAt}
	if f, err := p.feed(batch.Feed); err == nil && f.format.Text() && f.chain.Extension() == "" {
		header.Method = zip.Deflate
	}
	w, err := archive.CreateHeader(header)
	if err != nil {
		return err
	}
	return copyFile(ctx, c, batch, w)
}
