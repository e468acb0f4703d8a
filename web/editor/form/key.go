// Package form describes every key of a definition once, and builds the editor's forms from that.
package form

import (
	"slices"
	"strings"

	"trawl.example/trawl/model"
	"trawl.example/trawl/templates/editor"
)

// key describes the control for one key.
type key struct {
	editor.Look
	// name may lead into an object, as in batch.items. A group has none.
	name string
	// tucked keys stand behind their group's disclosure.
	tucked bool
	// when tells from the key's siblings whether it applies. A key that is set always shows.
	when func(siblings node) bool
	// choices are values, or "value|label".
	choices func(*builder) []string
	// byDefault is the state of a check whose key is absent.
	byDefault bool
	// keys are those of a group, or of each entry of a list. A function lets fields hold fields.
	keys func() []key
	// noun is what a list calls an entry.
	noun string
	// finish completes the control, and finishEntry each entry of a list.
	finish, finishEntry finisher
}

type finisher func(b *builder, n node, c *editor.Control)

func newKey(kind editor.Kind, name, label, example string) key {
	return key{name: name, Look: editor.Look{Kind: kind, Label: label, Example: example}}
}

func text(name, label, example string) key { return newKey(editor.Text, name, label, example) }
func code(name, label, example string) key { return text(name, label, example).mono() }
func plain(name, label, example string) key {
	return newKey(editor.Plain, name, label, example).half()
}
func value(name, label, example string) key { return newKey(editor.Value, name, label, example) }
func lines(name, label, example string) key { return newKey(editor.Lines, name, label, example) }
func pairs(name, label, example string) key { return newKey(editor.Pairs, name, label, example) }

func check(name, label string, byDefault bool) key {
	k := newKey(editor.Check, name, label, "")
	k.byDefault = byDefault
	return k
}

// pick is a select whose first choice, labelled unset, leaves the key out.
func pick(name, label, unset string, choices func(*builder) []string) key {
	k := newKey(editor.Select, name, label, unset).half()
	k.choices = choices
	return k
}

func ticks(name, label string, choices func(*builder) []string) key {
	k := newKey(editor.Ticks, name, label, "")
	k.choices = choices
	return k
}

// source is one box for whichever of the kinds is set in the object at name.
func source(name, label, example string, kinds ...string) key {
	k := newKey(editor.Source, name, label, example).mono()
	k.choices = oneOf(kinds...)
	return k
}

func group(label string, keys ...key) key {
	k := newKey(editor.Group, "", label, "")
	k.keys = func() []key { return keys }
	return k
}

func list(name, label, noun string, keys func() []key) key {
	k := newKey(editor.List, name, label, "")
	k.noun, k.keys = noun, keys
	return k
}

func oneOf(choices ...string) func(*builder) []string {
	return func(*builder) []string { return choices }
}

func (k key) hint(hint string) key { k.Hint = hint; return k }
func (k key) half() key            { k.Half = true; return k }
func (k key) mono() key            { k.Mono = true; return k }
func (k key) tall() key            { k.Tall = true; return k }
func (k key) compact() key         { k.Compact = true; return k }
func (k key) more() key            { k.tucked = true; return k }
func (k key) then(f finisher) key  { k.finish = f; return k }
func (k key) each(f finisher) key  { k.finishEntry = f; return k }

func (k key) columns(names ...string) key { k.Columns = names; return k }

// only makes a key apply where a sibling has one of the values.
func (k key) only(sibling string, values ...string) key {
	k.when = func(siblings node) bool { return slices.Contains(values, siblings.at(sibling).text()) }
	return k
}

// more tucks all the keys away.
func more(keys ...key) []key {
	for i := range keys {
		keys[i].tucked = true
	}
	return keys
}

// node is a place in the definition, with the scraped value that stands there.
type node struct {
	path  editor.Path
	value any
	// parent is the object or list that holds it.
	parent *node
}

func (n node) at(name string) node {
	for step := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '.' }) {
		n = node{n.path.To(step), n.object().Get(step), new(n)}
	}
	return n
}

func (n node) entries() []node {
	values, _ := n.value.([]any)
	entries := make([]node, len(values))
	for i, value := range values {
		entries[i] = node{n.path.To(i), value, &n}
	}
	return entries
}

func (n node) object() model.Object {
	object, _ := n.value.(model.Object)
	return object
}

func (n node) text() string { return model.Text(n.value) }

func (n node) words() (words []string) {
	for _, entry := range n.entries() {
		words = append(words, entry.text())
	}
	return words
}
