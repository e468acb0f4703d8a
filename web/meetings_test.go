package web_test

import (
	"strings"
	"testing"

	"trawl.example/trawl/jobs"
	"trawl.example/trawl/jobs/fetch"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/testkit"
	"trawl.example/trawl/web/demo"
	"trawl.example/trawl/web/webtest"
)

func TestMeetingsAreDownloadedTogether(t *testing.T) {
	t.Parallel()
	council := demo.New()
	t.Cleanup(func() { testkit.Must(t, council.Close()) })
	server := webtest.Start(t, func(settings *jobs.Settings) {
		settings.Examples, settings.Guard.Local = demo.Examples(), map[string]fetch.DialFunc{demo.Host: council.Dial}
	})
	viewer, run := server.Client(model.RoleViewer), server.Run("demo-meetings")
	wantText(t, viewer.Get("/meetings"), "fieldset", "demo-meetings")
	wantText(t, viewer.Follow(viewer.Get("/meetings/download")), notice, "at least one spider")

	if link := viewer.Get("/runs/1/items/1").Find(".card > header a").AttrOr("href", ""); link != "/demo/council/" {
		t.Errorf("the item's page is at %q, which a browser cannot reach", link)
	}
	all := strings.Count(viewer.Get("/meetings/download?spider=demo-meetings&when=all&format=jsonl").Body, "\n")
	upcoming := strings.Count(viewer.Get("/meetings/download?spider=demo-meetings&when=upcoming&format=ics").Body, "BEGIN:VEVENT")
	// Five of the demo's meetings are past.
	if int64(all) != run.Items || upcoming != all-5 {
		t.Errorf("got %d events, %d of them upcoming, from %d items", all, upcoming, run.Items)
	}
}
