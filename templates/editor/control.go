package editor

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/a-h/templ"

	ui "trawl.example/trawl/templates"
)

// Kind is how a control looks and, for a text box, how the browser writes its text as YAML.
type Kind string

// The kinds of text box.
const (
	Text Kind = "text"
	// Plain is a number, a size or a duration.
	Plain Kind = "plain"
	// Value is JSON if it parses as such, and otherwise text.
	Value Kind = "value"
	// Lines is a list, with an entry on each line.
	Lines Kind = "lines"
	// Pairs is an object, with "name: value" on each line.
	Pairs Kind = "pairs"
	// Source is text whose key is picked from the choices, such as css or xpath.
	Source Kind = "source"
)

// The other kinds of control.
const (
	Select Kind = "select"
	Ticks  Kind = "ticks"
	Check  Kind = "check"
	Group  Kind = "group"
	// List has a Group for each entry.
	List Kind = "list"
)

// Look holds what a control's description and the control itself have in common.
type Look struct {
	Kind                 Kind
	Label, Hint, Example string
	// Half shares a line. Mono is for code, and Tall for several lines of it.
	Half, Mono, Tall bool
	// Compact puts each entry of a list on one line, without labels.
	Compact bool
	// Columns head the lines of a list of fields.
	Columns []string
}

// Control is one part of a form, with the value that it shows.
type Control struct {
	Look
	Path    Path
	Text    string
	Choices []Choice
	// Mentions are other places that name what this control names. They change with it.
	Mentions []Mention
	Problems []string
	// Controls stand in a group or a list, and More behind its disclosure.
	Controls, More []Control
	// Open starts the disclosure open.
	Open bool
	// Tools stand beside the control. Buttons stand below it, or in a menu named Menu.
	Tools, Buttons []Button
	Menu           string
	Note           templ.Component
	// Matches is what a selector finds on the previewed page, if that is known.
	Matches *Matches
}

// Mention is a value that is a name with a prefix before it.
type Mention struct {
	Path   Path   `json:"path"`
	Prefix string `json:"prefix"`
}

// Matches counts what a selector finds, and numbers the first of them as the preview does.
type Matches struct {
	Count int
	Nodes []int
}

// Choice is an option of a select, or a box to tick.
type Choice struct {
	Value, Label string
	Chosen       bool
	// Edits choose it, and Undo takes its tick away.
	Edits, Undo []Edit
}

// Button makes Edits, or else does what the editor's script knows as Do, to the value at Path.
type Button struct {
	ui.Button
	Edits []Edit
	Do    string
	Path  Path
}

func (c Control) id() string { return string(c.Kind) + ":" + c.Path.String() }

func (c Control) faulty() bool {
	return len(c.Problems) > 0 || slices.ContainsFunc(slices.Concat(c.Controls, c.More), Control.faulty)
}

func (c Control) startsOpen() bool { return c.Open || slices.ContainsFunc(c.More, Control.faulty) }

func (c Control) multiline() bool {
	return c.Tall || c.Kind == Lines || c.Kind == Pairs || strings.Contains(c.Text, "\n")
}

// inUse counts the controls behind the disclosure that hold a value.
func (c Control) inUse() (count int) {
	for _, hidden := range c.More {
		// A name is no option, since everything has one.
		if hidden.Text != "" && !strings.HasSuffix(hidden.id(), ".name") || hidden.Kind == List && len(hidden.Controls) > 0 {
			count++
		}
	}
	return count
}

// attributes tie an input to its value and to its messages.
func (c Control) attributes() templ.Attributes {
	attributes := templ.Attributes{"id": c.id(), "data-path": asJSON(c.Path), "data-key": c.Path.String()}
	if len(c.Problems) > 0 {
		attributes["aria-invalid"] = "true"
	}
	if len(c.Problems) > 0 || c.Hint != "" {
		attributes["aria-describedby"] = c.id() + ":says"
	}
	if c.Mentions != nil {
		attributes["data-mentions"] = asJSON(c.Mentions)
	}
	if c.Matches != nil {
		attributes["data-nodes"] = asJSON(c.Matches.Nodes)
	}
	return attributes
}

func (b Button) attributes() templ.Attributes {
	attributes := b.Attributes()
	attributes["data-do"], attributes["data-path"] = b.Do, asJSON(b.Path)
	if b.Edits != nil {
		attributes["data-do"], attributes["data-edits"] = "edit", asJSON(b.Edits)
	}
	return attributes
}

func asJSON(value any) string {
	// Paths and edits are plain data, which always encodes.
	text, _ := json.Marshal(value)
	return string(text)
}
