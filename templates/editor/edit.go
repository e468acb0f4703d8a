// Package editor draws the spider editor: its forms, its preview and its dialogs.
package editor

import (
	"fmt"
	"slices"
	"strings"
)

// Path leads to a value of a definition, by keys (string) and list positions (int).
type Path []any

// To gives the path with further steps.
func (p Path) To(steps ...any) Path { return slices.Concat(p, steps) }

// String writes the path as a model.Problem does.
func (p Path) String() string {
	var text strings.Builder
	for _, step := range p {
		if key, ok := step.(string); ok {
			text.WriteString("." + key)
		} else {
			fmt.Fprintf(&text, "[%d]", step)
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

// Edit is one change to a definition. The browser makes it in the YAML text, which keeps the comments.
type Edit struct {
	Op    string `json:"op"`
	Path  Path   `json:"path"`
	Value any    `json:"value"`
}

// Set gives a key or a list entry its value, and makes what is missing on the way.
func Set(path Path, value any) Edit { return Edit{"set", path, value} }

// Remove takes out a key or a list entry.
func Remove(path Path) Edit { return Edit{"remove", path, nil} }

// Add appends values to a list.
func Add[T any](list Path, values ...T) Edit { return Edit{"add", list, values} }

// Copy gives a key the value of another, with its comments.
func Copy(path, from Path) Edit { return Edit{"copy", path, from} }

// Move gives a list entry another position.
func Move(entry Path, to int) Edit { return Edit{"move", entry, to} }

// Rename moves a value to another key of the same object.
func Rename(path Path, key string) Edit { return Edit{"rename", path, key} }

// Include adds a word to a list that lacks it.
func Include(list Path, word string) Edit { return Edit{"include", list, word} }

// Exclude takes a word out of a list.
func Exclude(list Path, word string) Edit { return Edit{"exclude", list, word} }
