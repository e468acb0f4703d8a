package site

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/labstack/echo/v4"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/access"
	"trawl.example/trawl/model/store"
	"trawl.example/trawl/templates"
)

var statuses = []struct {
	kind   error
	status int
}{
	{model.ErrNotFound, http.StatusNotFound},
	{model.ErrConflict, http.StatusConflict},
	{model.ErrBadInput, http.StatusUnprocessableEntity},
	{model.ErrForbidden, http.StatusForbidden},
	{access.ErrUnauthorized, http.StatusUnauthorized},
	{access.ErrTooManyAttempts, http.StatusTooManyRequests},
}

// Explain gives an error's HTTP status, and words that are safe to show.
// An error that is no fault of the user's gets 500, and belongs in the log.
func Explain(err error) (status int, message string) {
	for _, known := range statuses {
		if errors.Is(err, known.kind) {
			return known.status, err.Error()
		}
	}
	if _, ok := errors.AsType[model.Problems](err); ok {
		return http.StatusUnprocessableEntity, err.Error()
	}
	if large, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return http.StatusRequestEntityTooLarge, fmt.Sprintf("the request is larger than %s", model.Size(large.Limit))
	}
	if refusal, ok := errors.AsType[*echo.HTTPError](err); ok && refusal.Code < http.StatusInternalServerError {
		return refusal.Code, fmt.Sprint(refusal.Message)
	}
	if store.DiskFull(err) {
		return http.StatusInsufficientStorage, "the server's disk is full; make room and try again"
	}
	return http.StatusInternalServerError, "something went wrong in Trawl; the server's log has the cause"
}

// DropFileHeaders takes back what a download has said of its file, when an error goes in its place.
func DropFileHeaders(header http.Header) {
	for _, name := range []string{"Content-Disposition", "Content-Type", "Content-Length", "ETag"} {
		header.Del(name)
	}
}

// showError answers with a page or, to a script that accepts only JSON, with {"error": message}.
func (s *Site) showError(err error, c echo.Context) {
	r := c.Request()
	if r.Context().Err() != nil {
		return
	}
	status, message := Explain(err)
	if errors.Is(err, echo.ErrNotFound) {
		message = "there is no page at this address"
	}
	if status >= http.StatusInternalServerError || c.Response().Committed {
		s.Logger.Error("request failed", "method", r.Method, "path", r.URL.Path, "error", err)
	}
	if c.Response().Committed {
		// Break the connection, so that a download cut short does not look whole.
		panic(http.ErrAbortHandler)
	}
	DropFileHeaders(c.Response().Header())
	if r.Header.Get("Accept") == echo.MIMEApplicationJSON {
		err = c.JSON(status, map[string]string{"error": message})
	} else {
		err = s.errorPage(c, status, message)
	}
	if err != nil {
		s.Logger.Debug("the error page was not sent", "error", err)
	}
}

func (s *Site) errorPage(c echo.Context, status int, message string) error {
	// An address without a route has not passed Require, and a signed-in user would lose the navigation.
	if caller, err := s.Accounts.BySession(c.Request().Context(), Session(c)); err == nil {
		c.Set(callerKey, caller)
	}
	return s.Render(c, status, templates.ErrorPage(http.StatusText(status), templates.Capital(message)))
}
