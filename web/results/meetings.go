package results

import (
	"context"
	"io"
	"time"

	"trawl.example/trawl/exporter"
	"trawl.example/trawl/jobs/pipeline"
	"trawl.example/trawl/model/definition"
	"trawl.example/trawl/model/store"
)

// MeetingSpiders names the spiders whose pipelines make meetings or events.
func MeetingSpiders(ctx context.Context, st *store.Store) ([]string, error) {
	spiders, err := st.SpidersMentioning(ctx, "meeting", "ocd")
	var names []string
	for _, spider := range spiders {
		def, _ := definition.Parse([]byte(spider.Source))
		if pipeline.HasMeetings(def) {
			names = append(names, spider.Name)
		}
	}
	return names, err
}

// Meetings gives the spiders' events as one file: an iCalendar with the format ics, and otherwise JSON Lines.
func Meetings(ctx context.Context, st *store.Store, spiders []string, upcoming bool, format string) (exporter.Download, error) {
	var from time.Time
	if upcoming {
		from = time.Now()
	}
	events, err := pipeline.Meetings(ctx, st, spiders, from)
	file, write := exporter.Download{Filename: "meetings.jsonl", ContentType: LinesType, Bytes: -1}, pipeline.WriteEvents
	if format == "ics" {
		file.Filename, file.ContentType, write = "meetings.ics", "text/calendar; charset=utf-8", pipeline.WriteCalendar
	}
	file.Write = func(w io.Writer) error { return write(w, events) }
	return file, err
}
