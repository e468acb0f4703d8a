package meeting

import (
	"io"
	"strings"
	"time"

	ics "github.com/arran4/golang-ical"

	"trawl.example/trawl/model"
)

// Dated is an event with its times read.
type Dated struct {
	// Start and End show the wall clock of the event's spider.
	Start, End time.Time
	JSON       string
}

// Date reads an event's times, and reports whether it is an event with a start.
func (s Source) Date(event model.Object) (Dated, bool) {
	start, dated := s.Start(event)
	if !dated || !IsEvent(event) {
		return Dated{}, false
	}
	end, _ := ParseTime(event.Get("end_time"), s.Zone)
	if end.Before(start) {
		end = start
	}
	return Dated{start, end, model.Text(event)}, true
}

var calendarStatus = map[string]ics.ObjectStatus{
	cancelled: ics.ObjectStatusCancelled,
	tentative: ics.ObjectStatusTentative,
	confirmed: ics.ObjectStatusConfirmed,
}

// WriteCalendar writes events as RFC 5545 asks. An event's _id is its UID,
// so a calendar that subscribes updates it in place.
func WriteCalendar(w io.Writer, events []Dated) error {
	calendar := ics.NewCalendarFor("Trawl")
	calendar.SetXWRCalName("Public meetings")
	for _, event := range events {
		fields := model.Record{JSON: event.JSON}.Item().Fields
		entry := calendar.AddEvent(oneLine(fields.Get("_id")))
		setTimes(entry, event, fields)
		describe(entry, fields)
	}
	return calendar.SerializeTo(w, ics.WithNewLineWindows)
}

func setTimes(entry *ics.VEvent, event Dated, fields model.Object) {
	updated, known := ParseTime(fields.Get("updated_at"), time.UTC)
	if !known {
		updated = event.Start
	}
	entry.SetDtStampTime(updated)
	if fields.Get("all_day") == true {
		// The end of an all-day event is the day after its last.
		first := model.WallClock(event.Start).Truncate(day)
		days := max(1, (model.WallClock(event.End).Sub(first)+day-1)/day)
		entry.SetAllDayStartAt(first)
		entry.SetAllDayEndAt(first.Add(days * day))
		return
	}
	entry.SetStartAt(event.Start)
	if event.End.After(event.Start) {
		entry.SetEndAt(event.End)
	}
}

func describe(entry *ics.VEvent, event model.Object) {
	m := FromEvent(event)
	entry.SetSummary(oneLine(m.Get("title")))
	if status, known := calendarStatus[model.Text(m.Get("status"))]; known {
		entry.SetStatus(status)
	}
	if place, _ := placeOf(event); place != "" {
		entry.SetLocation(oneLine(place))
	}
	if source := oneLine(m.Get("source")); strings.HasPrefix(source, "http") {
		entry.SetURL(source)
	}
	notes := []any{agency(event), m.Get("description"), m.Get("time_notes")}
	for _, link := range m.Get("links").([]any) {
		link := link.(model.Object)
		notes = append(notes, model.Text(link.Get("title"))+" "+model.Text(link.Get("href")))
	}
	var lines []string
	for _, note := range notes {
		if line := oneLine(note); line != "" {
			lines = append(lines, line)
		}
	}
	entry.SetDescription(strings.Join(lines, "\n"))
}

func agency(event model.Object) any {
	extras, _ := event.Get("extras").(model.Object)
	return extras.Get(extra + "agency")
}

// oneLine keeps scraped text from starting a property of its own.
func oneLine(value any) string { return model.OneLine(model.Text(value)) }
