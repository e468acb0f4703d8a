package model

import "github.com/tidwall/gjson"

// MaxItemSize is the most JSON that one item may take.
const MaxItemSize = 64 << 20

// Item is one scraped thing. Its type and source page travel beside its fields.
type Item struct {
	Type   string
	URL    string
	Fields Object
}

// Record is an item as a run has committed it.
type Record struct {
	// Index counts the run's items from 0, in the order committed.
	Index int64
	Type  string
	URL   string
	// JSON is the item's fields as one compact object.
	JSON string
}

// Item decodes the record.
func (r Record) Item() Item {
	return Item{Type: r.Type, URL: r.URL, Fields: objectFromJSON(gjson.Parse(r.JSON))}
}

// File is a download made by a field of type file.
type File struct {
	URL    string `json:"url"`
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
	Bytes  int64  `json:"bytes"`
}
