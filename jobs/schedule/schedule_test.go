package schedule_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"trawl.example/trawl/jobs/schedule"
	"trawl.example/trawl/model"
)

const hour = model.Duration(time.Hour)

func at(t *testing.T, text string) time.Time {
	t.Helper()
	parsed, err := time.Parse("2006-01-02 15:04Z07", text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestNextTimes(t *testing.T) {
	const berlin = "Europe/Berlin"
	for name, c := range map[string]struct {
		schedule   model.Schedule
		zone, from string
		want       string
	}{
		"a skipped time fires once":      {model.Schedule{Cron: "30 2 * * *"}, berlin, "2026-03-28 00:00Z", "03-28 02:30+01, 03-29 03:00+02, 03-30 02:30+02"},
		"several skipped times are one":  {model.Schedule{Cron: "0,30 2,3 * * *"}, berlin, "2026-03-29 00:00Z", "03-29 03:00+02, 03-29 03:30+02, 03-30 02:00+02"},
		"a repeated time fires once":     {model.Schedule{Cron: "30 2 * * *"}, berlin, "2026-10-24 00:00Z", "10-24 02:30+02, 10-25 02:30+02, 10-26 02:30+01"},
		"not again in the second pass":   {model.Schedule{Cron: "30 2 * * *"}, berlin, "2026-10-25 02:10+01", "10-26 02:30+01"},
		"hourly keeps its pace (autumn)": {model.Schedule{Cron: "@hourly"}, berlin, "2026-10-25 01:30+02", "10-25 02:00+02, 10-25 02:00+01, 10-25 03:00+01"},
		"hourly keeps its pace (spring)": {model.Schedule{Cron: "15 * * * *"}, berlin, "2026-03-29 01:00+01", "03-29 01:15+01, 03-29 03:15+02, 03-29 04:15+02"},
		"a skipped midnight":             {model.Schedule{Cron: "@daily"}, "America/Santiago", "2026-09-05 12:00Z", "09-06 01:00-03, 09-07 00:00-03"},
		"its own zone wins":              {model.Schedule{Cron: "0 6 * * *", Timezone: "Asia/Tokyo"}, berlin, "2026-01-01 00:00Z", "01-02 06:00+09"},
		"date or weekday":                {model.Schedule{Cron: "0 0 13 * fri"}, "", "2026-01-05 00:00Z", "01-09 00:00Z, 01-13 00:00Z, 01-16 00:00Z"},
		"the last of the month":          {model.Schedule{Cron: "0 0 L * *"}, "", "2026-02-01 00:00Z", "02-28 00:00Z, 03-31 00:00Z"},
		"days keep their time":           {model.Schedule{Every: 24 * hour}, berlin, "2026-03-28 09:00+01", "03-29 09:00+02, 03-30 09:00+02"},
		"hours are elapsed time":         {model.Schedule{Every: 6 * hour}, berlin, "2026-03-29 00:00+01", "03-29 07:00+02, 03-29 13:00+02"},
	} {
		times, err := schedule.Preview(c.schedule, c.zone, at(t, c.from), strings.Count(c.want, ",")+1)
		var got []string
		for _, next := range times {
			got = append(got, next.Format("01-02 15:04Z07"))
		}
		if err != nil || strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %v, %v; want %s", name, got, err, c.want)
		}
	}
}

func TestADailyScheduleFiresOnceOnEachDayOfAYear(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, zone := range []string{"Europe/Berlin", "America/New_York", "America/Santiago", "Australia/Lord_Howe", "Africa/Casablanca", "America/Havana"} {
		location, _ := time.LoadLocation(zone)
		for range 4 {
			hour, minute := random.IntN(4), random.IntN(60)
			first := time.Date(2039, time.December, 31, hour, minute, 0, 0, location)
			for _, s := range []model.Schedule{{Cron: fmt.Sprintf("%d %d * * *", minute, hour)}, {Every: model.Duration(24 * time.Hour)}} {
				s.Timezone = zone
				timer, moved := schedule.Timers(&model.Definition{Schedules: []model.Schedule{s}}, nil, first)[0], 0
				for day := 1; day <= 366; day++ {
					now := timer.FireAt.In(location)
					if now.Hour() != hour || now.Minute() != minute {
						moved++
					}
					if fired := schedule.Advance(&timer, first, now); now.YearDay() != day || !fired || moved > 2 {
						t.Fatalf("%+v from %v: firing %d is at %v", s, first, day, now)
					}
				}
			}
		}
	}
}

func TestDowntime(t *testing.T) {
	saved, back := at(t, "2026-01-01 00:00Z"), at(t, "2026-01-04 12:00Z")
	for _, catchUp := range []*bool{nil, new(false)} {
		timer := schedule.Timers(&model.Definition{Schedules: []model.Schedule{{Cron: "0 6 * * *", CatchUp: catchUp}}}, nil, saved)[0]
		if fired := schedule.Advance(&timer, back, back); fired != (catchUp == nil) || !timer.FireAt.Equal(at(t, "2026-01-05 06:00Z")) {
			t.Errorf("catch_up %v: fired %v, next %v", catchUp, fired, timer.FireAt)
		}
	}
}

func TestJitterDelaysFiringsWithoutLosingAny(t *testing.T) {
	start := at(t, "2026-01-01 00:00Z")
	timer := schedule.Timers(&model.Definition{Schedules: []model.Schedule{{Every: hour, Jitter: hour - 1}}}, nil, start)[0]
	delays := map[time.Duration]bool{}
	for n := range time.Duration(200) {
		delay := timer.FireAt.Sub(start.Add((n + 1) * time.Hour))
		if delays[delay] = true; delay < 0 || delay >= time.Hour || !schedule.Advance(&timer, start, timer.FireAt.Add(30*time.Second)) {
			t.Fatalf("firing %d is delayed by %v", n, delay)
		}
	}
	if len(delays) < 100 {
		t.Errorf("only %d different delays", len(delays))
	}
}

func TestSavingKeepsTheNextTime(t *testing.T) {
	start := at(t, "2026-01-01 00:00Z")
	def := &model.Definition{Schedules: []model.Schedule{{Every: 6 * hour}}}
	old := schedule.Timers(def, nil, start)
	def.Schedules = []model.Schedule{{Every: hour}, {Every: hour, Enabled: new(false)}, {Every: 6 * hour, Overlap: "queue"}, {After: "other"}}
	timers := schedule.Timers(def, old, start.Add(3*time.Hour))
	if len(timers) != 3 || timers[0].FireAt.Hour() != 4 || timers[1].FireAt.Hour() != 6 || timers[2].FireAt != nil {
		t.Errorf("%+v", timers)
	}
}

func TestCheck(t *testing.T) {
	for want, s := range map[string]model.Schedule{
		": a schedule needs":                {},
		": a schedule takes only one":       {Cron: "@daily", Every: hour},
		".cron: expected exactly 5":         {Cron: "0 0 6 * * *"},
		`.cron: "0 0 30 2 *" names a date`:  {Cron: "0 0 30 2 *"},
		".cron: for an interval":            {Cron: "@every 5m"},
		".cron: put the time zone":          {Cron: "CRON_TZ=Asia/Tokyo 0 6 * * *"},
		`.timezone: "Berlin" is not`:        {Cron: "@daily", Timezone: "Berlin"},
		".every: the shortest":              {Every: model.Duration(time.Millisecond)},
		".jitter: jitter must be shorter":   {Cron: "0 6,7 * * *", Jitter: 2 * hour},
		`.overlap: "que" is not known; did`: {Every: hour, Overlap: "que"},
		".params: the spider has no param":  {Every: hour, Params: model.Object{{Name: "page", Value: "1"}}},
		".after: a spider that starts":      {After: "shop"},
	} {
		problems := schedule.Check(&model.Definition{Name: "shop", Schedules: []model.Schedule{s}})
		if len(problems) != 1 || !strings.HasPrefix(problems.Error(), "schedules[0]"+want) {
			t.Errorf("got %q, want %q", problems, want)
		}
	}
}

// FuzzCron holds that whatever passes the check goes on firing, and always later than before.
func FuzzCron(f *testing.F) {
	for _, cron := range []string{"30 2 * * MON-FRI", "*/15 * L 1,6 *", "0 0 29 2 *", "0 0 * * SUN#5", "@weekly"} {
		f.Add(cron, uint32(1772900000), uint8(0))
	}
	zones := []string{"America/Chicago", "America/Santiago", "Australia/Lord_Howe", "Europe/Berlin", "UTC"}
	f.Fuzz(func(t *testing.T, cron string, unix uint32, zone uint8) {
		s := model.Schedule{Cron: cron, Timezone: zones[int(zone)%len(zones)], Jitter: 1}
		if schedule.Check(&model.Definition{Schedules: []model.Schedule{s}}) != nil {
			return
		}
		last := time.Unix(int64(unix), 0)
		for range 5 {
			next := schedule.Next(s, last, last)
			if !next.After(last) {
				t.Fatalf("after %v comes %v", last, next)
			}
			last = next
		}
	})
}
