package script

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	ics "github.com/arran4/golang-ical"
	"github.com/teambition/rrule-go"

	"trawl.example/trawl/model"
)

// zone places a wall-clock reading, given as if it were UTC.
type zone func(wall time.Time) time.Time

func inLocation(location *time.Location) zone {
	return func(wall time.Time) time.Time {
		t := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), wall.Second(), 0, location)
		// RFC 5545 reads a time that the zone skips or repeats with the offset from before the change.
		_, before := t.Add(-24 * time.Hour).Zone()
		early := wall.Add(-time.Duration(before) * time.Second).In(location)
		if model.WallClock(early).Equal(wall) || !model.WallClock(t).Equal(wall) {
			return early
		}
		return t
	}
}

// stamp is a time as a calendar writes it. Rules repeat its wall clock, whatever the zone's offset does.
type stamp struct {
	wall   time.Time
	zone   zone
	allDay bool
}

func (s stamp) time() time.Time { return s.zone(s.wall) }

// zones finds zones by TZID. The empty name is that of times without one.
type zones struct {
	known   map[string]zone
	defined []*ics.VTimezone
}

func newZones(calendar *ics.Calendar, spider *time.Location) zones {
	z := zones{known: map[string]zone{"": inLocation(spider)}, defined: calendar.Timezones()}
	for _, property := range calendar.CalendarProperties {
		if property.IANAToken == "X-WR-TIMEZONE" {
			if own, err := z.find(property.Value); err == nil {
				z.known[""] = own
			}
		}
	}
	return z
}

func (z zones) find(name string) (found zone, err error) {
	if found = z.known[name]; found != nil {
		return found, nil
	}
	location, _ := model.LoadZone(name)
	defined := slices.IndexFunc(z.defined, func(d *ics.VTimezone) bool { return textOf(&d.ComponentBase, "TZID") == name })
	switch location = cmp.Or(location, ics.WindowsTimezoneToIANA(name)); {
	case location != nil:
		found = inLocation(location)
	case defined >= 0:
		found, err = definedZone(z.defined[defined])
	default:
		return nil, fmt.Errorf("the time zone %q is not known, and the calendar does not define it", name)
	}
	z.known[name] = found
	return found, err
}

// stamps reads every time in the properties of that name.
func (z zones) stamps(component *ics.ComponentBase, name ics.ComponentProperty) (stamps []stamp, err error) {
	for _, property := range component.GetProperties(name) {
		place, err := z.find(strings.Join(property.ICalParameters["TZID"], ","))
		if err != nil {
			return nil, err
		}
		for text := range strings.SplitSeq(property.Value, ",") {
			s, err := readStamp(text, place)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			stamps = append(stamps, s)
		}
	}
	return stamps, nil
}

func readStamp(text string, place zone) (stamp, error) {
	text, _, _ = strings.Cut(strings.TrimSpace(text), "/") // A period counts by its start.
	text, utc := strings.CutSuffix(text, "Z")
	if utc {
		place = inLocation(time.UTC)
	}
	for _, layout := range []string{"20060102T150405", "20060102"} {
		if wall, err := time.Parse(layout, text); err == nil {
			return stamp{wall: wall, zone: place, allDay: layout == "20060102"}, nil
		}
	}
	return stamp{}, fmt.Errorf("%.40q is not a time", text)
}

// recurrence steps through a rule's occurrences.
func recurrence(text string, first stamp) (next func() (stamp, bool), endless bool, err error) {
	parts := strings.FieldsFunc(strings.ToUpper(text), func(r rune) bool { return r == ';' })
	var last time.Time
	if i := slices.IndexFunc(parts, func(part string) bool { return strings.HasPrefix(part, "UNTIL=") }); i >= 0 {
		until, err := readStamp(strings.TrimPrefix(parts[i], "UNTIL="), first.zone)
		if err != nil {
			return nil, false, fmt.Errorf("UNTIL: %w", err)
		}
		if until.allDay {
			until.wall = until.wall.Add(24*time.Hour - time.Second)
		}
		last, parts = until.time(), slices.Delete(parts, i, i+1)
	}
	rule, err := parseRule(strings.Join(parts, ";"), first.wall)
	if err != nil {
		return nil, false, fmt.Errorf("the rule %.80q: %w", text, err)
	}
	walls := rule.Iterator()
	return func() (stamp, bool) {
		wall, ok := walls()
		s := stamp{wall: wall, zone: first.zone, allDay: first.allDay}
		return s, ok && (last.IsZero() || !s.time().After(last))
	}, last.IsZero() && rule.OrigOptions.Count == 0, nil
}

func parseRule(text string, start time.Time) (*rrule.RRule, error) {
	options, err := rrule.StrToROption(text)
	if err != nil {
		return nil, err
	}
	// With a shorter period, the library can search without end for a time that never comes.
	if options.Freq > rrule.DAILY {
		return nil, errors.New("events that repeat by the hour, minute or second are not supported")
	}
	// The library would look for such a day outside its tables.
	inMonth := options.Freq == rrule.MONTHLY || options.Freq == rrule.YEARLY && len(options.Bymonth) > 0
	if inMonth && slices.ContainsFunc(options.Byweekday, func(day rrule.Weekday) bool { return max(day.N(), -day.N()) > 5 }) {
		return nil, errors.New("no month has more than five of a weekday")
	}
	// The library's own end, 290 years on, is too early for the zones that Outlook starts in 1601.
	options.Dtstart, options.Until = start, time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)
	return rrule.NewRRule(*options)
}

// transition is a change to an offset, at a wall-clock time.
type transition struct {
	wall time.Time
	to   *time.Location
}

// definedZone follows a VTIMEZONE's own rules.
func definedZone(definition *ics.VTimezone) (zone, error) {
	var transitions []transition
	for _, part := range definition.Components {
		more, err := observance(&ics.ComponentBase{Properties: part.UnknownPropertiesIANAProperties()})
		if err != nil {
			return nil, fmt.Errorf("VTIMEZONE: %w", err)
		}
		transitions = append(transitions, more...)
	}
	if len(transitions) == 0 {
		return nil, errors.New("a VTIMEZONE has no offset")
	}
	slices.SortFunc(transitions, func(a, b transition) int { return a.wall.Compare(b.wall) })
	return func(wall time.Time) time.Time {
		after, _ := slices.BinarySearchFunc(transitions, wall.Add(time.Nanosecond), func(t transition, at time.Time) int { return t.wall.Compare(at) })
		return inLocation(transitions[max(0, after-1)].to)(wall)
	}, nil
}

func observance(component *ics.ComponentBase) (transitions []transition, err error) {
	const mostTransitions = 1000
	offset, offsetErr := time.Parse("-0700", fmt.Sprintf("%.5s", textOf(component, "TZOFFSETTO")))
	_, seconds := offset.Zone()
	to := time.FixedZone("", seconds)
	own := zones{known: map[string]zone{"": inLocation(to)}}
	starts, startErr := own.stamps(component, "DTSTART")
	added, addedErr := own.stamps(component, "RDATE")
	if rule := textOf(component, "RRULE"); rule != "" && len(starts) > 0 {
		next, _, err := recurrence(rule, starts[0])
		if err != nil {
			return nil, err
		}
		for s, ok := next(); ok && len(starts) < mostTransitions; s, ok = next() {
			starts = append(starts, s)
		}
	}
	for _, s := range append(starts, added...) {
		transitions = append(transitions, transition{s.wall, to})
	}
	return transitions, errors.Join(offsetErr, startErr, addedErr)
}

var icalDuration = regexp.MustCompile(`^\+?P(?:(\d{1,5})W)?(?:(\d{1,5})D)?(?:T(?:(\d{1,5})H)?(?:(\d{1,7})M)?(?:(\d{1,9})S)?)?$`)

// ending gives the end of each occurrence as text, or nil if the event names none.
// Days are wall-clock days, and shorter lengths are exact.
func (cal *calendar) ending(component *ics.ComponentBase, first stamp) (func(stamp) any, error) {
	ends, err := cal.zones.stamps(component, "DTEND")
	duration := textOf(component, "DURATION")
	var days int
	var exact time.Duration
	switch parts := icalDuration.FindStringSubmatch(duration); {
	case len(ends) > 0 && first.allDay:
		days = int(ends[0].wall.Sub(first.wall).Hours() / 24)
	case len(ends) > 0:
		exact = ends[0].time().Sub(first.time())
	case parts != nil:
		number := func(i int) int { n, _ := strconv.Atoi(parts[i]); return n }
		days, exact = 7*number(1)+number(2), time.Duration(3600*number(3)+60*number(4)+number(5))*time.Second
	case duration != "":
		return nil, fmt.Errorf("DURATION: %.40q is not a length of time", duration)
	case first.allDay:
		days = 1
	default:
		return func(stamp) any { return nil }, err
	}
	return func(start stamp) any {
		return start.zone(start.wall.AddDate(0, 0, days)).Add(exact).Format(time.RFC3339)
	}, err
}
