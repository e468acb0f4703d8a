package model

// Report says how good a run's data is. Every run has one, live from its first checkpoint.
type Report struct {
	Passed bool `json:"passed"`
	// Failures says, a sentence each, why the report did not pass.
	Failures []string      `json:"failures,omitempty"`
	Fields   []FieldReport `json:"fields"`
}

// FieldReport covers one field of one item type. Shares run from 0 to 1.
type FieldReport struct {
	Type   string  `json:"type"`
	Name   string  `json:"name"`
	Filled float64 `json:"filled"`
	Valid  float64 `json:"valid"`
}
