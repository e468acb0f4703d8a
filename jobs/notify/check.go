// Package notify tells people of a run's events, by webhook and by email.
package notify

import (
	"fmt"
	"net/mail"
	"slices"
	"strings"

	"trawl.example/trawl/jobs/fetch/weburl"
	"trawl.example/trawl/model"
)

// The events that a notification can be sent on.
const (
	Failed    = "failed"
	Partial   = "partial"
	Succeeded = "succeeded"
	Changed   = "changed"
	Batch     = "batch"
)

const mostRules = 100

var errNotAnAddress = model.Refuse(model.ErrBadInput, "a webhook needs a whole address, like https://hooks.example.com/trawl")

// Wants reports whether a rule covers an event. A rule that lists none covers failed and partial.
func Wants(rule model.Notification, event string) bool {
	return slices.Contains(rule.On, event) || len(rule.On) == 0 && (event == Failed || event == Partial)
}

// Check reports every fault in a definition's notify list.
func Check(def *model.Definition, vars model.Object) model.Problems {
	var problems model.Problems
	if len(def.Notify) > mostRules {
		problems.Add("notify", "a spider may have %d notifications, and this one has %d", mostRules, len(def.Notify))
		return problems
	}
	hasDiff := slices.ContainsFunc(def.Pipeline.Items, func(stage model.Stage) bool { return stage.Use == "diff" })
	for i, rule := range def.Notify {
		path := fmt.Sprintf("notify[%d]", i)
		for j, event := range rule.On {
			at := fmt.Sprintf("%s.on[%d]", path, j)
			problems.OneOf(at, event, Failed, Partial, Succeeded, Changed, Batch)
			if event == Changed && !hasDiff {
				problems.Add(at, "changed needs a diff stage; add {use: diff, key: [FIELD]} to pipeline.items")
			}
		}
		checkTarget(&problems, path, rule, vars)
	}
	return problems
}

func checkTarget(problems *model.Problems, path string, rule model.Notification, vars model.Object) {
	switch {
	case rule.Webhook == "" && len(rule.Email) == 0:
		problems.Add(path, "a notification needs a webhook or an email")
	case rule.Webhook != "" && len(rule.Email) > 0:
		problems.Add(path, "a notification takes a webhook or an email; write one for each")
	case rule.Webhook != "":
		problems.Check(path+".webhook", checkWebhook(rule.Webhook, vars))
	}
	for i, addresses := range rule.Email {
		if _, err := mail.ParseAddressList(addresses); err != nil {
			problems.Add(fmt.Sprintf("%s.email[%d]", path, i), "%q is not an email address; write it like ops@example.com", addresses)
		}
	}
}

func checkWebhook(template string, vars model.Object) error {
	address, err := model.Expand(strings.TrimSpace(template), vars, model.InURL)
	// A secret, or a param that a run supplies, may hold the whole address.
	if err != nil || strings.HasPrefix(strings.TrimSpace(template), "%(") {
		return err
	}
	if _, err := weburl.Parse(address); err != nil {
		return errNotAnAddress
	}
	return nil
}
