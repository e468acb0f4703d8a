package model

// Pipeline holds the three chains of stages.
type Pipeline struct {
	Startup []Stage `json:"startup,omitempty"`
	Tasks   []Stage `json:"tasks,omitempty"`
	Items   []Stage `json:"items,omitempty"`
}

// Stage is one step of a chain. Use decides which of the options apply.
type Stage struct {
	Use     string   `json:"use"`
	OnError string   `json:"on_error,omitempty"`
	Types   []string `json:"types,omitempty"`

	Initialise string `json:"initialise,omitempty"`
	Process    string `json:"process,omitempty"`
	Finalise   string `json:"finalise,omitempty"`
	// Every is a count of pages or a duration.
	Every string `json:"every,omitempty"`

	URL    string `json:"url,omitempty"`
	Form   string `json:"form,omitempty"`
	Expect string `json:"expect,omitempty"`
	Values Object `json:"values,omitempty"`

	Where string   `json:"where,omitempty"`
	Names []string `json:"names,omitempty"`
	Key   []string `json:"key,omitempty"`

	Required []string `json:"required,omitempty"`
	// Schema is a JSON Schema as an object or as JSON text, or the word meeting.
	Schema    any      `json:"schema,omitempty"`
	Threshold *float64 `json:"threshold,omitempty"`
	Enforce   *bool    `json:"enforce,omitempty"`
	Drop      bool     `json:"drop,omitempty"`
	MinItems  int64    `json:"min_items,omitempty"`
	MaxDrop   *float64 `json:"max_drop,omitempty"`

	Ignore   []string `json:"ignore,omitempty"`
	Emit     string   `json:"emit,omitempty"`
	Previous string   `json:"previous,omitempty"`

	Agency string `json:"agency,omitempty"`
}
