package form

import (
	"cmp"
	"fmt"
	"strings"

	"trawl.example/trawl/model"
	ui "trawl.example/trawl/templates"
	"trawl.example/trawl/templates/editor"
)

// shownEntries keeps the form quick beside a long list, such as one of start URLs.
const shownEntries = 100

func (b *builder) list(c *editor.Control, k key, n node) {
	entries := n.entries()
	for i, entry := range entries[:min(len(entries), shownEntries)] {
		name := k.noun + " " + cmp.Or(entry.at("name").text(), fmt.Sprint(i+1))
		control := b.group(editor.Control{Look: editor.Look{Label: ui.Capital(name)}, Path: entry.path}, k.keys(), entry)
		control.Problems = b.take(entry.path)
		if k.Compact && len(control.More) > 0 {
			control.Buttons = spelledOut(movers(entry, ""))
		} else {
			control.Tools = movers(entry, name)
		}
		control.Tools = append(control.Tools, remover(entry, name))
		if k.finishEntry != nil {
			k.finishEntry(b, entry, &control)
		}
		c.Controls = append(c.Controls, control)
	}
	if rest := len(entries) - shownEntries; rest > 0 {
		c.Note = editor.Remark("And " + ui.Number(rest) + " more, which the YAML tab shows.")
	}
	c.Buttons = []editor.Button{adder("Add "+article(k.noun), n, model.Object{})}
}

func tool(label, icon string, edit editor.Edit) editor.Button {
	return editor.Button{Button: ui.Button{Label: label, Icon: icon, Class: "quiet small", IconOnly: true}, Edits: []editor.Edit{edit}}
}

func remover(entry node, name string) editor.Button {
	return tool("Remove "+name, "trash", editor.Remove(entry.path))
}

func movers(entry node, name string) (buttons []editor.Button) {
	position, verb := entry.path[len(entry.path)-1].(int), strings.TrimSpace("Move "+name)
	if position > 0 {
		buttons = append(buttons, tool(verb+" up", "up", editor.Move(entry.path, position-1)))
	}
	if position+1 < len(entry.parent.value.([]any)) {
		buttons = append(buttons, tool(verb+" down", "down", editor.Move(entry.path, position+1)))
	}
	return buttons
}

func spelledOut(buttons []editor.Button) []editor.Button {
	for i := range buttons {
		buttons[i].Class, buttons[i].IconOnly = "small", false
	}
	return buttons
}

func article(noun string) string {
	if strings.ContainsRune("aeiou", rune(noun[0])) {
		return "an " + noun
	}
	return "a " + noun
}
