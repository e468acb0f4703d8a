package notify

import (
	"cmp"
	"fmt"
	"strings"

	"trawl.example/trawl/model"
)

// Test is the event of a message sent by a test button.
const Test = "test"

// MostChanges is how many changed items a message holds. Its counts cover them all.
const MostChanges = 100

const (
	// A message's text is for reading, so it holds less than its data.
	changesInText = 10
	fieldsInText  = 8
	valueInText   = 80
	valueInData   = 2000
	longestText   = 3500
)

// Message is one event, as a webhook receives it.
type Message struct {
	// ID is the same for every attempt, so that a receiver can ignore a repeat.
	ID     string `json:"id"`
	Event  string `json:"event"`
	Spider string `json:"spider"`
	// URL is the run's page, if the server knows its own address.
	URL     string              `json:"url,omitempty"`
	Run     *Run                `json:"run,omitempty"`
	Batch   *model.Batch        `json:"batch,omitempty"`
	Counts  *model.ChangeCounts `json:"counts,omitempty"`
	Changes []model.Change      `json:"changes,omitempty"`
}

// Run is what a message says of a run. It leaves out params and paths, which may be private.
type Run struct {
	ID         int64        `json:"id"`
	Status     model.Status `json:"status"`
	Reason     string       `json:"reason"`
	Message    string       `json:"message"`
	Pages      int64        `json:"pages"`
	Items      int64        `json:"items"`
	Errors     int64        `json:"errors"`
	Complete   bool         `json:"complete"`
	Incomplete string       `json:"incomplete,omitempty"`
	Drift      string       `json:"drift,omitempty"`
}

// Summarise picks what a message says of a run.
func Summarise(r *model.Run) *Run {
	return &Run{r.ID, r.Status, r.Reason, r.Message, r.Pages, r.Items, r.Errors, r.Complete, r.Incomplete, r.Drift}
}

// AddChanges adds changed items, with their long values cut short.
func (m *Message) AddChanges(counts *model.ChangeCounts, changes []model.Change) {
	m.Counts, m.Changes = counts, changes
	for _, change := range changes {
		for i, field := range change.Fields {
			change.Fields[i].Old, change.Fields[i].New = shortened(field.Old), shortened(field.New)
		}
	}
}

func shortened(value any) any {
	if text := model.Text(value); len(text) > valueInData {
		return clip(text, valueInData)
	}
	return value
}

func clip(text string, characters int) string {
	if head := fmt.Sprintf("%.*s", characters, text); len(head) < len(text) {
		return head + "…"
	}
	return text
}

// subject is the message in one line. It holds nothing that was scraped.
func (m *Message) subject() string {
	switch m.Event {
	case Test:
		return m.Spider + ": this is a test of Trawl's notifications"
	case Batch:
		return fmt.Sprintf("%s: run %d delivered batch %d of %s", m.Spider, m.Run.ID, m.Batch.Number, m.Batch.Feed)
	case Changed:
		return fmt.Sprintf("%s: run %d found %d new, %d changed and %d removed", m.Spider, m.Run.ID, m.Counts.New, m.Counts.Changed, m.Counts.Removed)
	case Partial:
		return fmt.Sprintf("%s: run %d is partial", m.Spider, m.Run.ID)
	}
	return fmt.Sprintf("%s: run %d %s", m.Spider, m.Run.ID, m.Event)
}

// text is the whole message for a person, with no markup.
func (m *Message) text() string {
	lines := []string{m.subject()}
	switch m.Event {
	case Test:
	case Batch:
		lines = append(lines, fmt.Sprintf("Items: %d, in %s", m.Batch.Items, cmp.Or(m.Batch.URI, m.Batch.Filename)))
	case Changed:
		for _, change := range m.Changes[:min(len(m.Changes), changesInText)] {
			lines = append(lines, describe(change))
		}
	default:
		lines = append(lines, m.Run.Message, m.Run.Drift, fmt.Sprintf("Pages: %d. Items: %d. Errors: %d.", m.Run.Pages, m.Run.Items, m.Run.Errors))
	}
	var text strings.Builder
	for _, line := range lines {
		if line = model.OneLine(line); line != "" {
			text.WriteString(line + "\n")
		}
	}
	return strings.TrimSpace(clip(text.String(), longestText) + m.URL)
}

func describe(change model.Change) string {
	line := fmt.Sprintf("- %s: %s", change.Kind, clip(change.Key, valueInText))
	if change.Kind != model.ChangeChanged {
		return line
	}
	shown := func(value any) string { return cmp.Or(clip(model.Text(value), valueInText), "nothing") }
	for _, field := range change.Fields[:min(len(change.Fields), fieldsInText)] {
		line += fmt.Sprintf("; %s: %s → %s", field.Name, shown(field.Old), shown(field.New))
	}
	return line
}
