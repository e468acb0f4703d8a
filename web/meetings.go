package web

import (
	"context"

	"github.com/labstack/echo/v4"

	"trawl.example/trawl/model"
	"trawl.example/trawl/templates/pages"
	"trawl.example/trawl/web/results"
	"trawl.example/trawl/web/site"
)

func (s *Server) meetingsPage(ctx context.Context, _ site.Query) (site.View, error) {
	spiders, err := results.MeetingSpiders(ctx, s.service.Store)
	return site.View{Component: pages.Meetings(spiders)}, err
}

func (s *Server) downloadMeetings(c echo.Context) error {
	query := site.QueryOf(c)
	if !query.Has("spider") {
		return s.Finish(c, model.Refuse(model.ErrBadInput, "choose at least one spider"), "/meetings", "")
	}
	file, err := results.Meetings(c.Request().Context(), s.service.Store, query.Values["spider"], query.Get("when") == "upcoming", query.Get("format"))
	if err != nil {
		return s.Finish(c, err, "/meetings", "")
	}
	return results.Send(c.Response(), file)
}
