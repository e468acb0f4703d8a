package form

import (
	"cmp"
	"slices"

	"trawl.example/trawl/model"
	ui "trawl.example/trawl/templates"
	"trawl.example/trawl/templates/editor"
)

const validate = "validate"

var stageLabels = map[string]string{
	validate: "Validate the data", "unique": "Drop duplicates", "filter": "Filter", "diff": "Find changes",
	"defaults": "Fill in defaults", "meeting": "Complete meetings", "ocd": "Open Civic Data events",
	"script": "Script", "login": "Sign in", "strip_params": "Strip URL parameters",
}

func pipelineKeys() []key {
	itemStageKeys := func() []key { return append(stageKeys(), ticks("types", "Only these item types", itemTypes).more()) }
	return []key{
		chain("pipeline.items", "Items", "stage", itemStageKeys, stageLabels, validate, "unique", "filter", "diff", "defaults", "meeting", "ocd", "script").
			hint("Each item goes through these stages in order."),
		chain("pipeline.tasks", "Requests", "request stage", stageKeys, stageLabels, "filter", "strip_params", "script").
			hint("Each new link goes through these before it is queued."),
		chain("pipeline.startup", "Startup", "startup stage", stageKeys, stageLabels, "login", "script").
			hint("These run once, before the crawl."),
	}
}

// chain is a list whose entries each have a use, and whose order matters.
func chain(name, label, noun string, keys func() []key, labels map[string]string, uses ...string) key {
	return list(name, label, noun, keys).then(func(_ *builder, n node, c *editor.Control) {
		c.Menu, c.Buttons = "Add "+article(noun), nil
		for _, use := range uses {
			c.Buttons = append(c.Buttons, editor.Button{Button: ui.Button{Label: labels[use]}, Edits: []editor.Edit{editor.Add(n.path, model.Stage{Use: use})}})
		}
	}).each(func(_ *builder, n node, c *editor.Control) {
		c.Label = cmp.Or(labels[n.at("use").text()], c.Label)
	})
}

func stageKeys() []key {
	return slices.Concat(
		using(validate,
			ticks("required", "Required fields", fieldNames).hint("The run fails when too many items lack one."),
			plain("min_items", "Fewest items", "No minimum"),
			plain("threshold", "Share that must be valid", "0.9"),
			value("schema", "JSON Schema", `{"properties": {"price": {"minimum": 0}}}`).tall().more().
				hint("Or the word meeting.").then(offerSchema),
			plain("max_drop", "Largest fall in the item count", "Such as 0.2").more(),
			check("enforce", "Fail the run when validation fails", true).more(),
			check("drop", "Drop the items that are not valid", false).more()),
		[]key{
			ticks("key", "Fields that identify an item", fieldNames).only("use", "unique", "diff"),
			pairs("values", "Values", "name: value").only("use", "defaults", "login"),
		},
		using("diff",
			pick("emit", "Pass on", "All items", oneOf("changes|Only changes")),
			ticks("ignore", "Fields not to compare", fieldNames).more(),
			code("previous", "Earlier results", "The last complete run").more()),
		using("filter", code("where", "Keep only where", "item.price < 20").then(buildFilter)),
		using("strip_params", lines("names", "Parameters", "utm_source")),
		using("ocd", text("agency", "Agency", "City Council")),
		using("login",
			code("url", "Sign-in page", "https://shop.example/login"),
			code("form", "Its form", "The one with a password").half(),
			code("expect", "Shown once signed in", "a.logout").half()),
		using("script",
			code("process", "Process function", "process").half(),
			text("every", "Only every", "Each page, or 100, or 5m").half(),
			code("initialise", "Initialise function", "").half().more(),
			code("finalise", "Finalise function", "").half().more()),
		more(pick("on_error", "On an error", "Count it and stop the chain", oneOf("skip|Skip this stage"))),
	)
}

func using(use string, keys ...key) []key {
	for i := range keys {
		keys[i] = keys[i].only("use", use)
	}
	return keys
}

func offerSchema(_ *builder, n node, c *editor.Control) {
	c.Buttons = []editor.Button{{Button: ui.Button{Label: "Propose a schema from the sample", Class: "small"}, Do: "schema", Path: n.path}}
}

// requiredIn gives the list of required fields for items of a type, and the edits that make its stage if there is none.
func requiredIn(def *model.Definition, itemType string) (list editor.Path, names []string, setup []editor.Edit) {
	stages := editor.Path{"pipeline", "items"}
	for i, stage := range def.Pipeline.Items {
		if stage.Use == validate && (len(stage.Types) == 0 || slices.Contains(stage.Types, itemType)) {
			return stages.To(i, "required"), stage.Required, nil
		}
	}
	stage := stages.To(len(def.Pipeline.Items))
	setup = []editor.Edit{editor.Set(stage.To("use"), validate)}
	if len(declaredTypes(def)) > 1 {
		setup = append(setup, editor.Include(stage.To("types"), itemType))
	}
	return stage.To("required"), nil, setup
}

// offerRequired gives a field of an items rule its tick.
func offerRequired(b *builder, field node, c *editor.Control) {
	name, rule := field.at("name").text(), field.parent.parent
	list, names, setup := requiredIn(b.Definition, cmp.Or(rule.at("type").text(), model.DefaultItemType))
	tick := editor.Choice{
		Label: "Required", Chosen: slices.Contains(names, name),
		Edits: append(setup, editor.Include(list, name)), Undo: []editor.Edit{editor.Exclude(list, name)},
	}
	c.Controls = append(c.Controls, editor.Control{Look: editor.Look{Kind: editor.Check}, Path: field.path.To("required"), Choices: []editor.Choice{tick}})
	if remove := &c.Tools[len(c.Tools)-1]; tick.Chosen {
		remove.Edits = append(remove.Edits, tick.Undo...)
	}
}
