package site

import (
	"context"
	"net/http"

	"github.com/labstack/echo/v4"

	"trawl.example/trawl/model"
	"trawl.example/trawl/templates"
)

// Action does what a button or form asks for. It gives the path to go to and a message for that page.
type Action func(ctx context.Context, query Query) (path, message string, err error)

// Act adds an action. One that is refused goes to its path all the same, and says why.
func (s *Site) Act(path string, role model.Role, act Action) {
	s.POST(path, role, func(c echo.Context) error {
		next, message, err := act(c.Request().Context(), QueryOf(c))
		return s.Finish(c, err, next, message)
	})
}

// Form adds the action of a form on the page that load gives. If refused, the form keeps what was typed.
func (s *Site) Form(path string, role model.Role, load Loader, act Action) {
	s.POST(path, role, func(c echo.Context) error {
		next, message, err := act(c.Request().Context(), QueryOf(c))
		if err != nil {
			return s.Again(c, err, load)
		}
		return s.Finish(c, nil, next, message)
	})
}

// Finish ends an action by going to path, with the message or else with why err refused the action.
func (s *Site) Finish(c echo.Context, err error, path, message string) error {
	tone := templates.Good
	if err != nil {
		var status int
		if status, message = Explain(err); status == http.StatusInternalServerError {
			return err
		}
		tone, message = templates.Bad, templates.Capital(message)
	}
	if message != "" {
		s.Flash(c, tone, message)
	}
	return s.Redirect(c, path)
}
