package web

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"trawl.example/trawl/model"
	"trawl.example/trawl/templates/pages"
	"trawl.example/trawl/web/results"
	"trawl.example/trawl/web/site"
)

// maxDays keeps a retention time well inside what a duration can hold.
const maxDays = 36500

func (s *Server) storagePage(ctx context.Context, _ site.Query) (site.View, error) {
	usage, err := s.service.Usage(ctx)
	if err != nil {
		return site.View{}, err
	}
	retention, err := s.service.Retention(ctx)
	return site.View{Component: pages.Storage(usage, retention)}, err
}

func (s *Server) setRetention(ctx context.Context, query site.Query) (string, string, error) {
	var retention model.Retention
	for _, field := range pages.RetentionFields(&retention) {
		typed := strings.TrimSpace(query.Get(field.Name))
		if typed == "" {
			continue
		}
		days, err := strconv.ParseFloat(typed, 64)
		if inRange := days >= 0 && days <= maxDays; err != nil || !inRange {
			return "", "", model.Refuse(model.ErrBadInput, "%s: %q is not a number of days up to %d; leave it empty to keep them for ever", field.Label, typed, maxDays)
		}
		*field.Value = model.Duration(time.Duration(days * float64(pages.Day)).Round(time.Second))
	}
	return "/settings/storage", "The retention times are saved.", s.service.SetRetention(ctx, retention)
}

func (s *Server) backup(c echo.Context) error {
	return results.Send(c.Response(), results.Backup(c.Request().Context(), s.service))
}

func (s *Server) workersPage(ctx context.Context, _ site.Query) (site.View, error) {
	workers, err := s.service.Workers(ctx)
	return site.View{Component: pages.Workers(workers), Live: true}, err
}

// health is open to anyone, so it keeps the cause for the log.
func (s *Server) health(c echo.Context) error {
	if err := s.service.Health(c.Request().Context()); err != nil {
		s.Logger.Error("health check failed", "error", err)
		return c.String(http.StatusServiceUnavailable, "unhealthy\n")
	}
	return c.String(http.StatusOK, "ok\n")
}

func (s *Server) metrics(metrics http.Handler) echo.HandlerFunc {
	return func(c echo.Context) error {
		if _, err := s.Identify(c.Request()); err != nil {
			c.Response().Header().Set("WWW-Authenticate", "Bearer")
			return c.String(site.Explain(err))
		}
		metrics.ServeHTTP(c.Response(), c.Request())
		return nil
	}
}
