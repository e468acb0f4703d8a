package api

import (
	"context"
	"time"

	"trawl.example/trawl/jobs"
	"trawl.example/trawl/jobs/crawl"
	"trawl.example/trawl/jobs/schedule"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition"
	"trawl.example/trawl/model/definition/importer"
)

const (
	// draftName goes to a definition that is only tried, and has no name of its own.
	draftName = "draft"
	nextTimes = 5
)

func (a *api) routeDrafts() {
	s := a.section("Drafts", "Try a definition that need not be saved, or make one. None of these saves a spider.")
	answer(s, operation{
		route: "POST /drafts/check", role: editor, summary: "Check a definition", takes: aDefinition(),
		notes: "A bad one gets 422 with every fault.",
	}, onDraft(check))
	answer(s, operation{
		route: "POST /drafts/preview", role: editor, summary: "Fetch one page and extract from it", takes: aDefinition(),
		notes: "No pipeline runs, and no file is downloaded.",
	}, onDraft(a.preview))
	launch(s, operation{
		route: "POST /drafts/runs", summary: "Start a test run of a definition", takes: aDefinition(),
		notes: "It reads ten pages and delivers nothing.",
	}, onDraft(func(ctx context.Context, _ *struct{}, source []byte) (*model.Run, error) {
		return a.service.StartRun(ctx, jobs.Launch{Source: source})
	}))
	perform(s, operation{route: "POST /drafts/feeds/{index}/test", role: editor, summary: "Test the connection to a feed's storage", takes: aDefinition()},
		testEntry(a.service.Engine.Probe))
	perform(s, operation{route: "POST /drafts/notify/{index}/test", role: editor, summary: "Send a test notification", takes: aDefinition()},
		testEntry(a.service.TestNotification))

	answer(s, operation{route: "POST /drafts/propose", role: editor, summary: "Fetch a page and propose a spider for it"}, a.propose)
	answer(s, operation{
		route: "POST /drafts/import/webscraper", role: editor, summary: "Convert a Web Scraper sitemap", takes: anObject(jsonType),
		notes: "The notes name whatever cannot carry over.",
	}, importSitemap)
	answer(s, operation{route: "POST /drafts/import/urls", role: editor, summary: "Read start URLs from a list or a CSV file", takes: text("text/plain")}, importURLs)
}

// onDraft makes a handler of something that works on the definition in the request's body.
func onDraft[In, Out any](try func(context.Context, *In, []byte) (Out, error)) func(context.Context, *In) (Out, error) {
	return func(ctx context.Context, in *In) (out Out, err error) {
		sent, err := readDefinition(ctx, draftName)
		if err != nil {
			return out, err
		}
		out, err = try(ctx, in, sent.source)
		return out, sent.locate(err)
	}
}

type ofEntry struct {
	Index int `path:"index" minimum:"0" doc:"The entry's place in the definition's list, from 0."`
}

func testEntry(test func(ctx context.Context, source []byte, index int) error) func(context.Context, *ofEntry) error {
	try := onDraft(func(ctx context.Context, in *ofEntry, source []byte) (struct{}, error) {
		return struct{}{}, test(ctx, source, in.Index)
	})
	return func(ctx context.Context, in *ofEntry) error {
		_, err := try(ctx, in)
		return err
	}
}

type checked struct {
	Name      string        `json:"name"`
	Feeds     []string      `json:"feeds" doc:"The names of its feeds."`
	Schedules [][]time.Time `json:"schedules" doc:"The next five times of each schedule."`
}

func check(_ context.Context, _ *struct{}, source []byte) (checked, error) {
	good, err := crawl.Check(source)
	if err != nil {
		return checked{}, err
	}
	def := good.Definition
	out := checked{Name: def.Name, Feeds: []string{}, Schedules: [][]time.Time{}}
	for _, feed := range good.Feeds {
		out.Feeds = append(out.Feeds, feed.Name)
	}
	for _, entry := range def.Schedules {
		times, err := schedule.Preview(entry, def.Timezone, time.Now(), nextTimes)
		if err != nil {
			return checked{}, err
		}
		out.Schedules = append(out.Schedules, append([]time.Time{}, times...))
	}
	return out, nil
}

type drafted struct {
	Source string   `json:"source" doc:"A definition as YAML, ready to put."`
	Notes  []string `json:"notes,omitempty"`
}

func importSitemap(ctx context.Context, _ *struct{}) (out drafted, err error) {
	body, err := readBody(ctx)
	if err != nil {
		return out, err
	}
	def, notes, err := importer.WebScraper(body)
	if err != nil {
		return out, err
	}
	source, err := definition.YAML(def)
	return drafted{source, notes}, err
}

type startURLs struct {
	Start []string `json:"start" doc:"For a definition's start key."`
	Notes []string `json:"notes,omitempty"`
}

func importURLs(ctx context.Context, _ *struct{}) (out startURLs, err error) {
	body, err := readBody(ctx)
	if err == nil {
		out.Start, out.Notes, err = importer.URLs(body)
	}
	return out, err
}
