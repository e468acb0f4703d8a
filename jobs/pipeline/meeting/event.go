package meeting

import (
	"cmp"
	"strings"
	"time"

	"trawl.example/trawl/model"
)

// EventPrefix starts the _id of an event.
const EventPrefix = "ocd-event/"

const extra = "cityscrapers.org/"

// EventFields names the fields of an event.
func EventFields() []string { return Source{Zone: time.UTC}.Event(nil, "", time.Time{}).Names() }

// IsEvent tells an Open Civic Data event from a meeting.
func IsEvent(fields model.Object) bool {
	if fields.Get("_type") != "event" {
		return false
	}
	_, timed := fields.Lookup("start_time")
	return timed
}

// Event writes a meeting as an Open Civic Data event, in the dialect of City Scrapers.
func (s Source) Event(m model.Object, id string, now time.Time) model.Object {
	field := func(name string) any {
		if value, given := m.Lookup(name); given {
			return value
		}
		return defaults.Get(name)
	}
	place, address := placeOf(m)
	return object(
		"_type", "event", "_id", id, "updated_at", now.In(s.Zone).Format(zonedLayout),
		"name", m.Get("title"), "description", field("description"), "classification", field("classification"),
		"status", cmp.Or(model.Text(m.Get("status")), tentative), "all_day", field("all_day"),
		"start_time", s.zoned(m.Get("start")), "end_time", s.zoned(m.Get("end")), "timezone", s.Zone.String(),
		"location", object("url", "", "name", place, "coordinates", nil),
		"documents", []any{},
		"links", relink(m.Get("links"), "title", "href", "note", "url"),
		"sources", []any{object("url", model.Text(m.Get("source")), "note", "")},
		"participants", []any{object("note", "host", "name", s.Agency, "entity_type", "organization", "entity_name", s.Agency, "entity_id", "")},
		"extras", object(extra+"id", m.Get("id"), extra+"agency", s.Agency, extra+"time_notes", field("time_notes"), extra+"address", address),
	)
}

// FromEvent reads an event back as a meeting.
func FromEvent(event model.Object) model.Object {
	extras, found := event.Get("extras").(model.Object)
	if !found {
		extras, _ = event.Get("extra").(model.Object)
	}
	place, _ := placeOf(event)
	address := model.Text(extras.Get(extra + "address"))
	var source model.Object
	if sources, _ := event.Get("sources").([]any); len(sources) > 0 {
		source, _ = sources[0].(model.Object)
	}
	return object(
		"id", extras.Get(extra+"id"), "title", event.Get("name"), "status", event.Get("status"),
		"start", event.Get("start_time"), "end", event.Get("end_time"), "source", source.Get("url"),
		"description", event.Get("description"), "classification", event.Get("classification"),
		"all_day", event.Get("all_day"), "time_notes", extras.Get(extra+"time_notes"),
		"location", object("name", strings.TrimSpace(strings.TrimSuffix(place, address)), "address", address),
		"links", relink(event.Get("links"), "note", "url", "title", "href"),
	)
}

// placeOf gives where a meeting or an event is held in full, and its address alone.
func placeOf(fields model.Object) (whole, address string) {
	location, ok := fields.Get("location").(model.Object)
	if !ok {
		return model.Text(fields.Get("location")), ""
	}
	address = model.Text(location.Get("address"))
	return strings.TrimSpace(model.Text(location.Get("name")) + " " + address), address
}

func (s Source) zoned(value any) any {
	if t, ok := ParseTime(value, s.Zone); ok {
		return t.Format(zonedLayout)
	}
	return value
}

// relink renames the two members of each link. A link may also be a bare URL.
func relink(value any, fromLabel, fromURL, toLabel, toURL string) []any {
	links, isList := value.([]any)
	if !isList && model.Filled(value) {
		links = []any{value}
	}
	renamed := make([]any, len(links))
	for i, link := range links {
		label, url := "", link
		if members, ok := link.(model.Object); ok {
			label, url = model.Text(members.Get(fromLabel)), members.Get(fromURL)
		}
		renamed[i] = object(toLabel, label, toURL, url)
	}
	return renamed
}

// object pairs up names and values.
func object(pairs ...any) model.Object {
	members := make(model.Object, len(pairs)/2)
	for i := range members {
		members[i] = model.Member{Name: pairs[2*i].(string), Value: pairs[2*i+1]}
	}
	return members
}
