// Package meeting tidies public meetings as City Scrapers does, and writes them
// as Open Civic Data events and as iCalendar.
package meeting

import (
	"cmp"
	"strings"
	"time"

	"trawl.example/trawl/model"
)

const (
	cancelled = "cancelled"
	confirmed = "confirmed"
	tentative = "tentative"
	passed    = "passed"

	usualLength = 2 * time.Hour
	// An end that reads as earlier than the start is on the next day, if the meeting is then no longer than this.
	longestNight = 12 * time.Hour
)

// Source is the spider that meetings come from.
type Source struct {
	Spider string
	Agency string
	Zone   *time.Location
}

var defaults = model.Object{
	{Name: "description", Value: ""},
	{Name: "classification", Value: "Not classified"},
	{Name: "all_day", Value: false},
	{Name: "time_notes", Value: ""},
	{Name: "location", Value: model.Object{}},
	{Name: "links", Value: []any{}},
}

// Fields names the twelve fields of a meeting.
func Fields() []string {
	return append([]string{"id", "title", "status", "start", "end", "source"}, defaults.Names()...)
}

// Normalise gives a raw meeting its clean title, status, id, end and defaults. One whose
// start cannot be read gets no id and no end, and is left for validation to count.
func (s Source) Normalise(raw model.Object, now time.Time) model.Object {
	m := raw.Without("identifier", "status_text")
	title, _ := raw.Get("title").(string)
	if title != "" {
		title = cleanTitle(title)
		m = m.With("title", title)
	}
	start, dated := ParseTime(raw.Get("start"), s.Zone)
	m = m.With("status", status(raw, dated && start.Before(now)))
	if dated {
		identifier := strings.ReplaceAll(cmp.Or(model.Text(raw.Get("identifier")), "x"), "/", "-")
		m = m.With("id", strings.Join([]string{s.Spider, start.Format("200601021504"), identifier, slug(title)}, "/"))
		m = s.withTimes(m, start)
	}
	for _, preset := range defaults {
		if _, given := m.Lookup(preset.Name); !given {
			m = append(m, preset)
		}
	}
	return m
}

func status(raw model.Object, past bool) string {
	given := model.Text(raw.Get("status"))
	_, _, inTitle := findNotice(model.Text(raw.Get("title")))
	_, _, inDescription := findNotice(model.Text(raw.Get("description")))
	switch {
	case inTitle || inDescription || notice().MatchString(given+" "+model.Text(raw.Get("status_text"))):
		return cancelled
	case past:
		return passed
	case strings.EqualFold(given, confirmed):
		return confirmed
	}
	return tentative
}

// withTimes writes start and end in full, with an offset if the start had one.
func (s Source) withTimes(m model.Object, start time.Time) model.Object {
	end, given := ParseTime(m.Get("end"), s.Zone)
	if !given && model.Filled(m.Get("end")) {
		return m // validation shows the text that could not be read
	}
	if !given || end.Sub(start) < time.Minute {
		end = model.InZone(likelyEnd(start, end, m.Get("all_day") == true), s.Zone)
	}
	layout := wallLayout
	if _, zoned, _ := parseTime(m.Get("start")); zoned {
		layout = time.RFC3339
	}
	return m.With("start", start.Format(layout)).With("end", end.Format(layout))
}

// likelyEnd gives the wall clock that stands in for an end that is absent or not after the start.
func likelyEnd(start, end time.Time, allDay bool) time.Time {
	start, nextDay := model.WallClock(start), model.WallClock(end).Add(day)
	switch {
	case allDay:
		return start.Truncate(day).Add(day)
	case nextDay.After(start) && nextDay.Sub(start) <= longestNight:
		return nextDay
	}
	return start.Add(usualLength)
}

// Start reads the start of a meeting or an event.
func (s Source) Start(fields model.Object) (time.Time, bool) {
	if IsEvent(fields) {
		return ParseTime(fields.Get("start_time"), s.Zone)
	}
	return ParseTime(fields.Get("start"), s.Zone)
}

// Cancelled reports whether a meeting or an event has been called off.
func Cancelled(fields model.Object) bool { return fields.Get("status") == cancelled }

// Cancel calls off a meeting or an event.
func (s Source) Cancel(fields model.Object, now time.Time) model.Object {
	if IsEvent(fields) && !Cancelled(fields) {
		fields = fields.With("updated_at", now.In(s.Zone).Format(zonedLayout))
	}
	return fields.With("status", cancelled)
}

// Identity splits a meeting's id into its spider and the rest. An id made by City Scrapers
// gives the same rest as Trawl's id for that meeting, even where their slugs differ.
func Identity(m model.Object) (spider, rest string) {
	spider, rest, found := strings.Cut(model.Text(m.Get("id")), "/")
	if !found {
		return "", spider
	}
	title := model.Text(m.Get("title"))
	if head, theirs := strings.CutSuffix(rest, "/"+asciiSlug(title)); theirs {
		rest = head + "/" + slug(cleanTitle(emptyBrackets.Replace(title)))
	}
	return spider, rest
}

var emptyBrackets = strings.NewReplacer("()", "", "[]", "", "****", "")
