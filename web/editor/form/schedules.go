package form

import (
	"cmp"
	"time"

	"trawl.example/trawl/jobs/schedule"
	"trawl.example/trawl/model"
	ui "trawl.example/trawl/templates"
	"trawl.example/trawl/templates/editor"
)

const shownTimes = 5

var schedulePresets = []struct{ label, cron string }{
	{"Every hour", "0 * * * *"},
	{"Every day", "0 6 * * *"},
	{"Every weekday", "0 6 * * 1-5"},
	{"Every week", "0 6 * * 1"},
	{"Every month", "0 6 1 * *"},
}

func addSchedule(b *builder, n node, c *editor.Control) {
	c.Buttons = nil
	for _, preset := range schedulePresets {
		added := model.Schedule{Cron: preset.cron}
		if b.Definition.Timezone == "" {
			added.Timezone = b.Zone
		}
		c.Buttons = append(c.Buttons, adder(preset.label, n, added))
	}
}

func explainSchedule(b *builder, n node, c *editor.Control) {
	s := b.Definition.Schedules[n.path[1].(int)]
	zone := cmp.Or(s.Timezone, b.Definition.Location().String())
	times, err := schedule.Preview(s, zone, time.Now(), shownTimes)
	switch {
	case err != nil:
	case s.Enabled != nil && !*s.Enabled:
		c.Note = editor.Timing("Switched off", "", zone, nil)
	case s.After != "":
		c.Note = editor.Timing("Each time "+s.After+" succeeds", "", zone, nil)
	case s.Every != 0:
		c.Note = editor.Timing("Every "+s.Every.String(), "", zone, times)
	default:
		c.Note = editor.Timing(s.Cron, s.Cron, zone, times)
	}
}

func offerTestMessage(_ *builder, n node, c *editor.Control) {
	c.Buttons = []editor.Button{{Button: ui.Button{Label: "Send a test", Icon: "bell", Class: "small"}, Do: "notify", Path: n.path}}
}
