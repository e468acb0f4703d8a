package pipeline_test

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	ics "github.com/arran4/golang-ical"

	"trawl.example/trawl/jobs/pipeline"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/testkit"
)

// recorded is a case of meetings.json, whose results come from city-scrapers-core.
type recorded struct {
	Name, Now, Trap, Identifier string
	StatusText                  string `json:"status_text"`
	Spider                      struct{ Name, Agency, Timezone string }
	Raw, Meeting, OCD           model.Object
	InvalidFields               []string `json:"invalid_fields"`
	Previous, Current, Expected []model.Object
}

func loadRecorded(t *testing.T) (cases struct{ Meetings, Diffs []recorded }) {
	data, err := os.ReadFile(testkit.Shared(t, "meetings.json"))
	if err == nil {
		err = json.Unmarshal(data, &cases)
	}
	if err != nil {
		t.Fatal(err)
	}
	return cases
}

func council(name, zone, stages string) string {
	stages = strings.ReplaceAll(stages, "ocd", "ocd, agency: Lakeport City Council")
	return strings.Replace(spider(stages, "timezone: "+zone), "name: shop", "name: "+name, 1)
}

func (c recorded) crawl(w *world, stages string, ending pipeline.Ending, raw ...model.Object) result {
	zone, err := time.LoadLocation(c.Spider.Timezone)
	w.must(err)
	w.now, err = time.ParseInLocation("2006-01-02T15:04:05", c.Now, zone)
	w.must(err)
	s := w.start(council(c.Spider.Name, c.Spider.Timezone, stages))
	for _, fields := range raw {
		s.must(s.page(model.Text(fields)))
	}
	return s.finish(ending)
}

func wantJSON(t *testing.T, what string, got, expected model.Object) {
	t.Helper()
	var a, b any
	if json.Unmarshal(got.AppendJSON(nil), &a) != nil || json.Unmarshal(expected.AppendJSON(nil), &b) != nil || !reflect.DeepEqual(a, b) {
		t.Errorf("%s:\n got %s\nwant %s", what, model.Text(got), model.Text(expected))
	}
}

// mended gives the fields in which Trawl differs from each recorded defect.
var mended = map[string]string{
	"cancelled in brackets":           "{'title':'Parks Board','id':'lakeport_council/202604141800/x/parks_board'}",
	"rescheduled mid-title":           "{'title':'Parks Board - Special Session','id':'lakeport_council/202604141800/x/parks_board_special_session'}",
	"postponed":                       "{'title':'Water Commission','id':'lakeport_council/202604141800/x/water_commission'}",
	"bare cancel":                     "{'status':'tentative'}",
	"cancellation in description":     "{'status':'tentative'}",
	"accents":                         "{'id':'lakeport_council/202604141800/x/comisión_de_educación'}",
	"no Latin letters":                "{'id':'lakeport_council/202604141800/x/市議会'}",
	"end before start":                "{'end':'2026-04-15T01:00:00'}",
	"all day, no end":                 "{'end':'2026-05-03T00:00:00'}",
	"all day, end exactly 24 h later": "{'end':'2026-05-03T00:00:00'}",
	"no location":                     "{}",
	"link without title":              "{}",
}

func TestRecordedMeetings(t *testing.T) {
	w := newWorld(t)
	for _, c := range loadRecorded(t).Meetings {
		fix, isMended := mended[c.Name]
		want(t, c.Name+" is mended", isMended, c.Trap != "")
		if isMended {
			for _, member := range row(fix).Fields {
				c.Meeting = c.Meeting.With(member.Name, member.Value)
			}
		}
		raw := c.Raw.With("identifier", c.Identifier).With("status_text", c.StatusText)
		wantJSON(t, c.Name, c.crawl(w, `{use: meeting}`, finished, raw).items[0].Fields, c.Meeting)
		for _, stages := range []string{`{use: meeting}, {use: validate, schema: meeting}, {use: ocd}`, `{use: meeting}, {use: ocd}, {use: validate, schema: meeting}`} {
			r := c.crawl(w, stages, finished, raw)
			invalid := []string{}
			for _, field := range r.Report.Fields {
				if field.Valid < 1 {
					invalid = append(invalid, field.Name)
				}
			}
			slices.Sort(invalid)
			want(t, c.Name, fmt.Sprint(len(r.Report.Fields), invalid), fmt.Sprint(12, c.InvalidFields))
			if event := r.items[0].Fields.Without("_id", "updated_at"); !isMended {
				wantJSON(t, c.Name, event, c.OCD)
				// The same times with their offsets give the same event.
				zoned := raw.With("start", c.OCD.Get("start_time"))
				wantJSON(t, c.Name+" with an offset", c.crawl(w, stages, finished, zoned).items[0].Fields.Without("_id", "updated_at"), c.OCD)
			}
		}
	}
}

func (w *world) writeEvents(events ...model.Object) {
	var lines string
	for _, event := range events {
		lines += model.Text(event) + "\n"
	}
	w.write("2026/01/05/0600/lakeport_council.json", lines)
}

const fromFile = `{use: diff, previous: "%(year)s/%(month)s/%(day)s/%(hour_min)s/%(name)s.json"}`

func orders(diff string) []string {
	const validate = "{use: validate, schema: meeting}"
	return []string{
		"{use: meeting}, " + diff + ", " + validate + ", {use: ocd}",
		"{use: meeting}, " + validate + ", " + diff + ", {use: ocd}",
		"{use: meeting}, " + validate + ", {use: ocd}, " + diff,
		diff + ", {use: meeting}, {use: ocd}, " + validate,
	}
}

func TestRecordedDiffsInEveryOrder(t *testing.T) {
	w := newWorld(t)
	for _, c := range loadRecorded(t).Diffs {
		w.writeEvents(c.Previous...)
		for _, stages := range append(orders(fromFile), orders(strings.Replace(fromFile, "diff,", "diff, key: [id],", 1))[0]) {
			r := c.crawl(w, stages, finished, c.Current...)
			if len(c.Current) == 0 {
				want(t, "cancelled by an empty crawl", len(r.items), 0)
				continue
			}
			if len(r.items) != len(c.Expected) {
				t.Fatalf("%s, %s: got %s", c.Name, stages, r.column("name", "status"))
			}
			for i, expected := range c.Expected {
				got := r.items[i].Fields.Without("_change", "_previous")
				if expected.Get("_id") == nil {
					got = got.Without("_id")
				}
				wantJSON(t, c.Name+", "+stages, got, expected.With("updated_at", "2026-03-01T12:00:00-06:00"))
			}
		}
	}
}

func TestIDsOfCityScrapersSurviveMendedSlugs(t *testing.T) {
	w := newWorld(t)
	for _, c := range loadRecorded(t).Meetings {
		if c.OCD == nil || c.Name == "rescheduled mid-title" {
			continue
		}
		w.writeEvents(c.OCD.With("_id", "ocd-event/theirs"),
			row("{'_type':'event','start_time':'2030-01-01T10:00:00Z','extra':{'cityscrapers.org/id':'other/203001011000/x/a'}}").Fields)
		r := c.crawl(w, orders(fromFile)[0], finished, c.Raw.With("identifier", c.Identifier).With("status_text", c.StatusText))
		want(t, c.Name, r.column("_id"), "ocd-event/theirs")
		if c.Trap == "" {
			want(t, c.Name+" is unchanged", r.Report.Changes.Unchanged, 1)
		}
	}
}

func sitting(title, start string) string {
	return fmt.Sprintf("{'title':'%s','start':'%s','source':'https://a.example/'}", title, start)
}

func TestAVanishedMeetingStaysCancelledUntilItWouldHaveStarted(t *testing.T) {
	kept, soon, past := sitting("Kept", "2026-06-01T10:00:00"), sitting("Soon", "2026-03-05T10:00:00-06:00"), sitting("Past", "2026-01-01")
	for _, stages := range orders("{use: diff}") {
		w, source := newWorld(t), council("town", "America/Chicago", stages)
		id := w.crawl(source, kept, soon, past).items[1].Fields.Get("_id")
		for _, step := range []struct {
			rows     []string
			expected string
		}{
			{[]string{kept}, "Kept tentative, Soon cancelled; 0 changed, 1 removed"},
			{[]string{kept}, "Kept tentative, Soon cancelled; 0 changed, 0 removed"},
			{[]string{kept, soon}, "Kept tentative, Soon tentative; 1 changed, 0 removed"},
			{[]string{kept}, "Kept tentative, Soon cancelled; 0 changed, 1 removed"},
		} {
			w.now = w.now.Add(time.Hour)
			r := w.crawl(source, step.rows...)
			want(t, stages, fmt.Sprintf("%s; %d changed, %d removed", r.column("name", "status"), r.Report.Changes.Changed, r.Report.Changes.Removed), step.expected)
			want(t, "id", r.items[1].Fields.Get("_id"), id)
		}
		w.now = w.now.AddDate(0, 0, 7)
		want(t, "a week later", w.crawl(source, kept).column("name"), "Kept")
	}
}

func TestAMeetingWithoutAStartIsCountedAndLosesNoPage(t *testing.T) {
	r := newWorld(t).crawl(council("town", "UTC", orders("{use: diff}")[0]), sitting("A", "soon"), "{'title':'B','links':[{'href':'https://a.example/'}]}", sitting("C", "2026-06-01 10:00"))
	want(t, "events", r.column("name", "start_time"), "A soon, B, C 2026-06-01T10:00:00+00:00")
	want(t, "start", len(r.field("start").Errors), 2)
	wantPart(t, model.Text(r.items[1].Fields), `"location":{"url":"","name":"","coordinates":null},"documents":[],"links":[{"note":"","url":"https://a.example/"}]`)
}

func TestCombinedDownload(t *testing.T) {
	w := newWorld(t)
	west := council("west", "America/Los_Angeles", "{use: meeting}, {use: diff, emit: changes}, {use: ocd}")
	w.crawl(west, sitting("West", "2026-04-01T09:00:00"), sitting("Gone", "2026-05-01T09:00:00"))
	for range 2 {
		w.crawl(west, sitting("West", "2026-04-01T09:00:00"))
	}
	w.start(west).finish(pipeline.Ending{Status: model.Failed})
	w.crawl(council("east", "America/New_York", "{use: meeting}"), sitting("Old", "2026-01-01T10:00:00"),
		sitting(`East; a,\r\nEND:VEVENT`, "2026-04-01T11:00:00"), "{'title':'Fair','start':'2026-06-01','all_day':true}")
	w.crawl(spider(""), "{'id':1,'start':'2026-04-01'}")

	spiders := []string{"west", "east", "shop", "never"}
	all, err := pipeline.Meetings(t.Context(), w.store, spiders, time.Time{})
	w.must(err)
	var lines, calendar strings.Builder
	w.must(pipeline.WriteEvents(&lines, all))
	want(t, "lines", strings.Count(lines.String(), "\n"), 5)

	upcoming, err := pipeline.Meetings(t.Context(), w.store, spiders, w.now)
	w.must(err)
	w.must(pipeline.WriteCalendar(&calendar, upcoming))
	parsed, err := ics.ParseCalendar(strings.NewReader(calendar.String()))
	w.must(err)
	var got []string
	for _, event := range parsed.Events() {
		for _, property := range []ics.ComponentProperty{ics.ComponentPropertySummary, ics.ComponentPropertyDtStart, ics.ComponentPropertyDtEnd, ics.ComponentPropertyStatus} {
			got = append(got, event.GetProperty(property).Value)
		}
	}
	want(t, "calendar", strings.Join(got, " "), "East; a, END:VEVENT 20260401T150000Z 20260401T170000Z TENTATIVE West 20260401T160000Z 20260401T180000Z TENTATIVE "+
		"Gone 20260501T160000Z 20260501T180000Z CANCELLED Fair 20260601 20260602 TENTATIVE")
	wantPart(t, calendar.String(), "SUMMARY:East\\; a\\, END:VEVENT\r\n")
}
