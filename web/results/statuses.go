package results

import (
	"slices"
	"strings"

	"trawl.example/trawl/model"
)

// active stands for every status of a run that has not ended.
const active = "active"

var (
	// Active holds the statuses of runs that have not ended, in the order in which lists show them.
	Active = []model.Status{model.Running, model.Queued, model.Paused}
	// Statuses holds every status.
	Statuses = slices.Concat(Active, []model.Status{model.Succeeded, model.Partial, model.Failed, model.Cancelled})
)

// StatusWords lists what ParseStatuses takes.
func StatusWords() []string {
	words := []string{active}
	for _, status := range Statuses {
		words = append(words, string(status))
	}
	return words
}

// ParseStatuses reads words with commas between them. It refuses an unknown one, for which an empty list of runs would mislead.
func ParseStatuses(text string) (statuses []model.Status, err error) {
	for _, word := range strings.Fields(strings.ToLower(strings.ReplaceAll(text, ",", " "))) {
		switch {
		case word == active:
			statuses = append(statuses, Active...)
		case slices.Contains(Statuses, model.Status(word)):
			statuses = append(statuses, model.Status(word))
		default:
			return nil, model.Refuse(model.ErrBadInput, "%q is not a status; %s", word, model.Suggest(word, StatusWords()))
		}
	}
	return statuses, nil
}
