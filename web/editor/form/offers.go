package form

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"trawl.example/trawl/model"
	ui "trawl.example/trawl/templates"
	"trawl.example/trawl/templates/editor"
)

// adder is a button that adds an entry to a list.
func adder(label string, list node, entry any) editor.Button {
	return editor.Button{Button: ui.Button{Label: label, Icon: "plus", Class: "small"}, Edits: []editor.Edit{editor.Add(list.path, entry)}}
}

func addStart(_ *builder, n node, c *editor.Control) {
	c.Buttons = []editor.Button{
		adder("Add a URL", n, ""),
		{Button: ui.Button{Label: "Paste or upload a list", Icon: "upload", Class: "small"}, Do: "list"},
	}
}

func addField(_ *builder, n node, c *editor.Control) {
	var taken []string
	for _, field := range n.entries() {
		taken = append(taken, field.at("name").text())
	}
	c.Buttons[0].Edits = []editor.Edit{editor.Add(n.path, model.Field{Name: editor.Numbered("field_", len(taken)+1, taken)})}
}

func addRule(_ *builder, n node, c *editor.Control) {
	c.Buttons = []editor.Button{adder("Add items", n, model.ItemRule{Fields: []model.Field{{Name: "source", Expr: "page.url"}}})}
	if len(c.Controls) > 0 {
		c.Buttons[0].Label, c.Buttons[0].Class = "Add another kind of item", "small quiet"
	} else {
		c.Label, c.Hint = "Items", "Pages of this type give no items of their own."
	}
}

// offerNextSteps titles an items rule, and passes on what else was proposed for its page.
func offerNextSteps(b *builder, n node, c *editor.Control) {
	c.Label = strings.TrimSuffix("Items: "+n.at("type").text(), ": ")
	if len(n.parent.entries()) > 1 {
		return
	}
	rule, proposal := b.Definition.Pages[b.Page].Items[0], b.Proposal
	if rule.Each == nil || proposal.Definition == nil {
		return
	}
	link := slices.IndexFunc(rule.Fields, func(f model.Field) bool { return f.Type == "url" && f.CSS != "" && f.CSS == proposal.DetailLink })
	if link >= 0 {
		c.Controls = append(c.Controls, editor.Control{Look: editor.Look{Kind: editor.Group}, Note: editor.Offer(
			"Each row links to a page of its own.",
			editor.Button{Button: ui.Button{Label: "Get details from it", Icon: "right", Class: "small"}, Do: "follow", Path: n.path.To("fields", link)})})
	}
	rows := &c.Controls[0]
	for _, other := range slices.Concat(proposal.Definition.Pages[0].Items, proposal.Others) {
		if other.Each != nil && *other.Each != *rule.Each {
			rows.Menu = "Use another list"
			rows.Buttons = append(rows.Buttons, editor.Button{Button: ui.Button{Label: describe(other)}, Edits: b.replaceRule(n.path, rule, other)})
		}
	}
}

func describe(rule model.ItemRule) string {
	var names []string
	for _, field := range rule.Fields[:min(len(rule.Fields), 3)] {
		names = append(names, field.Name)
	}
	return fmt.Sprintf("%.32s (%.32s)", cmp.Or(rule.Each.CSS, rule.Each.XPath, rule.Each.JSONLD, rule.Each.JSON), strings.Join(names, ", "))
}

// replaceRule also stops requiring the fields that go with the old rule.
func (b *builder) replaceRule(path editor.Path, old, other model.ItemRule) []editor.Edit {
	other.Type = old.Type
	edits := []editor.Edit{editor.Set(path, other)}
	list, required, _ := requiredIn(b.Definition, cmp.Or(old.Type, model.DefaultItemType))
	for _, name := range required {
		named := func(field model.Field) bool { return field.Name == name }
		if slices.ContainsFunc(old.Fields, named) && !slices.ContainsFunc(other.Fields, named) {
			edits = append(edits, editor.Exclude(list, name))
		}
	}
	return edits
}

// offerForField adds what only the fields of an items rule can do.
func offerForField(b *builder, field node, c *editor.Control) {
	offerRequired(b, field, c)
	name, rule := field.at("name").text(), field.parent.parent
	if where, err := (Condition{Field: name, Operator: "is filled"}).AddTo(rule.at("where").text(), nil); err == nil {
		skip := ui.Button{Label: "Skip rows without it", Class: "small"}
		c.Buttons = append(c.Buttons, editor.Button{Button: skip, Edits: []editor.Edit{editor.Set(rule.path.To("where"), where)}})
	}
	if field.at("type").text() == "url" && rule.at("each").value != nil {
		c.Buttons = append(c.Buttons, editor.Button{Button: ui.Button{Label: "Follow this link for more fields", Class: "small"}, Do: "follow", Path: field.path})
	}
}
