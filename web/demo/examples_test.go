package demo_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"trawl.example/trawl/jobs/crawl"
	"trawl.example/trawl/jobs/crawl/crawltest"
	"trawl.example/trawl/jobs/fetch"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/testkit"
	"trawl.example/trawl/web/demo"
)

// rigFor reaches nothing but the site.
func rigFor(t *testing.T, site *demo.Site) *crawltest.Rig {
	t.Helper()
	return crawltest.New(t, func(config *crawl.Config) {
		config.Guard = fetch.Guard{Local: map[string]fetch.DialFunc{demo.Host: site.Dial}}
	})
}

func runExample(t *testing.T, rig *crawltest.Rig, source string) []string {
	t.Helper()
	run := rig.Run(strings.Replace(source, "delay: 75ms", "delay: 0", 1))
	if run.Status != model.Succeeded {
		t.Fatalf("the run ended %s: %s", run.Status, run.Message)
	}
	return rig.Items(run)
}

func TestEveryExampleRuns(t *testing.T) {
	site := startSite(t)
	today := time.Now()
	site.SetClock(func() time.Time { return today })
	meetings := site.Meetings()
	want := map[string]struct {
		items int
		// parts are all in one of the items.
		parts []string
	}{
		"demo-shop": {120, []string{`{"sku":"FH-0001","title":"Terracotta Mug","price":9`, `"stock":8,"tags":["Kitchen","Terracotta"],` +
			`"image":"http://demo.trawl.internal/shop/images/terracotta-mug.svg","url":"http://demo.trawl.internal/shop/products/terracotta-mug"}`}},
		"demo-meetings": {12, []string{`"title":"Library Board"`, `"status":"cancelled"`, `"name":"Reading Room"`,
			`"start":"` + meetings[7].Start.Format(time.RFC3339), `"end":"` + meetings[7].End.Format(time.RFC3339)}},
		"demo-login":      {6, []string{`{"number":"A-002","title":"Sage Table Lamp","total":53.5`}},
		"demo-api":        {120, []string{`{"sku":"FH-0002","title":"Sage Table Lamp","category":"Lighting","price":53.50,"stock":21}`}},
		"demo-sitemap":    {10, []string{`"title":"Sage Table Lamp","rating":4.2`, `/shop/images/sage-table-lamp.svg"`, `"sha256":"`}},
		"demo-javascript": {8, []string{`{"title":"Sage Table Lamp","price":51.5`}},
		"demo-script":     {6, []string{`{"title":"Transport Forum","start":"` + meetings[11].Start.UTC().Format(time.RFC3339)}},
	}
	if examples := demo.Examples(); len(examples) != len(want) || !strings.HasPrefix(examples[0], "name: demo-shop\n") {
		t.Fatalf("got %d examples, starting with %.20q", len(examples), examples[0])
	}
	for _, source := range demo.Examples() {
		name := strings.Fields(source)[1]
		t.Run(name, func(t *testing.T) {
			if strings.Contains(source, "render:") {
				testkit.Program(t, "chromium", "chromium-browser", "google-chrome")
			}
			items := runExample(t, rigFor(t, site), source)
			fits := func(item string) bool {
				return !slices.ContainsFunc(want[name].parts, func(part string) bool { return !strings.Contains(item, part) })
			}
			if len(items) != want[name].items || !slices.ContainsFunc(items, fits) {
				t.Errorf("got %d items:\n%.3000s\nwant %v", len(items), strings.Join(items, "\n"), want[name])
			}
		})
	}
}

func TestTheMeetingsExampleSeesOneVanish(t *testing.T) {
	site := startSite(t)
	today := time.Now()
	site.SetClock(func() time.Time { return today })
	rig := rigFor(t, site)
	runExample(t, rig, demo.Examples()[1])
	site.RemoveMeeting(12)
	items := runExample(t, rig, demo.Examples()[1])
	items = slices.DeleteFunc(items, func(item string) bool { return gjson.Get(item, "_change").Str == "unchanged" })
	if len(items) != 1 || gjson.Get(items[0], "[title,_change]").Raw != `["Transport Forum","removed"]` {
		t.Errorf("the changes are %v", items)
	}
}
