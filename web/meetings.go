package web

import (
	"context"
	"time"

	"github.com/labstack/echo/v4"

	"trawl.example/trawl/jobs/pipeline"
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
	var from time.Time
	if query.Get("when") == "upcoming" {
		from = time.Now()
	}
	events, err := pipeline.Meetings(c.Request().Context(), s.service.Store, query.Values["spider"], from)
	if err != nil {
		return s.Finish(c, err, "/meetings", "")
	}
	if query.Get("format") == "ics" {
		results.Attach(c.Response().Header(), "meetings.ics")
		return pipeline.WriteCalendar(c.Response(), events)
	}
	results.Attach(c.Response().Header(), "meetings.jsonl")
	return pipeline.WriteEvents(c.Response(), events)
}
