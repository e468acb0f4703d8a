package model

// ChangeKind is what became of an item since the run that it is compared with.
type ChangeKind string

// The values of an item's _change field.
const (
	ChangeNew       ChangeKind = "new"
	ChangeChanged   ChangeKind = "changed"
	ChangeUnchanged ChangeKind = "unchanged"
	ChangeRemoved   ChangeKind = "removed"
)

// ChangeCounts sums up what a run's diff stages found.
type ChangeCounts struct {
	// Compared is false for a first run, in which every item is new.
	Compared bool `json:"compared"`
	// With names what the run was compared with: a run, or a file.
	With      string `json:"with,omitempty"`
	New       int64  `json:"new"`
	Changed   int64  `json:"changed"`
	Unchanged int64  `json:"unchanged"`
	Removed   int64  `json:"removed"`
}

// Any reports whether something differs from an earlier run. It is false for a first run,
// and for a nil receiver.
func (c *ChangeCounts) Any() bool {
	return c != nil && c.Compared && c.New+c.Changed+c.Removed > 0
}

// Change is an item that is new, changed or removed.
type Change struct {
	// Cursor continues a list of changes after this one.
	Cursor string     `json:"-"`
	ID     string     `json:"id"`
	Kind   ChangeKind `json:"change"`
	Type   string     `json:"type"`
	URL    string     `json:"url"`
	// Key is the values of the item's key, as text.
	Key string `json:"key"`
	// Fields holds those that differ: every field of a new or a removed item.
	Fields []FieldChange `json:"fields"`
}

// FieldChange is one field before and after.
type FieldChange struct {
	Name string `json:"name"`
	Old  any    `json:"old"`
	New  any    `json:"new"`
}
