package demo

import (
	"net/http"
	"slices"
	"strconv"
	"time"

	ics "github.com/arran4/golang-ical"

	"trawl.example/trawl/model"
)

// Meeting is a meeting of the town council. IDs count from 1.
type Meeting struct {
	ID         int
	Title      string
	Room       string
	Topic      string
	Start, End time.Time
	Cancelled  bool
}

// agenda places meetings by days from today: five past and seven to come, one of them cancelled.
var agenda = []struct {
	days, hour         int
	title, room, topic string
	cancelled          bool
}{
	{-33, 18, "City Council", "Council Chamber", "First reading of the annual budget.", false},
	{-26, 16, "Planning Commission", "Room 204", "Rezoning of the old mill site.", false},
	{-19, 10, "Library Board", "Reading Room", "Weekend opening hours.", false},
	{-12, 14, "Finance Committee", "Room 110", "Quarterly accounts and the audit plan.", false},
	{-5, 18, "City Council", "Council Chamber", "Public hearing on the annual budget.", false},
	{2, 16, "Planning Commission", "Room 204", "A footbridge over Fern Creek.", false},
	{6, 9, "Parks Advisory Committee", "Room 110", "Tree planting for the coming season.", false},
	{9, 10, "Library Board", "Reading Room", "Repairs to the roof.", true},
	{16, 14, "Finance Committee", "Room 110", "Water rates.", false},
	{23, 18, "City Council", "Council Chamber", "Vote on the annual budget.", false},
	{30, 16, "Planning Commission", "Room 204", "Parking rules for Market Street.", false},
	{37, 17, "Transport Forum", "Council Chamber", "Evening bus routes.", false},
}

func (s state) meetings() (meetings []Meeting) {
	town := (&model.Definition{Timezone: "America/Chicago"}).Location()
	year, month, day := s.now().In(town).Date()
	for i, planned := range agenda {
		if !slices.Contains(s.removed, i+1) {
			start := time.Date(year, month, day+planned.days, planned.hour, 30*(i%2), 0, 0, town)
			meetings = append(meetings, Meeting{i + 1, planned.title, planned.room, planned.topic, start, start.Add(90 * time.Minute), planned.cancelled})
		}
	}
	return meetings
}

func meetingList(v *visit) { v.render("meetings", "Fernhill Town Council", v.meetings()) }

func meetingPage(v *visit) {
	for _, meeting := range v.meetings() {
		if strconv.Itoa(meeting.ID) == v.r.PathValue("id") {
			v.render("meeting", meeting.Title, meeting)
			return
		}
	}
	http.NotFound(v.w, v.r)
}

func meetingCalendar(v *visit) {
	calendar := ics.NewCalendarFor("Fernhill Town Council")
	for _, meeting := range v.meetings() {
		event := calendar.AddEvent(strconv.Itoa(meeting.ID) + "@" + Host)
		event.SetDtStampTime(v.now())
		event.SetSummary(meeting.Title)
		event.SetDescription(meeting.Topic)
		event.SetLocation(meeting.Room)
		event.SetStartAt(meeting.Start)
		event.SetEndAt(meeting.End)
		if meeting.Cancelled {
			event.SetStatus(ics.ObjectStatusCancelled)
		}
	}
	v.w.Header().Set("Content-Type", "text/calendar; charset=utf-8")
	_ = calendar.SerializeTo(v.w, ics.WithNewLineWindows) // It fails only if the visitor has left.
}
