package web

import (
	"io/fs"
	"net/http"

	"github.com/labstack/echo/v4"

	"trawl.example/trawl/static"
)

// asset needs no sign-in, because the sign-in page has styles too.
func asset(c echo.Context) error {
	if info, err := fs.Stat(static.Files, c.Param("*")); err != nil || info.IsDir() {
		return echo.ErrNotFound
	}
	if c.Param("version") == static.Version() {
		c.Response().Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(c.Response(), c.Request(), static.Files, c.Param("*"))
	return nil
}

// demoPolicy lets the demo site's pages show, but neither run scripts nor send forms.
const demoPolicy = "sandbox allow-same-origin; default-src 'none'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; frame-ancestors 'none'"

func (s *Server) showDemo(c echo.Context) error {
	if s.demo == nil {
		return echo.ErrNotFound
	}
	// The demo site sets a policy of its own, which must not have the last word.
	c.Response().Before(func() { c.Response().Header().Set("Content-Security-Policy", demoPolicy) })
	request := c.Request().Clone(c.Request().Context())
	request.Header.Del("Cookie")
	http.StripPrefix("/demo", s.demo).ServeHTTP(c.Response(), request)
	return nil
}
