package convert

import (
	"strings"
	"time"

	"trawl.example/trawl/jobs/timetext"
)

var zonePattern = lazyPattern(`^[(,]?(?P<name>w)?(?:(?P<sign>[-+])(?P<offset>[TYn]))?`)

// zone reads the name or offset that stands at a token, or gives home.
func (p phrase) zone(at int, day time.Time, home *time.Location) (*time.Location, error) {
	p = phrase{p.tokens[at:], p.shape[at:]}
	f := p.findAll(zonePattern())[0]
	name := ""
	if i := f.at("name"); i >= 0 {
		name = p.tokens[i].text
		// "10 am Central Library" names no zone.
		if among("Eastern Central Mountain Pacific", name) && p.kind(i+1) == kindWord && !among("standard daylight", fold(p.tokens[i+1].text)) {
			return home, nil
		}
	}
	if i := f.at("offset"); i >= 0 && (name == "" || name == "GMT" || name == "UTC") && p.isOffset(i, name != "") {
		return offsetZone(p.tokens[i-1].text, p.tokens[i].text)
	}
	return timetext.Zone(name, day, home)
}

// isOffset tells -0600 from the dash before a year or a later time.
func (p phrase) isOffset(at int, named bool) bool {
	t := p.tokens[at]
	if named {
		return !t.spaced && p.kind(at+1) != kindMeridiem
	}
	return p.shape[at-1] == '+' || !t.spaced && (t.kind != kindYear || t.value <= 1200)
}

func offsetZone(sign, digits string) (*time.Location, error) {
	hours, minutes, found := strings.Cut(digits, ":")
	if !found && len(digits) == 4 {
		hours, minutes = digits[:2], digits[2:]
	}
	if atoi(hours) > 14 || atoi(minutes) > 59 {
		return nil, timetext.ErrUnknownZone
	}
	return time.FixedZone("", atoi(sign+"1")*(atoi(hours)*3600+atoi(minutes)*60)), nil
}
