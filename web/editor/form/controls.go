package form

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"trawl.example/trawl/model"
	ui "trawl.example/trawl/templates"
	"trawl.example/trawl/templates/editor"
)

// group fills c with a control for each key that applies to the object.
func (b *builder) group(c editor.Control, keys []key, object node) editor.Control {
	c.Kind = editor.Group
	shown := map[string]bool{}
	for _, k := range keys {
		n := object.at(k.name)
		if k.when != nil && !k.when(object) && !b.isSet(n) || shown[n.path.String()] {
			continue
		}
		control := b.control(k, n)
		if k.Kind == editor.Select {
			dropMisfits(&control, k, keys, object)
		}
		if shown[control.Path.String()] = k.Kind == editor.Source; k.tucked {
			c.More = append(c.More, control)
		} else {
			c.Controls = append(c.Controls, control)
		}
	}
	return c
}

func (b *builder) control(k key, n node) editor.Control {
	c := editor.Control{Look: k.Look, Path: n.path}
	switch k.Kind {
	case editor.Group:
		return b.group(c, k.keys(), n)
	case editor.List:
		b.list(&c, k, n)
	case editor.Source:
		b.source(&c, k.choices(b), n)
	case editor.Select:
		c.Text, c.Choices = n.text(), selectChoices(k, k.choices(b), n)
	case editor.Check:
		c.Text, c.Choices = n.text(), []editor.Choice{checkChoice(k, n)}
	case editor.Ticks:
		c.Text = strings.Join(n.words(), "\n")
		if c.Choices = tickChoices(k.choices(b), n); len(k.choices(b)) == 0 {
			c.Kind = editor.Lines
		}
	default:
		c.Text = typed(k.Look, n)
	}
	c.Problems = b.take(c.Path)
	if k.finish != nil {
		k.finish(b, n, &c)
	}
	return c
}

// typed writes a value as it would be typed into its box.
func typed(look editor.Look, n node) string {
	switch look.Kind {
	case editor.Lines:
		return strings.Join(n.words(), "\n")
	case editor.Pairs:
		var lines []string
		for _, member := range n.object() {
			lines = append(lines, member.Name+": "+jsonOrText(member.Value))
		}
		return strings.Join(lines, "\n")
	case editor.Value:
		if indented, err := json.MarshalIndent(n.value, "", "  "); err == nil && look.Tall && n.object() != nil {
			return string(indented)
		}
		return jsonOrText(n.value)
	}
	return n.text()
}

// jsonOrText quotes only the text that would otherwise read back as something else.
func jsonOrText(value any) string {
	if text, ok := value.(string); ok && (json.Valid([]byte(text)) || text == "" || text != strings.TrimSpace(text) || strings.Contains(text, "\n")) {
		return string(model.AppendJSON(nil, text))
	}
	return model.Text(value)
}

func newChoice(written string) editor.Choice {
	value, label, _ := strings.Cut(written, "|")
	return editor.Choice{Value: value, Label: cmp.Or(label, value)}
}

// withCurrent keeps values that are set among the choices, though they be wrong.
func withCurrent(written []string, current ...string) (choices []editor.Choice) {
	for _, one := range written {
		choices = append(choices, newChoice(one))
	}
	for _, value := range current {
		i := slices.IndexFunc(choices, func(choice editor.Choice) bool { return choice.Value == value })
		if i < 0 {
			i, choices = len(choices), append(choices, editor.Choice{Value: value, Label: value})
		}
		choices[i].Chosen = true
	}
	return choices
}

func selectChoices(k key, written []string, n node) []editor.Choice {
	choices := withCurrent(append([]string{"|" + k.Example}, written...), n.text())
	for i := range choices {
		choices[i].Edits = []editor.Edit{editor.Set(n.path, choices[i].Value)}
	}
	choices[0].Edits = []editor.Edit{editor.Remove(n.path)}
	return choices
}

// dropMisfits makes each choice remove the keys that would no longer apply, such as CSV options beside JSON.
func dropMisfits(c *editor.Control, chosen key, keys []key, object node) {
	for i, choice := range c.Choices {
		after := node{value: object.object().With(chosen.name, choice.Value)}
		for _, k := range keys {
			if n := object.at(k.name); n.value != nil && k.when != nil && k.when(object) && !k.when(after) {
				c.Choices[i].Edits = append(c.Choices[i].Edits, editor.Remove(n.path))
			}
		}
	}
}

func tickChoices(written []string, n node) []editor.Choice {
	choices := withCurrent(written, n.words()...)
	for i, choice := range choices {
		choices[i].Edits, choices[i].Undo = []editor.Edit{editor.Include(n.path, choice.Value)}, []editor.Edit{editor.Exclude(n.path, choice.Value)}
	}
	return choices
}

func checkChoice(k key, n node) editor.Choice {
	choice := editor.Choice{
		Label: k.Label, Chosen: n.value != false && (n.value != nil || k.byDefault),
		Edits: []editor.Edit{editor.Set(n.path, !k.byDefault)}, Undo: []editor.Edit{editor.Remove(n.path)},
	}
	if k.byDefault {
		choice.Edits, choice.Undo = choice.Undo, choice.Edits
	}
	return choice
}

// source shows the first of the kinds that the owner has.
func (b *builder) source(c *editor.Control, kinds []string, owner node) {
	i := slices.IndexFunc(kinds, func(kind string) bool { return b.isSet(owner.at(kind)) || owner.at(kind).path.String() == b.Pinned })
	selects := slices.Contains(kinds, "json")
	if i < 0 && selects && b.JSON {
		i = slices.Index(kinds, "json")
	}
	kind := kinds[max(i, 0)]
	n := owner.at(kind)
	c.Path, c.Text, c.Choices = n.path, n.text(), withCurrent(kinds, kind)
	if kind == "value" {
		c.Text = jsonOrText(n.value)
	}
	for i, choice := range c.Choices {
		c.Choices[i].Edits = []editor.Edit{editor.Rename(n.path, choice.Value)}
	}
	if c.Matches = b.Matches[owner.path.String()]; selects {
		look := ui.Button{Label: "Pick on the page", Icon: "pointer", Class: "quiet small", IconOnly: true}
		c.Tools = []editor.Button{{Button: look, Do: "aim", Path: owner.path}}
	}
}
