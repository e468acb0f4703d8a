package convert

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"

	"trawl.example/trawl/model"
)

var (
	directive = lazyPattern(`%-?(:*.?)`)
	hasZone   = lazyPattern(`%:*[zZs+]`)
	hasYear   = lazyPattern(`%[YyGgsFDxcv+]`)
	word      = lazyPattern(`(?i)[ap]\.m\.|\pL+`)
)

// CheckFormat refuses a format that strftime would not understand.
func CheckFormat(format string) error {
	directives := directive().FindAllStringSubmatch(format, -1)
	if len(directives) == 0 {
		return errors.New("a format is written with strftime's directives, as in %d.%m.%Y %H:%M")
	}
	for _, d := range directives {
		if letter := strings.TrimLeft(d[1], ":"); letter == "" || !strings.Contains("GYgyCmBbhAawuVUWedjkHlIPpMSsfZztn%c+vrFDxTXR", letter) {
			return fmt.Errorf("%q is not a strftime directive; common ones are %%Y %%m %%d %%B %%H %%I %%M %%S %%p %%z", d[0])
		}
	}
	return nil
}

func (l Locale) formatted(text, format string) (time.Time, error) {
	layout := strings.ReplaceAll(format, "%-", "%")
	if !hasYear().MatchString(layout) {
		return time.Time{}, errNoYear
	}
	// Digits without a zone are read as UTC, because the spider's zone may skip their hour.
	zone := time.UTC
	zoned := hasZone().MatchString(layout)
	if zoned {
		zone = l.location()
	}
	moment, err := timefmt.ParseInLocation(text, layout, zone)
	if err != nil {
		text = inEnglish(text, layout)
		moment, err = timefmt.ParseInLocation(text, layout, zone)
	}
	if err != nil {
		return time.Time{}, fmt.Errorf("does not fit the format %s", format)
	}
	if err := checkParsed(moment, text, layout); err != nil {
		return time.Time{}, err
	}
	if !zoned {
		return model.InZone(moment, l.location()), nil
	}
	if strings.Contains(layout, "%Z") && !strings.Contains(layout, "%z") {
		return l.inNamedZone(moment)
	}
	return moment, nil
}

// inNamedZone gives an abbreviation its offset, which strptime takes to be zero.
func (l Locale) inNamedZone(moment time.Time) (time.Time, error) {
	name, _ := moment.Zone()
	zone, err := namedZone(name, moment, l.location())
	if err != nil {
		return time.Time{}, err
	}
	return model.InZone(moment, zone), nil
}

// checkParsed catches what strptime lets by: a wrong weekday, and 30 February rolled into March.
func checkParsed(moment time.Time, text, layout string) error {
	if moment.Day() <= 3 {
		rolled := strconv.Itoa(moment.AddDate(0, 0, -moment.Day()).Day() + moment.Day())
		if earlier, err := timefmt.Parse(strings.ReplaceAll(text, rolled, "28"), layout); err == nil && earlier.Day() == 28 {
			return errNoSuchDate
		}
	}
	if strings.Contains(strings.ToLower(layout), "%a") && !strings.Contains(strings.ToLower(text), strings.ToLower(moment.Format("Mon"))) {
		return errWrongWeekday
	}
	return nil
}

// inEnglish rewrites the names of months and weekdays, and a.m., as the layout wants them.
func inEnglish(text, layout string) string {
	return word().ReplaceAllStringFunc(text, func(name string) string {
		switch m := meaningOf(name); {
		case strings.Contains(layout, name):
		case m.kind == kindMonth:
			return shortUnless(strings.Contains(layout, "%B"), time.Month(m.value).String())
		case m.kind == kindWeekday:
			return shortUnless(strings.Contains(layout, "%A"), time.Weekday(m.value).String())
		case m.kind == kindMeridiem:
			return strings.ReplaceAll(name, ".", "")
		}
		return name
	})
}

func shortUnless(full bool, name string) string {
	if full {
		return name
	}
	return name[:3]
}
