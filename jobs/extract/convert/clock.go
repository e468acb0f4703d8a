package convert

import (
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"

	"trawl.example/trawl/model"
)

var (
	errNoSuchTime  = errors.New("names a time that does not exist")
	errUnclearTime = errors.New("has a time of day that can be read in more than one way; rewrite it with replace, or set format")
)

// clockPattern finds what may be a time, or a range of times, in a phrase's shape.
var clockPattern = lazyPattern(`(?P<start>T|n(?:\.n)?|O)(?P<unit>H\.?)?(?P<half>[AO])?` +
	`(?:-(?P<end>T|n(?:\.n)?|O)(?P<endUnit>H\.?)?(?P<endHalf>[AO])?)?`)

var (
	// unreadClock finds the times that clockPattern passes over: "at 7", "730pm", "1800".
	unreadClock = lazyPattern(`@:?[nY](?:$|[-,.;])|[NY][AH]|#[-,]?(?:n\.n|Y$)`)
	// strayHalf finds a p.m. that may belong to a time which it does not follow: "pm 2:30", "2:30/3:30 pm".
	strayHalf = lazyPattern(`#AT|^[^A]*T[,/w][Tn]A`)
)

// withClock adds the phrase's first time of day, and its zone, to day.
func (p phrase) withClock(day time.Time, home *time.Location) (time.Time, error) {
	candidates := p.findAll(clockPattern())
	i := slices.IndexFunc(candidates, p.isClock)
	unread := unreadClock().FindIndex(p.shape)
	if strayHalf().Match(p.shape) || unread != nil && (i < 0 || unread[1] <= candidates[i].at("start")) {
		return time.Time{}, errUnclearTime
	}
	if i < 0 {
		return onDay(day, 0, home), nil
	}
	f := candidates[i]
	zoneAt := f.indexes[1]
	if p.endIsOffset(f) {
		zoneAt = f.at("end") - 1
	}
	clock, err := p.startOfRange(f)
	if err != nil {
		return time.Time{}, err
	}
	zone, err := p.zone(zoneAt, day, home)
	if err != nil {
		return time.Time{}, err
	}
	return onDay(day, clock, zone), nil
}

func onDay(day time.Time, clock time.Duration, zone *time.Location) time.Time {
	return model.InZone(time.Date(day.Year(), day.Month(), day.Day(), 0, 0, 0, 0, time.UTC).Add(clock), zone)
}

// isClock tells a time from a room number or a price, by its colon or the words beside it.
func (p phrase) isClock(f found) bool {
	start := f.at("start")
	if unit := f.at("unit"); unit == start+1 && p.shape[start] == kindSmall && among("hr hrs hours", fold(p.tokens[unit].text)) {
		return false
	}
	if p.shape[start] != kindSmall || p.followsT(start) || max(f.at("unit"), f.at("half")) >= 0 {
		return true
	}
	if end := f.at("end"); end >= 0 && (p.shape[end] != kindSmall || max(f.at("endUnit"), f.at("endHalf")) >= 0) {
		return true
	}
	before := start - 1
	if kind := p.kind(before); kind == '.' || kind == ',' || kind == ':' || kind == '-' {
		before--
	}
	return p.isDotted(start) && (p.kind(before) == kindAt || p.kind(before) == kindUsed && p.kind(f.indexes[1]) == 0)
}

// followsT spots the time of an ISO timestamp.
func (p phrase) followsT(at int) bool {
	return p.kind(at-2) == kindUsed && strings.EqualFold(p.tokens[at-1].text, "T")
}

// isDotted spots 14.30.
func (p phrase) isDotted(at int) bool {
	return p.kind(at) == kindSmall && p.kind(at+1) == '.' && p.kind(at+2) == kindSmall && len(p.tokens[at+2].text) == 2
}

// endIsOffset tells the -06:00 of a timestamp from the end of a range.
func (p phrase) endIsOffset(f found) bool {
	start, end := f.at("start"), f.at("end")
	if end <= start || max(f.at("endUnit"), f.at("endHalf")) >= 0 || p.tokens[end].spaced || p.tokens[end-1].text != "-" || len(p.tokens[end].text) > len("06:00") {
		return false
	}
	return p.followsT(start) || strings.Count(p.tokens[start].text, ":") == 2 || p.tokens[end-1].spaced && p.tokens[end].text[0] == '0'
}

const halfDay = 12 * time.Hour

// startOfRange lends the end's a.m. or p.m. to a start without one, unless the start
// would then come after the end: 11:00 - 1:00 pm starts in the morning.
func (p phrase) startOfRange(f found) (time.Duration, error) {
	start, err := p.clockAt(f.at("start"))
	if err != nil {
		return 0, err
	}
	if half := f.at("half"); half >= 0 {
		return p.inHalf(start, half), nil
	}
	endHalf := f.at("endHalf")
	if p.kind(f.at("end")) == kindNoon {
		endHalf = f.at("end")
	}
	if endHalf < 0 || p.shape[f.at("start")] == kindNoon || start >= 13*time.Hour || start < time.Hour {
		return start, nil
	}
	end, err := p.clockAt(f.at("end"))
	if start, end = p.inHalf(start, endHalf), p.inHalf(end, endHalf); start > end {
		start = (start + halfDay) % (2 * halfDay)
	}
	return start, err
}

// inHalf applies the a.m. or p.m. at a token. An hour past twelve needs neither.
func (p phrase) inHalf(clock time.Duration, at int) time.Duration {
	if clock >= 13*time.Hour {
		return clock
	}
	return clock%halfDay + time.Duration(p.tokens[at].value)*time.Hour
}

// clockAt reads the time since midnight that starts at a token.
func (p phrase) clockAt(at int) (time.Duration, error) {
	text := p.tokens[at].text
	switch {
	case p.shape[at] == kindNoon:
		return time.Duration(p.tokens[at].value) * time.Hour, nil
	case p.isDotted(at):
		text += "." + p.tokens[at+2].text
	case p.shape[at] == kindSmall && p.kind(at+1) == '.' && p.kind(at+2) == kindSmall, p.kind(at-1) == ':' && p.kind(at-2) == kindSmall:
		return 0, errUnclearTime
	}
	parts := append(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsDigit(r) }), "", "", "")
	hour, minute, second := atoi(parts[0]), atoi(parts[1]), atoi(parts[2])
	clock := time.Duration(hour*3600+minute*60+second)*time.Second + time.Duration(nanoseconds(parts[3]))
	if clock > 24*time.Hour || minute > 59 || second > 59 {
		return 0, errNoSuchTime
	}
	return clock, nil
}
