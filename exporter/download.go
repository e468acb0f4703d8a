package exporter

import (
	"context"
	"io"
	"strings"

	"trawl.example/trawl/exporter/format"
	"trawl.example/trawl/exporter/postprocess"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// Download is a file for a browser or a client. Nothing is read until Write is called.
type Download struct {
	Filename    string
	ContentType string
	// Bytes and SHA256 are known only for a stored file; Bytes is otherwise -1.
	Bytes  int64
	SHA256 string
	// Write streams the file. After an error the file is not whole, so break the connection.
	Write func(w io.Writer) error
}

// OpenBatch gives a closed batch's file, or an open one's rows so far as a whole document.
func (p *Plan) OpenBatch(ctx context.Context, c Config, batch model.Batch) (Download, error) {
	f, err := p.feed(batch.Feed)
	switch {
	case err != nil:
		return Download{}, err
	case batch.State == model.BatchOpen:
		return f.download(ctx, batch.Filename, f.rows(ctx, c, batch)), nil
	case batch.FileKey == "":
		return Download{}, noFile(batch)
	}
	// A missing file is told now, while the caller can still answer with an error.
	file, err := c.Own.Open(ctx, batch.FileKey)
	if err != nil {
		return Download{}, err
	}
	write := func(w io.Writer) error { return copyFile(ctx, c, batch, w) }
	return Download{batch.Filename, f.contentType(), batch.Bytes, batch.SHA256, write}, file.Close()
}

func noFile(batch model.Batch) error {
	return model.Refuse(model.ErrConflict, "batch %d has no file, but the run's items can be exported again: %s", batch.Number, batch.Note)
}

func copyFile(ctx context.Context, c Config, batch model.Batch, w io.Writer) error {
	file, err := c.Own.Open(ctx, batch.FileKey)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}

// Preview gives the first rows of any batch, as they are before the format and the plugins.
func (p *Plan) Preview(ctx context.Context, c Config, batch model.Batch, limit int) ([]model.Object, error) {
	f, err := p.feed(batch.Feed)
	if err != nil {
		return nil, err
	}
	rows := []model.Object{}
	for row, err := range f.rows(ctx, c, batch) {
		if err != nil {
			return nil, err
		}
		if rows = append(rows, model.Record{JSON: strings.Clone(row)}.Item().Fields); len(rows) >= limit {
			break
		}
	}
	return rows, nil
}

// Export gives the items of c.Run as one file, without crawling. With a feed's name it
// keeps that feed's filter and fields. The format is an extension, such as "xlsx" or
// "csv.gz"; without one it is the feed's own, with its plugins, or else JSON Lines.
func (p *Plan) Export(ctx context.Context, c Config, feedName, extension string) (Download, error) {
	f := &feed{Feed: model.Feed{Name: "items"}}
	if feedName != "" {
		named, err := p.feed(feedName)
		if err != nil {
			return Download{}, err
		}
		*f = *named
	}
	if feedName == "" || extension != "" {
		inner, compressors := postprocess.FromName("." + extension)
		var problems model.Problems
		shape := model.Feed{Format: strings.TrimPrefix(inner, "."), Fields: f.Fields, Postprocess: compressors}
		if f.encoding, problems = newEncoding("export", shape, p.module); len(problems) > 0 {
			return Download{}, model.Refuse(model.ErrBadInput, "the format %s", problems[0].Message)
		}
	}
	rows := f.rows(ctx, c, model.Batch{RunID: c.Run.ID, ToIndex: c.Run.Items})
	return f.download(ctx, runFilename(c.Run, f.Name)+f.extension(), rows), nil
}

// Whole gives all that a feed of c.Run wrote as one file: its only batch, or else its items again.
func (p *Plan) Whole(ctx context.Context, c Config, feedName string) (Download, error) {
	batches, err := c.Store.Batches(ctx, store.BatchQuery{RunID: c.Run.ID, Feed: feedName, Limit: 2})
	switch {
	case err != nil:
		return Download{}, err
	case len(batches) == 1:
		return p.OpenBatch(ctx, c, batches[0])
	}
	return p.Export(ctx, c, feedName, "")
}

// rows yields what the feed accepts in a range of records. The filter is asked
// once, so that a format that reads them twice gets the same rows both times.
func (f *feed) rows(ctx context.Context, c Config, span model.Batch) format.Rows {
	accept, next := f.filter(), span.FromIndex
	var chosen marks
	return rowsOf(ctx, c.Store, span, f.format, func(record model.Record) bool {
		if record.Index == next {
			next++
			// The feed left out an item that its filter failed on, and said so then.
			if accepted, _ := accept.accepts(ctx, record); accepted {
				chosen.set(record.Index - span.FromIndex)
			}
		}
		return chosen.has(record.Index - span.FromIndex)
	})
}

func (e encoding) download(ctx context.Context, filename string, rows format.Rows) Download {
	return Download{Filename: filename, ContentType: e.contentType(), Bytes: -1, Write: func(w io.Writer) error {
		out, err := e.open(ctx, w, filename)
		if err != nil {
			return err
		}
		for row, err := range rows {
			if err == nil {
				_, err = out.Try(row)
			}
			if err == nil {
				err = out.Keep()
			}
			if err != nil {
				return err
			}
		}
		if err := context.Cause(ctx); err != nil {
			return err
		}
		return out.finish(rows)
	}}
}
