package model

import "time"

// ItemFilter picks items of a run. An item must pass every part that is set, and letter case never matters.
type ItemFilter struct {
	// Text is looked for in every value.
	Text string
	Type string
	// Field is compared with Value as Is says, which is one of Comparisons.
	Field, Is, Value string
}

// Comparisons are the ways in which an ItemFilter can test a field.
var Comparisons = []string{"contains", "equal", "unequal", "below", "above", "empty", "filled"}

// RunResult is as much of a run as a list of spiders shows.
type RunResult struct {
	ID        int64
	Spider    string
	Status    Status
	Message   string
	Items     int64
	Drift     string
	CreatedAt time.Time
}

// Troubled reports whether someone should look at the run.
func (r RunResult) Troubled() bool { return r.Status == Failed || r.Status == Partial || r.Drift != "" }
