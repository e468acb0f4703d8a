package web

import (
	"context"

	"github.com/labstack/echo/v4"

	"trawl.example/trawl/exporter"
	"trawl.example/trawl/web/results"
	"trawl.example/trawl/web/site"
)

// download makes a handler of something that finds a file.
func download(find func(context.Context, site.Query) (exporter.Download, error)) echo.HandlerFunc {
	return func(c echo.Context) error {
		file, err := find(c.Request().Context(), site.QueryOf(c))
		if err != nil {
			return err
		}
		return results.Send(c.Response(), file)
	}
}

func (s *Server) batchFile(ctx context.Context, query site.Query) (exporter.Download, error) {
	return results.Batch(ctx, s.service, query.Int("id"))
}

func (s *Server) latestFile(ctx context.Context, query site.Query) (exporter.Download, error) {
	return results.Latest(ctx, s.service, query.Get("name"), query.Get("feed"), query.Get("format"))
}

func (s *Server) zipFile(ctx context.Context, query site.Query) (exporter.Download, error) {
	feeds, err := results.FeedsOf(ctx, s.service, query.Int("id"))
	if err != nil {
		return exporter.Download{}, err
	}
	return feeds.Zip(ctx, feeds.Config, query.Get("feed"))
}

func (s *Server) exportFile(ctx context.Context, query site.Query) (exporter.Download, error) {
	feeds, err := results.FeedsOf(ctx, s.service, query.Int("id"))
	if err != nil {
		return exporter.Download{}, err
	}
	return feeds.Export(ctx, feeds.Config, query.Get("feed"), query.Get("format")+query.Get("compression"))
}

func (s *Server) scrapedFile(ctx context.Context, query site.Query) (exporter.Download, error) {
	return results.File(ctx, s.service, query.Int("id"), query.Get("path"))
}
