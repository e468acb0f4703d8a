package model

// Feed turns a run's items into files.
type Feed struct {
	Name        string     `json:"name,omitempty"`
	URI         string     `json:"uri,omitempty"`
	Format      string     `json:"format,omitempty"`
	Fields      []Column   `json:"fields,omitempty"`
	Encoding    string     `json:"encoding,omitempty"`
	Indent      *int       `json:"indent,omitempty"`
	CSV         CSVOptions `json:"csv,omitzero"`
	XML         XMLOptions `json:"xml,omitzero"`
	Filter      Filter     `json:"filter,omitzero"`
	Batch       Triggers   `json:"batch,omitzero"`
	Postprocess []Plugin   `json:"postprocess,omitempty"`
	Overwrite   bool       `json:"overwrite,omitempty"`
	Deliver     string     `json:"deliver,omitempty"`
	StoreEmpty  bool       `json:"store_empty,omitempty"`
}

// Column picks a field for a feed, and may rename it. Written as text, it is the name.
type Column struct {
	Name string `json:"name"`
	As   string `json:"as,omitempty"`
}

// CSVOptions shape a CSV feed.
type CSVOptions struct {
	Delimiter string `json:"delimiter,omitempty"`
	Header    *bool  `json:"header,omitempty"`
}

// XMLOptions name the elements of an XML feed.
type XMLOptions struct {
	Root string `json:"root,omitempty"`
	Item string `json:"item,omitempty"`
}

// Filter picks the items that a feed accepts.
type Filter struct {
	Types []string `json:"types,omitempty" gorm:"serializer:json"`
	Where string   `json:"where,omitempty"`
}

// Triggers close a feed's batches. The first to fire resets them all.
type Triggers struct {
	Items    int64    `json:"items,omitempty"`
	Size     Size     `json:"size,omitempty"`
	Duration Duration `json:"duration,omitempty"`
	When     string   `json:"when,omitempty"`
}

// Plugin is one post-processing step. Use decides which of the options apply.
// Written as text, it is Use.
type Plugin struct {
	Use      string `json:"use"`
	Level    *int   `json:"level,omitempty"`
	Mtime    *int64 `json:"mtime,omitempty"`
	Filename string `json:"filename,omitempty"`
	Format   string `json:"format,omitempty"`
	Preset   *int   `json:"preset,omitempty"`
	Check    string `json:"check,omitempty"`
	Process  string `json:"process,omitempty"`
	Options  Object `json:"options,omitempty" gorm:"serializer:json"`
}

// CommandLineFeed is a feed added to one run with -o or -O.
type CommandLineFeed struct {
	URI string `json:"uri"`
	// Replace lets any run that succeeded replace the file, complete or not.
	Replace bool `json:"replace,omitempty"`
}
