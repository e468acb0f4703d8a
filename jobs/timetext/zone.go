package timetext

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"
)

// ErrUnknownZone continues a sentence about the text.
var ErrUnknownZone = errors.New("names a time zone that is unknown or has several meanings; set the spider's timezone to it, or rewrite it with replace")

// zoneHours has the abbreviations with one common meaning, and those that RFC 822 fixes.
var zoneHours = map[string]float64{
	"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "MEZ": 1, "CEST": 2, "MESZ": 2, "EET": 2, "EEST": 3,
	"MSK": 3, "SAST": 2, "WAT": 1, "EAT": 3, "PKT": 5, "SGT": 8, "HKT": 8, "JST": 9, "KST": 9, "BRT": -3,
	"AWST": 8, "ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
	"NST": -3.5, "NDT": -2.5, "ADT": -3, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6,
	"PST": -8, "PDT": -7, "AKST": -9, "AKDT": -8, "HST": -10,
}

// americanZones follow daylight saving, under a word and its initial.
var americanZones = map[string]string{
	"Eastern": "America/New_York", "ET": "America/New_York", "Central": "America/Chicago", "CT": "America/Chicago",
	"Mountain": "America/Denver", "MT": "America/Denver", "Pacific": "America/Los_Angeles", "PT": "America/Los_Angeles",
}

var (
	abbreviation = regexp.MustCompile(`^(?:[A-Z]{2}T|[A-Z]{2}[SD]T)$`)
	// inAnyCase are the names that pages also write in lower case.
	inAnyCase = strings.Fields("z utc gmt est edt cst cdt mst mdt pst pdt cet cest")
)

// Zone lets the spider's own zone say what an abbreviation such as IST or CST means.
// A word that is no zone at all gives home.
func Zone(name string, day time.Time, home *time.Location) (*time.Location, error) {
	if slices.Contains(inAnyCase, name) {
		name = strings.ToUpper(name)
	}
	for _, month := range []time.Month{time.January, time.July} {
		if own, offset := time.Date(day.Year(), month, 1, 0, 0, 0, 0, home).Zone(); own == name && name != "" {
			return time.FixedZone(name, offset), nil
		}
	}
	if hours, known := zoneHours[name]; known {
		return time.FixedZone(name, int(hours*3600)), nil
	}
	if place := americanZones[name]; place != "" {
		name = place
	}
	if strings.Contains(name, "/") {
		if zone, err := time.LoadLocation(name); err == nil {
			return zone, nil
		}
		return nil, ErrUnknownZone
	}
	if abbreviation.MatchString(name) {
		return nil, ErrUnknownZone
	}
	return home, nil
}
