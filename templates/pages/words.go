// Package pages holds the dashboard's pages, and the types of what each one shows.
package pages

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"trawl.example/trawl/model"
	ui "trawl.example/trawl/templates"
)

// cellLength is the most text that a table cell holds. The item's own page has the rest.
const cellLength = 200

func clip(text string) string { return model.Clip(text, cellLength) }

// sentence says where a run stands, and why.
func sentence(run *model.Run) string {
	switch {
	case run.Control == model.ControlPause:
		return "Pausing…"
	case run.Control == model.ControlCancel:
		return "Cancelling…"
	case run.Message != "":
		return ui.Capital(run.Message)
	case run.Status == model.Queued:
		return "Waiting to start."
	case run.Status == model.Running:
		return fmt.Sprintf("Crawling, with %s to go.", ui.Count(run.Pending, "known page"))
	}
	return ui.Capital(run.Status) + "."
}

func firstSentence(text string) (first, rest string) {
	if first, rest, more := strings.Cut(text, ". "); more {
		return first + ".", rest
	}
	return text, ""
}

// note is a lesser count, shown under a counter unless it is zero.
type note struct {
	count int64
	words string
}

func aside(notes ...note) string {
	var parts []string
	for _, n := range notes {
		if n.count > 0 {
			parts = append(parts, ui.Number(n.count)+" "+n.words)
		}
	}
	return strings.Join(parts, ", ")
}

// took is the time from a run's start to its end, or to now.
func took(run *model.Run) string {
	switch {
	case run.StartedAt != nil && run.EndedAt != nil:
		return ui.Span(run.EndedAt.Sub(*run.StartedAt))
	case run.StartedAt != nil && run.Status == model.Running:
		return ui.Span(max(time.Second, time.Since(*run.StartedAt)))
	}
	return "–"
}

var (
	kindWords   = map[model.RunKind]string{model.KindTest: "Test", model.KindRetry: "Retry", model.KindFollowUp: "Follow-up"}
	originWords = map[model.Origin]string{
		model.FromCommandLine: "from the command line", model.FromUser: "by a user",
		model.FromSchedule: "by a schedule", model.FromRun: "by another run",
	}
)

// feedWords sums up what a feed takes and how it cuts its files.
func feedWords(feed model.SpiderFeed) string {
	var parts, triggers []string
	if len(feed.Filter.Types) > 0 {
		parts = append(parts, "Takes "+strings.Join(feed.Filter.Types, ", "))
	}
	if feed.Filter.Where != "" {
		parts = append(parts, "Only where "+feed.Filter.Where)
	}
	if feed.Batch.Items > 0 {
		triggers = append(triggers, ui.Count(feed.Batch.Items, "item"))
	}
	if feed.Batch.Size > 0 {
		triggers = append(triggers, feed.Batch.Size.String())
	}
	if feed.Batch.Duration > 0 {
		triggers = append(triggers, feed.Batch.Duration.String())
	}
	if feed.Batch.When != "" {
		triggers = append(triggers, feed.Batch.When)
	}
	if len(triggers) == 0 {
		return strings.Join(append(parts, "One file a run"), " · ")
	}
	return strings.Join(append(parts, "A new file at "+strings.Join(triggers, " or ")), " · ")
}

// browserWords shortens a User-Agent to its browser and system. In each list the first match wins.
func browserWords(agent string) string {
	first := func(pairs ...string) string {
		for i := 0; i < len(pairs); i += 2 {
			if strings.Contains(agent, pairs[i]) {
				return pairs[i+1]
			}
		}
		return ""
	}
	browser := first("Edg/", "Edge", "Firefox/", "Firefox", "Chrome/", "Chrome", "Safari/", "Safari")
	system := first("Android", "Android", "iPhone", "iPhone", "Windows", "Windows", "Mac OS", "macOS", "Linux", "Linux")
	if browser == "" || system == "" {
		return cmp.Or(clip(agent), "Unknown browser")
	}
	return browser + " on " + system
}

// differing clips two values so that the place where they part still shows.
func differing(before, after any) (string, string) {
	a, b := model.Text(before), model.Text(after)
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	if skip := same - cellLength/4; skip > cellLength/2 {
		a, b = "…"+strings.ToValidUTF8(a[skip:], ""), "…"+strings.ToValidUTF8(b[skip:], "")
	}
	return cmp.Or(clip(a), "(empty)"), cmp.Or(clip(b), "(empty)")
}
