package api

import (
	"context"

	"trawl.example/trawl/exporter"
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
	return results.Meetings(ctx, a.store, in.Spiders, in.Upcoming, in.Format)
}
