package pipeline

import (
	"bufio"
	"context"
	"errors"
	"io"
	"iter"
	"slices"
	"time"

	"trawl.example/trawl/jobs/pipeline/meeting"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition"
	"trawl.example/trawl/model/store"
)

// mostEvents bounds a combined download, which is sorted in memory.
const mostEvents = 500_000

// Event is an Open Civic Data event in a combined download.
type Event = meeting.Dated

// HasMeetings reports whether a spider collects meetings.
func HasMeetings(def *model.Definition) bool {
	return slices.ContainsFunc(def.Pipeline.Items, func(s model.Stage) bool { return s.Use == useMeeting || s.Use == useOCD })
}

// Meetings gives the events of each spider's last complete run, however old, in the order in
// which they start. Unless from is zero, it leaves out those that had ended by then.
// A spider with no such run, or with no meetings, adds nothing.
func Meetings(ctx context.Context, st *store.Store, spiders []string, from time.Time) ([]Event, error) {
	var events []Event
	for _, spider := range slices.Compact(slices.Sorted(slices.Values(spiders))) {
		run, err := st.LatestCompleteRun(ctx, spider)
		if errors.Is(err, model.ErrNotFound) {
			continue
		}
		if err == nil {
			events, err = appendEvents(ctx, events, st, run, from)
		}
		if err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(events, func(a, b Event) int { return a.Start.Compare(b.Start) })
	return events, nil
}

func appendEvents(ctx context.Context, events []Event, st *store.Store, run *model.Run, from time.Time) ([]Event, error) {
	def, _ := definition.Parse([]byte(run.Definition)) // it was checked before it ran
	if !HasMeetings(def) {
		return events, nil
	}
	source, records := meetingSource(def, def.Name), st.Records(ctx, run.ID, 0)
	if slices.ContainsFunc(def.Pipeline.Items, func(s model.Stage) bool { return s.Emit == emitChanges }) {
		records = snapshotRecords(ctx, st, run.ID)
	}
	for record, err := range records {
		if err != nil {
			return nil, err
		}
		item := record.Item()
		if !meeting.IsEvent(item.Fields) && item.Fields.Get("id") != nil {
			item.Fields = source.Event(item.Fields, eventID(source.Spider, item), run.CreatedAt)
		}
		if event, ok := source.Date(item.Fields); ok && !event.End.Before(from) {
			events = append(events, event)
		}
		if len(events) > mostEvents {
			return nil, model.Refuse(model.ErrBadInput, "these spiders have more than %d events; choose fewer, or only upcoming events", mostEvents)
		}
	}
	return events, nil
}

// snapshotRecords gives every meeting as it was last delivered, where the run's own items are only the changes.
func snapshotRecords(ctx context.Context, st *store.Store, runID int64) iter.Seq2[model.Record, error] {
	return func(yield func(model.Record, error) bool) {
		spaces, err := st.SnapshotSpaces(ctx, runID)
		for _, space := range spaces {
			for saved, err := range st.Keys(ctx, runID, space, store.KeyPlace{}) {
				var e entry
				if err == nil {
					e = decodeEntry(saved.Value)
				}
				if !yield(model.Record{Type: e.Type, URL: e.URL, JSON: e.Final}, err) {
					return
				}
			}
		}
		if err != nil {
			yield(model.Record{}, err)
		}
	}
}

// WriteEvents writes events as JSON Lines.
func WriteEvents(w io.Writer, events []Event) error {
	out := bufio.NewWriter(w)
	for _, event := range events {
		_, _ = out.WriteString(event.JSON + "\n") // Flush reports the first error
	}
	return out.Flush()
}

// WriteCalendar writes events as an iCalendar file.
func WriteCalendar(w io.Writer, events []Event) error { return meeting.WriteCalendar(w, events) }
