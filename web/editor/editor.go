// Package editor serves the pages that create, import and edit spiders.
//
// The browser holds the definition's text, and posts it with every request. The server draws the
// forms for that text, and answers actions with edits, which the browser makes in the text.
package editor

import (
	"context"
	"net/http"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"trawl.example/trawl/jobs"
	"trawl.example/trawl/model"
	ui "trawl.example/trawl/templates"
	view "trawl.example/trawl/templates/editor"
	"trawl.example/trawl/web/site"
)

type editor struct {
	*site.Site
	service   *jobs.Service
	snapshots snapshots
}

// Register adds the editor's routes.
func Register(s *site.Site, service *jobs.Service) {
	const role = model.RoleEditor
	e := &editor{Site: s, service: service}
	s.GET("/spiders/new", role, e.newPage)
	s.POST("/spiders/new", role, e.build)
	s.GET("/spiders/import", role, e.importPage)
	s.POST("/spiders/import", role, e.importSpider)
	s.GET("/spiders/:name/edit", role, e.editPage)

	s.GET("/editor/pages/:id", role, e.showPage)
	s.GET("/editor/pages/:id/asset", role, e.showAsset)
	s.POST("/editor/:action", role, e.act)
}

var actions = map[string]func(*draft, context.Context) (answer, error){
	"draw": (*draft).draw, "fetch": (*draft).fetch, "pick": (*draft).pick, "follow": (*draft).follow,
	"urls": (*draft).addURLs, "condition": (*draft).addCondition, "schema": (*draft).proposeSchema,
	"probe": (*draft).probe, "notify": (*draft).notify, "test": (*draft).test, "watch": (*draft).watch,
	"save": (*draft).save,
}

// answer tells the browser what to do, in the order of its fields.
type answer struct {
	Edits []view.Edit `json:"edits,omitempty"`
	// Page is a page type to turn to, and Snapshot the page fetched for it.
	Page     *int           `json:"page,omitempty"`
	Snapshot *view.Snapshot `json:"snapshot,omitempty"`
	// Show is the key of a control to bring into view.
	Show    string  `json:"show,omitempty"`
	Message string  `json:"message,omitempty"`
	Tone    ui.Tone `json:"tone,omitempty"`
	// HTML is the parts of the page for draw, and a dialog for any other action.
	HTML string `json:"html,omitempty"`
	// Lost says that the server no longer holds the page in view.
	Lost bool `json:"lost,omitempty"`
	// Saved is the path to go on to.
	Saved string `json:"saved,omitempty"`
}

func (e *editor) act(c echo.Context) error {
	action, known := actions[c.Param("action")]
	if !known {
		return echo.ErrNotFound
	}
	result, err := action(e.draftOf(c), ui.WithFrame(c.Request().Context(), ui.Frame{Prefix: e.Prefix}))
	// A refusal is an everyday answer while someone edits, and no failed request.
	if status, message := site.Explain(err); err != nil && status < http.StatusInternalServerError {
		result, err = answer{Message: ui.Capital(message), Tone: ui.Bad}, nil
	}
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, result)
}

func drawn(ctx context.Context, component templ.Component) (answer, error) {
	var html strings.Builder
	err := component.Render(ctx, &html)
	return answer{HTML: html.String()}, err
}
