// Package site holds what every group of pages needs: routes with roles, rendering and errors.
package site

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/access"
	"trawl.example/trawl/model/store"
	"trawl.example/trawl/templates"
	"trawl.example/trawl/web/demo"
	"trawl.example/trawl/web/watch"
)

// Config is what a Site needs.
type Config struct {
	Accounts *access.Accounts
	Logger   *slog.Logger
	// Prefix is the path that a proxy serves the dashboard under, with no slash at its end.
	Prefix  string
	Version string
}

// Site is the router. Its paths never hold the prefix.
type Site struct {
	Config
	Echo *echo.Echo
	// Streams ends every stream of events when the server stops.
	Streams *watch.Group
	pages   *watch.Hub[[]byte]
}

// New gives a site without routes.
func New(config Config) *Site {
	s := &Site{Config: config, Echo: echo.New(), Streams: watch.NewGroup()}
	s.pages = watch.NewHub[[]byte](s.Streams)
	s.Echo.HTTPErrorHandler = s.showError
	// X-Forwarded-For is believed only from a proxy on a loopback or private address.
	s.Echo.IPExtractor = echo.ExtractIPFromXFFHeader()
	s.Echo.Use(secureHeaders)
	return s
}

// GET adds a page or download for signed-in users with at least the role.
func (s *Site) GET(path string, role model.Role, handler echo.HandlerFunc) {
	s.Echo.GET(path, handler, s.Require(role))
}

// POST adds an action for signed-in users with at least the role. The CSRF token is checked.
func (s *Site) POST(path string, role model.Role, handler echo.HandlerFunc) {
	s.Echo.POST(path, handler, s.Require(role))
}

// Render answers with a page, or with a part of one. Only a whole page takes the flash message.
func (s *Site) Render(c echo.Context, status int, component templ.Component) error {
	return s.render(c, status, component, s.frame(c))
}

func (s *Site) render(c echo.Context, status int, component templ.Component, frame templates.Frame) error {
	if dest := c.Request().Header.Get("Sec-Fetch-Dest"); frame.Flash.Text == "" && (dest == "" || dest == "document") {
		frame.Flash = s.takeFlash(c)
	}
	page := templ.GetBuffer()
	defer templ.ReleaseBuffer(page)
	if err := component.Render(templates.WithFrame(c.Request().Context(), frame), page); err != nil {
		return fmt.Errorf("render the page: %w", err)
	}
	return c.HTMLBlob(status, page.Bytes())
}

func (s *Site) frame(c echo.Context) templates.Frame {
	frame := s.sharedFrame(c)
	frame.User, frame.CSRF, frame.Theme = Caller(c).Name, csrfToken(Session(c)), cookieValue(c.Request(), "trawl_theme")
	return frame
}

// sharedFrame is the same for all users of a role.
func (s *Site) sharedFrame(c echo.Context) templates.Frame {
	return templates.Frame{Prefix: s.Prefix, Version: s.Version, DemoHost: demo.Host, Role: Caller(c).Role}
}

// Redirect sends the browser to a path of the dashboard.
func (s *Site) Redirect(c echo.Context, path string) error {
	return c.Redirect(http.StatusSeeOther, s.Prefix+path)
}

// Query holds a request's path parameters and its query or form. It outlives the request.
type Query struct {
	url.Values
	Caller access.Caller
	// Streaming says that only the live parts will be shown. They are shared, so Caller has only a role.
	Streaming bool
}

// Int reads a number. Anything else is 0, which is the ID of nothing.
func (q Query) Int(name string) int64 {
	number, err := strconv.ParseInt(q.Get(name), 10, 64)
	if err != nil {
		return 0
	}
	return max(number, 0)
}

// Lines reads the text of a textarea, and undoes what a browser does to its line ends.
func (q Query) Lines(name string) string { return strings.ReplaceAll(q.Get(name), "\r\n", "\n") }

// QueryOf reads a request's parameters, as text that either database takes. Those of the path win.
func QueryOf(c echo.Context) Query {
	// Require and Open have already refused a form that cannot be read.
	_ = c.Request().ParseForm()
	values := c.Request().Form
	for _, name := range c.ParamNames() {
		value := c.Param(name)
		// Echo leaves parameters escaped when the path has an unusual escape.
		if plain, err := url.PathUnescape(value); err == nil && c.Request().URL.RawPath != "" {
			value = plain
		}
		values.Set(name, value)
	}
	for _, list := range values {
		for i := range list {
			list[i] = store.Storable(list[i])
		}
	}
	return Query{Values: values, Caller: Caller(c)}
}
