package results

import (
	"context"
	"io"
	"mime"
	"net/http"
	"strconv"
	"time"

	"trawl.example/trawl/exporter"
	"trawl.example/trawl/jobs"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// LinesType is the media type of JSON Lines.
const LinesType = "application/x-ndjson"

// Feeds is a run's feeds, ready to read from.
type Feeds struct {
	*exporter.Plan
	Config exporter.Config
}

// FeedsOf opens the feeds of a run.
func FeedsOf(ctx context.Context, service *jobs.Service, runID int64) (Feeds, error) {
	run, err := service.Store.RunWithoutBatches(ctx, runID)
	if err != nil {
		return Feeds{}, err
	}
	plan, config, err := service.Engine.Feeds(ctx, run)
	return Feeds{plan, config}, err
}

// Batch gives a closed batch's file, or an open one's rows so far.
func Batch(ctx context.Context, service *jobs.Service, id int64) (exporter.Download, error) {
	batch, err := service.Store.Batch(ctx, id)
	if err != nil {
		return exporter.Download{}, err
	}
	feeds, err := FeedsOf(ctx, service, batch.RunID)
	if err != nil {
		return exporter.Download{}, err
	}
	return feeds.OpenBatch(ctx, feeds.Config, *batch)
}

// Latest gives a feed's latest good data as one file: in its own format, unless an extension such as csv.gz names another.
func Latest(ctx context.Context, service *jobs.Service, spider, feed, extension string) (exporter.Download, error) {
	run, err := service.Store.LatestGoodRun(ctx, spider, feed)
	if err != nil {
		return exporter.Download{}, err
	}
	plan, config, err := service.Engine.Feeds(ctx, run)
	switch {
	case err != nil:
		return exporter.Download{}, err
	case extension != "":
		return plan.Export(ctx, config, feed, extension)
	}
	return plan.Whole(ctx, config, feed)
}

// Backup gives the file that trawl restore reads.
func Backup(ctx context.Context, service *jobs.Service) exporter.Download {
	return exporter.Download{
		Filename: time.Now().UTC().Format("trawl-2006-01-02-1504.tar.gz"), ContentType: "application/gzip", Bytes: -1,
		Write: func(w io.Writer) error { return service.Backup(ctx, w) },
	}
}

// Attach makes a response a file to save, which a browser never shows as a page.
func Attach(header http.Header, filename string) {
	header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": filename}))
	header.Set("Content-Type", "application/octet-stream")
}

// Send streams a download. After an error the file is not whole, so the caller must break the connection.
func Send(w http.ResponseWriter, file exporter.Download) error {
	Attach(w.Header(), file.Filename)
	w.Header().Set("Content-Type", file.ContentType)
	if file.Bytes >= 0 {
		w.Header().Set("Content-Length", strconv.FormatInt(file.Bytes, 10))
	}
	if file.SHA256 != "" {
		w.Header().Set("ETag", `"`+file.SHA256+`"`)
	}
	return file.Write(w)
}

// RedeliverAll sends a feed's held or failed batches in order, and stops at the first that fails.
func RedeliverAll(ctx context.Context, service *jobs.Service, runID int64, feed string, state model.BatchState) (sent int, err error) {
	if state != model.BatchHeld && state != model.BatchFailed {
		return 0, model.Refuse(model.ErrBadInput, "only held and failed batches can be sent again")
	}
	for batch, err := range service.Store.EachBatch(ctx, store.BatchQuery{RunID: runID, Feed: feed, State: state}) {
		if err == nil {
			err = service.Redeliver(ctx, batch.ID)
		}
		if err != nil {
			return sent, err
		}
		sent++
	}
	return sent, nil
}
