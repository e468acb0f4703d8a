package model

import "time"

// Report says how good a run's data is. Every run has one, live from its first checkpoint.
// Its lists are bounded, and its shares run from 0 to 1.
type Report struct {
	Passed bool `json:"passed"`
	// Failures says, a sentence each, why the report did not pass.
	Failures []string `json:"failures,omitempty"`
	// Warnings are doubts that do not count against the report.
	Warnings []string `json:"warnings,omitempty"`
	// Items counts the items before diff holds any back or adds those that were removed.
	Items int64 `json:"items"`
	// Baseline is the last good run, which every Previous value comes from. A first run has none.
	Baseline *Baseline     `json:"baseline,omitempty"`
	Types    []TypeReport  `json:"types,omitempty"`
	Fields   []FieldReport `json:"fields"`
	// Selectors lists those that were tried and never matched.
	Selectors []SelectorReport `json:"selectors,omitempty"`
	Stages    []StageReport    `json:"stages,omitempty"`
	// Changes is nil without a diff stage.
	Changes *ChangeCounts `json:"changes,omitempty"`
	// Acceptable says that the run is incomplete only because it has so few items,
	// so a user may accept it as the new baseline.
	Acceptable bool `json:"acceptable,omitempty"`
	// Accepted says that a user has done so.
	Accepted bool `json:"accepted,omitempty"`
}

// Baseline names the last complete run of a spider with the same params.
type Baseline struct {
	Run   int64 `json:"run"`
	Items int64 `json:"items"`
}

// TypeReport covers one item type.
type TypeReport struct {
	Type     string `json:"type"`
	Items    int64  `json:"items"`
	Previous *int64 `json:"previous,omitempty"`
	// MoreFields says that the type has more fields than the report lists.
	MoreFields bool `json:"more_fields,omitempty"`
}

// FieldReport covers one field of one item type.
type FieldReport struct {
	Type string `json:"type"`
	// Name is WholeItem for the rules of a schema that concern no one field.
	Name string `json:"name"`
	// Filled is the share of items in which the field is neither absent, null nor empty.
	Filled float64 `json:"filled"`
	// Valid is the share of items with no error in the field.
	Valid    float64      `json:"valid"`
	Required bool         `json:"required,omitempty"`
	Previous *FieldShares `json:"previous,omitempty"`
	Errors   []Fault      `json:"errors,omitempty"`
	// Unconverted lists, by cause, the values that became null because they would not convert.
	Unconverted []Fault `json:"unconverted,omitempty"`
}

// WholeItem stands for a field's name where an error belongs to the item as a whole.
const WholeItem = "(item)"

// FieldShares are a field's shares in the baseline.
type FieldShares struct {
	Filled float64 `json:"filled"`
	Valid  float64 `json:"valid"`
}

// Fault is one kind of error, or one reason for a drop, with the first few cases of it.
type Fault struct {
	Kind    string        `json:"kind"`
	Count   int64         `json:"count"`
	Samples []FaultSample `json:"samples,omitempty"`
}

// FaultSample is one case of a fault. Its texts are cut short.
type FaultSample struct {
	// URL is the page that it came from.
	URL string `json:"url,omitempty"`
	// Value is the text that was refused.
	Value string `json:"value,omitempty"`
	// Item is the start of the item's JSON.
	Item string `json:"item,omitempty"`
}

// SelectorReport is a selector that matched on none of the pages it was tried on.
type SelectorReport struct {
	// Path names the rule, as in pages[0].follow[1].
	Path     string `json:"path"`
	Selector string `json:"selector"`
	Pages    int64  `json:"pages"`
	// URL is the first of those pages.
	URL  string `json:"url"`
	Hint string `json:"hint,omitempty"`
}

// StageReport counts the items, tasks or spiders that passed through one stage.
type StageReport struct {
	// Path names the stage, as in pipeline.items[0].
	Path    string `json:"path"`
	Use     string `json:"use"`
	In      int64  `json:"in"`
	Out     int64  `json:"out"`
	Dropped int64  `json:"dropped"`
	// Errors counts the times that the stage failed: once for a page, whatever it held.
	Errors int64 `json:"errors"`
	// Reasons says why things were dropped, and Faults what the errors were.
	Reasons []Fault `json:"reasons,omitempty"`
	Faults  []Fault `json:"faults,omitempty"`
}

// FieldsOf lists the fields of one item type.
func (r Report) FieldsOf(itemType string) []FieldReport {
	var fields []FieldReport
	for _, field := range r.Fields {
		if field.Type == itemType {
			fields = append(fields, field)
		}
	}
	return fields
}

// HistoryPoint is one ended run in the charts of a spider's item counts and fill rates.
type HistoryPoint struct {
	Run      int64     `json:"run"`
	At       time.Time `json:"at"`
	Status   Status    `json:"status"`
	Complete bool      `json:"complete"`
	Drift    string    `json:"drift,omitempty"`
	Items    int64     `json:"items"`
	// Fields holds only the type, name and shares of each field.
	Fields []FieldReport `json:"fields"`
}
