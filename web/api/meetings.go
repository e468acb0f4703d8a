package api

import (
	"context"
	"io"
	"time"

	"trawl.example/trawl/exporter"
	"trawl.example/trawl/jobs/pipeline"
	"trawl.example/trawl/web/results"
)

func (a *api) meetings(ctx context.Context, in *struct {
	Spiders  []string `query:"spider,explode" doc:"Give it once for each spider. By default, all that have a meeting or ocd stage."`
	Upcoming bool     `query:"upcoming" doc:"Leave out past meetings."`
	Format   string   `query:"format" enum:"jsonl,ics" default:"jsonl"`
},
) (file exporter.Download, err error) {
	if len(in.Spiders) == 0 {
		if in.Spiders, err = results.MeetingSpiders(ctx, a.store); err != nil {
			return file, err
		}
	}
	var from time.Time
	if in.Upcoming {
		from = time.Now()
	}
	events, err := pipeline.Meetings(ctx, a.store, in.Spiders, from)
	contentType, write := linesType, pipeline.WriteEvents
	if in.Format == "ics" {
		contentType, write = "text/calendar; charset=utf-8", pipeline.WriteCalendar
	}
	return exporter.Download{
		Filename: "meetings." + in.Format, ContentType: contentType, Bytes: -1,
		Write: func(w io.Writer) error { return write(w, events) },
	}, err
}
