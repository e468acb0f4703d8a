// Package timetext reads times by strftime layouts, and zones by their names,
// so that fields and scripts read them alike.
package timetext

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"

	"trawl.example/trawl/model"
)

// These continue a sentence about the text.
var (
	ErrMisfit     = errors.New("does not fit the format")
	ErrNoSuchDate = errors.New("names a day that does not exist")
)

var (
	hasZone   = regexp.MustCompile(`%:*[zZs+]`)
	hasOffset = regexp.MustCompile(`%:*z`)
)

// Parse reads text by a strftime format. A time that names no zone is in home.
func Parse(text, format string, home *time.Location) (time.Time, error) {
	layout := strings.ReplaceAll(format, "%-", "%")
	// Digits without a zone are read as UTC, because home may skip their hour.
	zone := time.UTC
	zoned := hasZone.MatchString(layout)
	if zoned {
		zone = home
	}
	moment, err := timefmt.ParseInLocation(text, layout, zone)
	switch {
	case err != nil:
		return time.Time{}, fmt.Errorf("%w %s", ErrMisfit, format)
	case rolledOver(moment, text, layout):
		return time.Time{}, ErrNoSuchDate
	case !zoned:
		return Place(moment, home), nil
	case strings.Contains(layout, "%Z") && !hasOffset.MatchString(layout):
		return inNamedZone(moment, home)
	}
	return moment, nil
}

// Place is model.InZone, but the result follows the zone's later changes, unless the zone skips its digits.
func Place(digits time.Time, zone *time.Location) time.Time {
	fixed := model.InZone(digits, zone)
	if inZone := fixed.In(zone); model.WallClock(inZone).Equal(model.WallClock(digits)) {
		return inZone
	}
	return fixed
}

// inNamedZone gives an abbreviation its offset, which the library takes to be zero.
func inNamedZone(moment time.Time, home *time.Location) (time.Time, error) {
	name, _ := moment.Zone()
	zone, err := Zone(name, moment, home)
	if err != nil {
		return time.Time{}, err
	}
	return Place(moment, zone), nil
}

// rolledOver catches 30 February, which the library rolls into March.
func rolledOver(moment time.Time, text, layout string) bool {
	if moment.Day() > 3 {
		return false
	}
	rolled := strconv.Itoa(moment.AddDate(0, 0, -moment.Day()).Day() + moment.Day())
	earlier, err := timefmt.Parse(strings.ReplaceAll(text, rolled, "28"), layout)
	return err == nil && earlier.Day() == 28
}
