package site

import (
	"bytes"
	"context"
	"net/http"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/access"
	"trawl.example/trawl/templates"
	"trawl.example/trawl/web/watch"
)

// View is a loaded page.
type View struct {
	templ.Component
	// Live says that the page's templates.LiveParts may still change.
	Live bool
}

// Loader reads what a page shows.
type Loader func(ctx context.Context, query Query) (View, error)

// Page adds a page for signed-in users with at least the role. Asked for server-sent events,
// the same URL streams the page's live parts, rendered once for all viewers of one role.
func (s *Site) Page(path string, role model.Role, load Loader) {
	s.GET(path, role, func(c echo.Context) error {
		if c.Request().Header.Get("Accept") == "text/event-stream" {
			return s.stream(c, load)
		}
		return s.Show(c, load)
	})
}

// Show loads a page and answers with it.
func (s *Site) Show(c echo.Context, load Loader) error {
	view, err := load(c.Request().Context(), QueryOf(c))
	if err != nil {
		return err
	}
	frame := s.frame(c)
	frame.Live = view.Live
	return s.render(c, http.StatusOK, view, frame)
}

// Again shows a form's page again, with why it was refused and with what was typed.
func (s *Site) Again(c echo.Context, refusal error, load Loader) error {
	status, message := Explain(refusal)
	if status == http.StatusInternalServerError {
		return refusal
	}
	query := QueryOf(c)
	view, err := load(c.Request().Context(), query)
	if err != nil {
		return err
	}
	frame := s.frame(c)
	frame.Flash, frame.Typed = templates.Flash{Tone: templates.Bad, Text: templates.Capital(message)}, query.Values
	return s.render(c, status, view, frame)
}

func (s *Site) stream(c echo.Context, load Loader) error {
	frame := s.sharedFrame(c)
	query := QueryOf(c)
	query.Streaming, query.Caller = true, access.Caller{Role: frame.Role}
	poll := func(ctx context.Context) ([]byte, bool, error) {
		view, err := load(ctx, query)
		if err != nil {
			return nil, false, err
		}
		var parts bytes.Buffer
		err = templ.RenderFragments(templates.WithFrame(ctx, frame), &parts, view, templates.LiveParts)
		return parts.Bytes(), !view.Live, err
	}

	// Each stream ends in time and is opened anew, so one cannot outlast its session for long.
	ctx, cancel := context.WithTimeout(c.Request().Context(), watch.Recheck)
	defer cancel()
	events := watch.NewEvents(c.Response())
	var sent []byte
	for update := range s.pages.Watch(ctx, string(frame.Role)+c.Request().URL.RequestURI(), poll) {
		if status, _ := Explain(update.Err); update.Err != nil && status != http.StatusNotFound {
			s.Logger.Warn("live update failed", "path", c.Request().URL.Path, "error", update.Err)
			break
		}
		if update.Err == nil && !bytes.Equal(update.Value, sent) && events.Send("message", update.Value) != nil {
			break
		}
		if sent = update.Value; update.Last && events.Send("end", nil) != nil {
			break
		}
	}
	return nil
}
