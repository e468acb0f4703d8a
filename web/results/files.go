package results

import (
	"context"
	"io"
	"regexp"

	"trawl.example/trawl/exporter"
	"trawl.example/trawl/jobs"
	"trawl.example/trawl/jobs/crawl"
	"trawl.example/trawl/model"
)

var filePath = regexp.MustCompile(`^\w+(\.\w+)?$`)

// File gives what a field of type file saved in Trawl's own storage, by the path in the item.
func File(ctx context.Context, service *jobs.Service, runID int64, path string) (exporter.Download, error) {
	if !filePath.MatchString(path) {
		return exporter.Download{}, model.Refuse(model.ErrNotFound, "run %d has no file %q", runID, path)
	}
	// Whatever a site sent, it goes on as plain bytes.
	return exporter.Download{Filename: path, ContentType: "application/octet-stream", Bytes: -1, Write: func(w io.Writer) error {
		file, err := service.Own.Open(ctx, crawl.FileKey(runID, path))
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(w, file)
		return err
	}}, nil
}
