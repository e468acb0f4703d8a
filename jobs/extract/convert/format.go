package convert

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"trawl.example/trawl/jobs/timetext"
)

var (
	directive = lazyPattern(`%-?(:*.?)`)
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
	moment, err := timetext.Parse(text, format, l.location())
	if errors.Is(err, timetext.ErrMisfit) {
		text = inEnglish(text, layout)
		moment, err = timetext.Parse(text, format, l.location())
	}
	if err == nil && strings.Contains(strings.ToLower(layout), "%a") && !strings.Contains(strings.ToLower(text), strings.ToLower(moment.Format("Mon"))) {
		return time.Time{}, errWrongWeekday
	}
	return moment, err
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
