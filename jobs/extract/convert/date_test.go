package convert

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"trawl.example/trawl/model/testkit"

	"trawl.example/trawl/jobs/timetext"
)

func mustZone(t testing.TB, name string) *time.Location {
	t.Helper()
	zone, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

func TestDatesOfSavedPages(t *testing.T) {
	table, err := os.ReadFile(testkit.Shared(t, "dates.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(table)) {
		text, want, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if !strings.Contains(want, "T") {
			want += "T00:00:00"
		}
		for _, locale := range []Locale{{}, NewLocale("", "en-US", mustZone(t, "America/Chicago"))} {
			if got, err := locale.DateTime(text, ""); err != nil || got.Format("2006-01-02T15:04:05") != want {
				t.Errorf("%q = %v, %v; want %s", text, got, err, want)
			}
		}
	}
}

func TestLenientDates(t *testing.T) {
	for want, texts := range map[string][]string{
		"2026-03-04T00:00:00Z": {
			"4 March 2026", "the 4th of March, 2026", "04-Mar-2026", "4-Mar-26", "Mar 4 '26", "2026/03/04", "2026.3.4", "20260304",
			"Mittwoch, 4. März 2026", "mercredi 4 mars 2026", "4 de marzo de 2026", "4 de março de 2026", "4 maart 2026", "4 marca 2026 r.",
			"4 марта 2026 г.", "2026. március 4.", "2026年3月4日", "2026년 3월 4일", "March 4-6, 2026", "4–6 March 2026", "4. bis 6. März 2026",
			"du 4 au 6 mars 2026", "March 4 - April 2, 2026", "4 March to 2 April 2026", "March 4, 2026 – March 6, 2026", "March 4 & 5, 2026",
			"March 4, 5 and 6, 2026", "Wed-Fri, March 4-6, 2026", "Wednesday 4 - Friday 6 March 2026", "March 4, 2026 - Room 12", "March 4, 2026 (Wed)",
			"Wed 03/04/2026", "Meeting 12 - 4 March 2026", "Meeting #2 - 4 March 2026", "March 4, 2026 at 121 N. LaSalle", "4.-16.3.2026", "Wed 03/04/2026 - 03/16/2026",
			"March 4, 2026 - March 6", "FY 2027 - 03/04/2026 (Wed)", "2026-03-04 - 2026-03-06", "2026-03-04/2026-03-06", "March_4,_2026.pdf", "2026-03-04_Rockwell_2A.pdf", "Agenda_2026-03-04.pdf", "March 4, 2026 at midnight", "1772582400", "1772582400000", "/Date(1772582400000)/",
			"March 4, 2026 - March 6, 2026 5pm", "March 4, 2026 at 42 W. Madison", "March 4, 2026, Room 4A", "March 4th, 2026 version 1.2",
		},
		"2026-03-04T14:30:00Z": {
			"March 4, 2026 2:30 – 3:30 p.m.", "2:30pm on March 4, 2026", "4 mars 2026 à 14h30", "4 mars 2026, 14 h 30", "4. März 2026, 14.30 Uhr",
			"4. März 2026 um 14.30", "4 March 2026 2.30pm", "4 March 2026 14.30", "Wed Mar  4 14:30:00 2026", "Wed Mar 04 14:30:00 +0000 2026",
			"Wed, 04 Mar 2026 14:30:00 GMT", "Wed, 04 Mar 26 14:30 Z", "20260304T143000Z", "20260304143000", "2026-03-04 14:30-16:00", "March 4, 2026 2:30p",
			"March 4 at 2:30 PM, 2026", "March 4, 2:30pm - March 6, 2026 5pm", "March 4, 2026 Room 5 - 2:30 pm", "2026年3月4日 14時30分",
			"March 4, 2026 2:30 pm Central Library", "14:30 - 4 March 2026", "um 14:30 am 4. März 2026", "March 4, 2026 2:30 in the afternoon",
			"2026-03-04 14:30:00-16:00:00", "March 4, 2026 from 2:30 until 4 pm", "March 4, 2026 2:30 PM AT CITY HALL", "4 March 2026, 14.30-16.00 Uhr",
			"March 4, 2026 2:30 P.M", "March 4, 2026 @ 2:30 pm - March 4, 2026 @ 4:00 pm", "March 4, 2026 (2 hours) 2:30pm",
		},
		"2026-03-04T11:00:00Z": {"March 4, 2026 11:00 - 1:00 pm", "March 4, 2026 11-12pm", "March 4, 2026, 11 to noon", "March 4, 2026 11am", "2026-03-04T11", "March 4, 2026 Board Room 11 am", "March 4, 2026 Ward 3 - 11 am", "4. März 2026, 11-13 Uhr", "4 mars 2026 11h"},
		"2026-03-04T12:00:00Z": {"March 4, 2026 at noon", "March 4, 2026 12 noon", "March 4, 2026 12-1pm", "March 4, 2026 noon - 2pm"},
		"2026-03-04T00:15:00Z": {"March 4, 2026 12:15 am"},
		"2025-12-30T00:00:00Z": {"Dec 30 - Jan 2, 2026", "30 December – 2 January 2026"},
		"2019-09-17T00:00:00Z": {"9/17/19", "17.9.19"},
		"2026-03-04T14:30:00-06:00": {
			"2026-03-04T14:30-06:00", "2026-03-04 14:30:00-06", "2026-03-04T14:30:00-0600", "Wed, 4 Mar 2026 14:30:00 -0600", "March 4, 2026 2:30 pm CST",
			"March 4, 2026 2:30-4 pm (CT)", "March 4, 2026 2:30 pm Central Time", "2026-03-04 14:30 America/Chicago", "Wed Mar 04 2026 14:30:00 GMT-0600 (CST)",
			"March 4, 2026 14:30 UTC-6", "03/4/2026 Wed 14:30 -06:00",
		},
		"2026-03-04T14:30:00.25+05:30": {"2026-03-04 14:30:00.25 +05:30"},
	} {
		for _, text := range texts {
			if got, err := (Locale{}).DateTime(text, ""); err != nil || got.Format(time.RFC3339Nano) != want {
				t.Errorf("%q = %v, %v; want %s", text, got, err, want)
			}
		}
	}
}

func TestDatesAreNeverGuessed(t *testing.T) {
	for want, texts := range map[error][]string{
		errAmbiguousDate:        {"03/04/2026", "3.4.26", "25-12-26"},
		errNoYear:               {"Monday January 11", "4 March 10 am", "March 4, 10:30", "4. März 14.30 Uhr", "13.1.5", "4 March 2"},
		errNoDate:               {"", "TBD", "March 2026", "yesterday", "5551234567", "10:30 am", "2026", "3.5 out of 5", "9 Out of 10", "7 out of 2000"},
		timetext.ErrNoSuchDate:  {"February 30, 2026", "2025-02-29", "13/13/2026", "0000-00-00", "0001-01-01T00:00:00"},
		errWrongWeekday:         {"Tuesday, March 4, 2026"},
		errSeveralDates:         {"Feb 28 - 2 March 2026", "Posted March 1, 2026. Held on March 4, 2026", "March 4, 2026 rescheduled to March 11", "March 4, 2026 moved to March 9, 2026"},
		errNoSuchTime:           {"March 4, 2026 25:00", "March 4, 2026 10:75"},
		errUnclearTime:          {"March 4, 2026 at 7", "March 4, 2026 730pm", "March 4, 2026, 1800", "March 4, 2026 2:30/3:30 pm", "March 4, 2026 at 2: 10 pm", "2026年3月4日 午後2時30分"},
		timetext.ErrUnknownZone: {"March 4, 2026 10:00 IST"},
	} {
		for _, text := range texts {
			if got, err := (Locale{}).DateTime(text, ""); !errors.Is(err, want) {
				t.Errorf("%q = %v, %v; want the error %q", text, got, err, want)
			}
		}
	}
}

func TestLocaleAndZone(t *testing.T) {
	for _, c := range []struct{ chosen, declared, zone, text, want string }{
		{"", "en-US", "UTC", "03/04/2026", "2026-03-04T00:00:00Z"},
		{"en_GB", "en-US", "UTC", "03/04/2026", "2026-04-03T00:00:00Z"},
		{"", "de", "Europe/Berlin", "03.07.26 9:00", "2026-07-03T09:00:00+02:00"},
		{"", "en", "America/Chicago", "03/04/2026", "2026-03-04T00:00:00-06:00"},
		{"", "en", "Europe/London", "03/04/2026", "2026-04-03T00:00:00+01:00"},
		{"", "en", "UTC", "03/04/2026", ""},
		{"en", "", "UTC", "03/04/2026", "2026-03-04T00:00:00Z"},
		{"en-US", "", "UTC", "13/04/2026", "2026-04-13T00:00:00Z"},
		{"de", "", "UTC", "4.3.-16.3.2026", "2026-03-04T00:00:00Z"},
		{"ja", "", "UTC", "26/03/04", "2026-03-04T00:00:00Z"},
		{"", "", "Asia/Kolkata", "4 March 2026 10:00 IST", "2026-03-04T10:00:00+05:30"},
		{"", "", "Asia/Shanghai", "4 March 2026 10:00 CST", "2026-03-04T10:00:00+08:00"},
		{"", "", "Europe/London", "4 July 2026 10:00 GMT", "2026-07-04T10:00:00Z"},
	} {
		got, err := NewLocale(c.chosen, c.declared, mustZone(t, c.zone)).DateTime(c.text, "")
		if (err != nil) != (c.want == "") || err == nil && got.Format(time.RFC3339) != c.want {
			t.Errorf("%+v gave %v, %v", c, got, err)
		}
	}
}

func TestFormats(t *testing.T) {
	for _, c := range []struct{ format, text, want string }{
		{"%d/%m/%Y", "03/04/2026", "2026-04-03T00:00:00Z"},
		{"%-d/%-m/%y %I:%M %p", "3/4/26 2:30 p.m.", "2026-04-03T14:30:00Z"},
		{"%d. %B %Y", "4. März 2026", "2026-03-04T00:00:00Z"},
		{"%d de %B de %Y", "4 de marzo de 2026", "2026-03-04T00:00:00Z"},
		{"%b %d %Y %H:%M %Z", "Sept 4 2026 10:00 PDT", "2026-09-04T10:00:00-07:00"},
		{"%d/%m/%Y", "01/03/2029", "2029-03-01T00:00:00Z"},
		{"%s", "86400", "1970-01-02T00:00:00Z"},
		{"%d/%m/%Y", "30/02/2026", ""},
		{"%A %d/%m/%Y", "Monday 04/03/2026", ""},
		{"%B %d", "March 4", ""},
		{"%Y-%m-%d", "March 4, 2026", ""},
	} {
		got, err := Locale{}.DateTime(c.text, c.format)
		if CheckFormat(c.format) != nil || (err != nil) != (c.want == "") || err == nil && got.Format(time.RFC3339) != c.want {
			t.Errorf("%+v gave %v, %v", c, got, err)
		}
	}
	for _, format := range []string{"YYYY-MM-DD", "%Y-%Q", "%Y%"} {
		if CheckFormat(format) == nil {
			t.Errorf("the format %q was accepted", format)
		}
	}
}

func TestWrittenMomentsReadBack(t *testing.T) {
	layouts := []string{
		time.RFC1123Z, time.RFC850, time.ANSIC, time.UnixDate, time.RubyDate, time.RFC822Z, time.DateTime, "20060102T150405Z0700",
		"Monday, January 2, 2006 at 3:04 PM", "2 Jan 2006, 3.04pm", "3:04 pm, Jan. 2, 2006", "1/2/2006 3:04:05 PM", "Mon 2 January 2006 15h04",
	}
	rapid.Check(t, func(t *rapid.T) {
		moment := time.Unix(60*rapid.Int64Range(0, 98*365*24*60).Draw(t, "minute"), 0).UTC()
		text := moment.Format(rapid.SampledFrom(layouts).Draw(t, "layout"))
		if got, err := NewLocale("en-US", "", nil).DateTime(text, ""); err != nil || !got.Equal(moment) {
			t.Fatalf("%q = %v, %v", text, got, err)
		}
	})
}

func FuzzDate(f *testing.F) {
	for _, text := range []string{"Wed, March 4-6, 2026 2:30 - 3 p.m. CST", "4.3.-16.3.2026 14.30 Uhr", "20260304T143000Z", "Mar 4 14:30:00 +0000 2026"} {
		f.Add(text, "")
	}
	f.Add("30/02/2026 EST", "%d/%m/%Y %Z")
	f.Fuzz(func(t *testing.T, text, format string) {
		moment, err := Locale{}.DateTime(text, format)
		if err != nil || format != "" || moment.Year() > 9999 {
			return
		}
		if again, err := (Locale{}).DateTime(moment.Format(time.RFC3339Nano), ""); err != nil || !again.Equal(moment) {
			t.Fatalf("%q gave %v, which reads back as %v, %v", text, moment, again, err)
		}
		if _, err := (Locale{}).Date(text, ""); err != nil {
			t.Fatalf("%q has a time but no date: %v", text, err)
		}
	})
}

func TestAnHourThatTheZoneSkipsOrRepeatsKeepsItsDigits(t *testing.T) {
	for want, zone := range map[string]string{
		"2026-03-08T02:30:00-06:00": "America/Chicago",
		"2026-11-01T01:30:00-06:00": "America/Chicago",
		"2026-09-06T00:00:00-04:00": "America/Santiago",
	} {
		for _, format := range []string{"", "%Y-%m-%dT%H:%M"} {
			got, err := NewLocale("", "", mustZone(t, zone)).DateTime(want[:len("2026-03-08T02:30")], format)
			if err != nil || got.Format(time.RFC3339) != want {
				t.Errorf("with the format %q: got %v, %v; want %s", format, got, err, want)
			}
		}
	}
}

func FuzzFormat(f *testing.F) {
	f.Add("Mi, 4. März 2026 2:30 p.m. CET", "%a, %-d. %B %Y %I:%M %p %Z")
	f.Add("1772582400", "%s")
	locale := NewLocale("de", "", mustZone(f, "Europe/Berlin"))
	f.Fuzz(func(t *testing.T, text, format string) {
		if CheckFormat(format) != nil {
			return
		}
		if moment, err := locale.DateTime(text, format); err == nil && (moment.Year() < 0 || moment.Year() > 9999) {
			t.Errorf("got %v, which RFC 3339 cannot write", moment)
		}
	})
}
