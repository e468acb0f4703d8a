package script

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	ics "github.com/arran4/golang-ical"
	"go.starlark.net/starlark"

	"trawl.example/trawl/model"
)

// How many years past the present a rule is followed.
const (
	endlessYears = 1
	finiteYears  = 10
	eventBytes   = 1024
)

// calendar reads the events of one iCalendar text.
type calendar struct {
	*call
	zones zones
	// until is the end of recurring events, if the script gave one.
	until time.Time
	// replaced holds the occurrences that have an event of their own.
	replaced map[occurrence]bool
	events   []event
}

type occurrence struct {
	uid  string
	unix int64
}

type event struct {
	start  time.Time
	fields model.Object
}

func ical(c *call, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var text string
	var until starlark.Value
	if err := starlark.UnpackArgs("ical", args, kwargs, "text", &text, "until??", &until); err != nil {
		return nil, err
	}
	cal := calendar{call: c, replaced: map[occurrence]bool{}}
	var isTime bool
	if cal.until, isTime = c.asTime(until); until != nil && !isTime {
		return nil, fmt.Errorf("ical: until is %.40s, want a time or a date such as \"2026-12-31\"", until)
	}
	if err := cal.read(text); err != nil {
		return nil, fmt.Errorf("ical: %w", err)
	}
	slices.SortStableFunc(cal.events, func(a, b event) int { return a.start.Compare(b.start) })
	events := make([]starlark.Value, len(cal.events))
	for i, e := range cal.events {
		events[i] = FromValue(e.fields)
	}
	return starlark.NewList(events), nil
}

func (cal *calendar) read(text string) error {
	if err := cal.charge(4 * len(text)); err != nil {
		return err
	}
	parsed, err := ics.ParseCalendar(strings.NewReader(strings.TrimLeft(text, "\ufeff \r\n")))
	if err != nil || !strings.Contains(text, "BEGIN:VCALENDAR") {
		return fmt.Errorf("%.40q is not a calendar: %w", text, cmp.Or(err, errors.New("it has no BEGIN:VCALENDAR")))
	}
	cal.zones = newZones(parsed, cal.module.env.Location)
	for _, step := range []func(*ics.VEvent) error{cal.noteReplacement, cal.addEvent} {
		for _, source := range parsed.Events() {
			if err := step(source); err != nil {
				return fmt.Errorf("event %q: %w", textOf(&source.ComponentBase, "SUMMARY"), err)
			}
		}
	}
	return nil
}

func textOf(component *ics.ComponentBase, name ics.ComponentProperty) string {
	if property := component.GetProperty(name); property != nil {
		return strings.TrimSpace(property.Value)
	}
	return ""
}

func (cal *calendar) noteReplacement(source *ics.VEvent) error {
	stamps, err := cal.zones.stamps(&source.ComponentBase, "RECURRENCE-ID")
	for _, s := range stamps {
		cal.replaced[occurrence{source.Id(), s.time().Unix()}] = true
	}
	return err
}

func (cal *calendar) addEvent(source *ics.VEvent) error {
	component := &source.ComponentBase
	first, err := cal.zones.stamps(component, "DTSTART")
	if err != nil || len(first) == 0 {
		return cmp.Or(err, errors.New("it has no DTSTART"))
	}
	endOf, err := cal.ending(component, first[0])
	if err != nil {
		return err
	}
	starts, err := cal.starts(component, first[0])
	if err != nil {
		return err
	}
	fields := describe(component)
	for _, start := range starts {
		at := start.time()
		if cal.replaced[occurrence{source.Id(), at.Unix()}] && !component.HasProperty("RECURRENCE-ID") {
			continue
		}
		timed := append(slices.Clip(fields), model.Member{Name: "start", Value: at.Format(time.RFC3339)},
			model.Member{Name: "end", Value: endOf(start)}, model.Member{Name: "all_day", Value: start.allDay})
		cal.events = append(cal.events, event{at, timed})
	}
	return nil
}

func describe(component *ics.ComponentBase) (fields model.Object) {
	for _, name := range []string{"uid", "summary", "description", "location", "url", "status"} {
		member := model.Member{Name: name}
		if text := textOf(component, ics.ComponentProperty(strings.ToUpper(name))); text != "" {
			member.Value = text
		}
		fields = append(fields, member)
	}
	categories := []any{}
	for _, property := range component.GetProperties("CATEGORIES") {
		for category := range strings.SplitSeq(property.Value, ",") {
			categories = append(categories, strings.TrimSpace(category))
		}
	}
	return fields.With("categories", categories)
}

// starts gives DTSTART, the occurrences of RRULE and those of RDATE, less those of EXDATE.
func (cal *calendar) starts(component *ics.ComponentBase, first stamp) ([]stamp, error) {
	added, addedErr := cal.zones.stamps(component, "RDATE")
	excluded, excludedErr := cal.zones.stamps(component, "EXDATE")
	repeats, err := cal.repeats(textOf(component, "RRULE"), first)
	seen, barredDays := map[int64]bool{}, map[time.Time]bool{}
	for _, s := range excluded {
		seen[s.time().Unix()], barredDays[s.wall] = true, s.allDay
	}
	starts := slices.DeleteFunc(slices.Concat([]stamp{first}, repeats, added), func(s stamp) bool {
		unix := s.time().Unix()
		unwanted := seen[unix] || barredDays[s.wall.Truncate(24*time.Hour)]
		seen[unix] = true
		return unwanted
	})
	return starts, errors.Join(addedErr, excludedErr, err)
}

func (cal *calendar) repeats(rule string, first stamp) (stamps []stamp, err error) {
	if rule == "" {
		return nil, nil
	}
	next, endless, err := recurrence(rule, first)
	if err != nil {
		return nil, err
	}
	horizon := cal.until
	if horizon.IsZero() {
		years := finiteYears
		if endless {
			years = endlessYears
		}
		horizon = slices.MaxFunc([]time.Time{cal.now(), first.time()}, time.Time.Compare).AddDate(years, 0, 0)
	}
	for s, ok := next(); ok && !s.time().After(horizon); s, ok = next() {
		if err := cal.hold(eventBytes); err != nil {
			return nil, err
		}
		stamps = append(stamps, s)
	}
	return stamps, cmp.Or(cal.poll(), cal.ctx.Err())
}
