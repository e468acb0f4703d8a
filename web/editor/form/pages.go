package form

import (
	"slices"

	"trawl.example/trawl/templates/editor"
)

var (
	selectorKinds = []string{"css", "xpath", "json", "jsonld"}
	fieldTypes    = []string{"number", "integer", "boolean", "date", "datetime", "url", "html", "file"}
)

func pageKeys() []key {
	return slices.Concat([]key{
		list("items", "", "items rule", itemKeys).then(addRule).each(offerNextSteps),
		list("follow", "Links to follow", "link", followKeys).compact().hint("Such as the next page, or each row's own page.").
			each(func(_ *builder, n node, c *editor.Control) { c.Open = n.at("data").value != nil }),
	}, more(
		text("name", "Name of this page type", "").half().then(mentionPage),
		code("parse", "Parse function", "parse").half().hint("A function of the script."),
		code("expect", "Must contain", "div.results").hint("The page fails unless this CSS matches."),
		lines("statuses", "Further HTTP statuses to read", "404"),
		check("render", "Run its JavaScript in a browser", false),
		rendered(code("render.wait_for", "Wait for", ".results").half()),
		rendered(plain("render.scroll", "Times to scroll", "0")),
		rendered(code("render.click", "Click", "button.more").half()),
	))
}

func rendered(k key) key {
	k.when = func(page node) bool { return page.at("render").value != nil }
	return k
}

func itemKeys() []key {
	return slices.Concat([]key{
		rowsKey(),
		list("fields", "", "field", fieldKeys).compact().columns("Field", "Selector", "Type", "Required").then(addField).each(offerForField),
	}, rowOptions(), more(
		text("type", "Item type", "item").half(),
		code("where", "Keep only rows where", "item.price != None"),
	))
}

func rowsKey() key {
	return source("each", "Rows", "None: the whole page is one item", selectorKinds...)
}

func rowOptions() []key {
	return more(
		code("each.json", "Rows: JSON inside the match", "data.items").half(),
		pick("each.split", "Split rows", "No", oneOf("br|At each line break")),
	)
}

func fieldKeys() []key {
	return append([]key{text("name", "Name", "name").then(mentionField)}, append(alternativeKeys(),
		check("hidden", "Hide: only later fields read it", false).more())...)
}

func alternativeKeys() []key {
	return slices.Concat([]key{
		source("", "Selector", "h1", slices.Concat(selectorKinds, []string{"expr", "value"})...),
		pick("type", "Type", "text", oneOf(fieldTypes...)).then(nameUntyped),
	}, more(
		code("regex", "Keep the part that matches", `(\d+) in stock`).half(),
		value("default", "When nothing matches", "null").half(),
		code("format", "Date layout", "%d/%m/%Y").half().only("type", "date", "datetime"),
		code("expr", "Expression", "value.upper()").half(),
		code("json", "JSON inside the match", "offers.price").half(),
		text("join", "Join every match with", "Only the first is taken").half(),
		check("all", "Or take them all, as a list", false).half(),
		list("replace", "Rewrites", "rewrite", func() []key {
			return []key{code("pattern", "Pattern", "pattern"), code("with", "Replacement", "replacement, such as $1")}
		}).compact(),
		list("map", "Values by pattern", "mapping", func() []key {
			return []key{code("match", "Pattern", "pattern"), value("value", "Value", "value")}
		}).compact(),
		list("fields", "Nested fields", "nested field", fieldKeys).compact().then(addField),
		list("or", "Other sources to try", "source", alternativeKeys).compact(),
	))
}

// nameUntyped says that without a type, JSON and expressions keep their own.
func nameUntyped(b *builder, n node, c *editor.Control) {
	if b.JSON || n.parent.at("css").value == nil && n.parent.at("xpath").value == nil {
		c.Choices = selectChoices(key{Look: editor.Look{Example: "as it is"}}, append([]string{"text"}, fieldTypes...), n)
	}
}

func followKeys() []key {
	return slices.Concat([]key{
		source("", "Link", "a.next", slices.Concat(selectorKinds, []string{"expr"})...),
		pick("page", "Page type", "this type", pageNames),
		rowsKey().more().hint("With rows, each link can carry data from its own row."),
		list("data", "Data for the next page", "data field", fieldKeys).compact().more().then(addField),
	}, more(
		code("match", "Only URLs that match", "/product/").half(),
		code("exclude", "But not", `\.pdf$`).half(),
		code("where", "Only where", "data.price < 100").half(),
		plain("priority", "Priority (lower first)", "0"),
		code("expr", "Expression for the URL", `value + "?view=all"`).half(),
		code("json", "JSON inside the match", "links.next").half(),
	), rowOptions(), sendingKeys(), more(
		check("store", "Store the links in the frontier, and do not fetch them", false),
		list("fingerprint_data", "Fingerprint data", "fingerprint field", fieldKeys).compact().only("store", "true").then(addField),
	))
}

func sendingKeys() []key {
	return more(
		pick("method", "Method", "Automatic", oneOf("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD")),
		pairs("headers", "Headers", "Accept: application/json"),
		pairs("form", "Form values", "q: kettle"),
		value("json_body", "JSON body", `{"page": 1}`).mono(),
	)
}
