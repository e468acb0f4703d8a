package results

import (
	"context"
	"slices"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition"
	"trawl.example/trawl/model/store"
)

// MeetingSpiders names the spiders whose pipelines make meetings or events.
func MeetingSpiders(ctx context.Context, st *store.Store) ([]string, error) {
	spiders, err := st.SpidersMentioning(ctx, "meeting", "ocd")
	var names []string
	for _, spider := range spiders {
		def, _ := definition.Parse([]byte(spider.Source))
		if slices.ContainsFunc(def.Pipeline.Items, func(stage model.Stage) bool { return stage.Use == "meeting" || stage.Use == "ocd" }) {
			names = append(names, spider.Name)
		}
	}
	return names, err
}
