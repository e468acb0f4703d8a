package convert

import (
	"regexp"
	"slices"
	"time"

	"trawl.example/trawl/jobs/timetext"
)

// dayPatterns find dates in a phrase's shape, the surest first. The groups are y, m and d;
// or a and b for numbers in unknown order. A range within one date starts at from.
var dayPatterns = []func() *regexp.Regexp{
	lazyPattern(`(?P<m>M)[-/.,]?(?P<d>n)(?:,?[-/,]W?[.,]?n)*[-/.,]*(?P<y>Y)`),
	lazyPattern(`(?:(?P<from>n)\.?(?:,n\.?)*[-/]W?[.,]?)?(?P<d>n)[-/.]?(?P<m>M)[-/.,]*(?P<y>Y)`),
	lazyPattern(`(?P<m>M)(?P<d>n),?@?TA?w?(?:[-+]Y)?,?(?P<y>Y)`),
	lazyPattern(`(?P<a>n)/(?P<b>n)/(?P<y>Y)`),
	lazyPattern(`(?:(?:^|[^.])(?P<from>n)\.-)?(?P<a>n)\.(?P<b>n)\.(?P<y>Y)`),
	lazyPattern(`(?P<a>n)-(?P<b>n)-(?P<y>Y)`),
	lazyPattern(`(?P<y>Y)[-/.](?P<m>n)[-/.](?P<d>n)`),
	lazyPattern(`(?P<y>Y)[-/.,]?(?P<m>M)[-/.]?(?P<d>n)`),
	lazyPattern(`(?P<m>M)\.?(?P<d>n),?'(?P<y>n)`),
	lazyPattern(`(?P<d>n)\.?[-/]?(?P<m>M)\.?[-/']?(?P<y>n)(?:$|[,;@T])`),
	lazyPattern(`(?P<a>n)/(?P<b>n)/(?P<y>n)`),
	lazyPattern(`(?P<a>n)\.(?P<b>n)\.(?P<y>n)`),
	lazyPattern(`(?P<a>n)-(?P<b>n)-(?P<y>n)`),
	lazyPattern(`(?P<d>n)\.?(?P<m>M)`),
	lazyPattern(`(?P<m>M)\.?(?P<d>n)`),
	lazyPattern(`(?P<a>n)[/.](?P<b>n)\.?-#`),
}

// mention is a date as it stands in the phrase, which may lack its year.
type mention struct {
	found
	start, end int
}

// newMention spans the groups of a match, without the tokens that the pattern only looked at.
func newMention(f found) mention {
	groups := slices.DeleteFunc([]int{f.at("from"), f.at("y"), f.at("m"), f.at("d"), f.at("a"), f.at("b")}, func(at int) bool { return at < 0 })
	return mention{f, slices.Min(groups), slices.Max(groups) + 1}
}

// mentions finds every date, in order, and marks its tokens as used.
func (p phrase) mentions() []mention {
	var all []mention
	for _, pattern := range dayPatterns {
		for _, f := range p.findAll(pattern()) {
			if m := newMention(f); !p.spansDash(m) {
				all = append(all, m)
				p.use(m)
			}
		}
		if !slices.Contains(p.shape, kindSmall) {
			break
		}
	}
	slices.SortFunc(all, func(a, b mention) int { return a.start - b.start })
	return all
}

// spansDash spots numbers that only look like a date, such as the middle of 2026-03-04 - 2026-03-06.
func (p phrase) spansDash(m mention) bool {
	return m.at("from") < 0 && !slices.Contains(p.shape[m.start:m.end], kindMonth) &&
		slices.ContainsFunc(p.tokens[m.start:m.end], func(t token) bool { return t.kind == '-' && t.spaced })
}

// use leaves only a time of day in the middle of a date, as in "Mar 4 14:30:00 UTC 2026".
func (p phrase) use(m mention) {
	clock := slices.Index(p.shape[m.start:m.end], kindClock)
	for i := m.start; i < m.end; i++ {
		if clock < 0 || i < m.start+clock || i == m.end-1 {
			p.shape[i] = kindUsed
		}
	}
}

// rangeGap is what may stand between the dates of a range: a dash, times, a zone and weekdays.
var rangeGap = lazyPattern(`^[^w]*(?:[TA]w[^w]*)?[-/][^w]*$`)

// day is the phrase's one date, or the first of its range.
func (p phrase) day(order dateOrder) (time.Time, error) {
	mentions := p.mentions()
	if len(mentions) == 0 {
		return time.Time{}, errNoDate
	}
	var day time.Time
	for i, m := range slices.Backward(mentions) {
		inRange := i+1 < len(mentions) && rangeGap().Match(p.shape[m.end:max(m.end, mentions[i+1].start)])
		if m.at("y") < 0 && i > 0 && day.IsZero() && rangeGap().Match(p.shape[min(mentions[i-1].end, m.start):m.start]) {
			continue
		}
		earlier, err := p.resolve(m, order, day, inRange)
		switch {
		case err != nil && len(mentions) > 1 && m.at("y") < 0 && slices.ContainsFunc(mentions, func(m mention) bool { return m.at("y") >= 0 }):
			return time.Time{}, errSeveralDates
		case err != nil:
			return time.Time{}, err
		case !day.IsZero() && !earlier.Equal(day) && (!inRange || earlier.After(day)):
			return time.Time{}, errSeveralDates
		}
		if inRange && m.at("y") >= 0 && earlier.Before(day) {
			p.forgetEndTime(mentions[i+1].end)
		}
		day = earlier
	}
	return day, nil
}

var dailyHours = lazyPattern(`[TnAH]-[Tn]`)

// forgetEndTime keeps the 5 pm of "March 4, 2026 - March 6, 2026 5 pm" from being taken for the start.
func (p phrase) forgetEndTime(from int) {
	if rest := p.shape[from:]; !dailyHours().Match(rest) {
		clear(rest)
	}
}

// resolve settles a mention. The start of a range may borrow the year of its end.
func (p phrase) resolve(m mention, order dateOrder, end time.Time, inRange bool) (time.Time, error) {
	year := p.value(m.found, "y")
	switch at := m.at("y"); {
	case at < 0 && (!inRange || end.IsZero()):
		return time.Time{}, errNoYear
	case at < 0:
		year = end.Year()
	case len(p.tokens[at].text) == 1 && order != yearFirst:
		// A version such as 13.1.5 is no day of 2005.
		return time.Time{}, errNoYear
	case p.tokens[at].kind == kindSmall:
		year = fullYear(year)
	}
	readings := p.readings(m, year, order)
	for i, day := range readings {
		switch from := p.value(m.found, "from"); {
		case from > 0 && from < day.Day():
			readings[i] = day.AddDate(0, 0, from-day.Day())
		case from > day.Day() && p.kind(m.start-1) != kindWord:
			// "28 - 2 March" starts in a month that it does not name.
			return time.Time{}, errSeveralDates
		case m.at("y") < 0 && day.After(end):
			readings[i] = day.AddDate(-1, 0, 0)
		}
	}
	return choose(readings, p.weekdays(m))
}

// fullYear follows POSIX: 69 to 99 are in the last century.
func fullYear(year int) int {
	if year >= 69 {
		return 1900 + year
	}
	return 2000 + year
}

// readings lists the real days that a mention can mean. The locale's own, if real, is the only one.
func (p phrase) readings(m mention, year int, order dateOrder) []time.Time {
	if m.at("a") < 0 {
		return realDay(year, p.value(m.found, "m"), p.value(m.found, "d"))
	}
	a, b := p.value(m.found, "a"), p.value(m.found, "b")
	byOrder := [...][]time.Time{dayFirst: realDay(year, b, a), monthFirst: realDay(year, a, b), yearFirst: nil}
	if at := m.at("y"); at >= 0 && p.tokens[at].kind == kindSmall && (order == yearFirst || p.tokens[at-1].kind == '-') && len(p.tokens[m.at("a")].text) == 2 {
		byOrder[yearFirst] = realDay(fullYear(a), b, p.tokens[at].value)
	}
	if len(byOrder[order]) > 0 {
		return byOrder[order]
	}
	return slices.CompactFunc(slices.Concat(byOrder[:]...), time.Time.Equal)
}

func realDay(year, month, day int) []time.Time {
	date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if year < 1000 || int(date.Month()) != month || date.Day() != day {
		return nil
	}
	return []time.Time{date}
}

var (
	weekdaysBefore = lazyPattern(`W[-W.,:;/]*$`)
	weekdayAfter   = lazyPattern(`^(?:\(W\.?\)|,?W(?:$|,?T))`)
)

// weekdays lists those named next to a mention.
func (p phrase) weekdays(m mention) (named []time.Weekday) {
	before := len(weekdaysBefore().Find(p.shape[max(0, m.start-16):m.start]))
	after := len(weekdayAfter().Find(p.shape[m.end:]))
	for _, t := range slices.Concat(p.tokens[m.start-before:m.start], p.tokens[m.end:m.end+after]) {
		if t.kind == kindWeekday {
			named = append(named, time.Weekday(t.value))
		}
	}
	return named
}

func choose(readings []time.Time, weekdays []time.Weekday) (time.Time, error) {
	if len(readings) == 0 {
		return time.Time{}, timetext.ErrNoSuchDate
	}
	if len(weekdays) > 0 {
		readings = slices.DeleteFunc(readings, func(day time.Time) bool { return !slices.Contains(weekdays, day.Weekday()) })
	}
	switch len(readings) {
	case 0:
		return time.Time{}, errWrongWeekday
	case 1:
		return readings[0], nil
	}
	return time.Time{}, errAmbiguousDate
}
