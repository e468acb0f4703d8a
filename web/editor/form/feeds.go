package form

import (
	"cmp"
	"slices"

	"trawl.example/trawl/exporter/format"
	"trawl.example/trawl/model"
	ui "trawl.example/trawl/templates"
	"trawl.example/trawl/templates/editor"
)

var pluginLabels = map[string]string{
	"gzip": "gzip", "zstd": "Zstandard", "bz2": "bzip2", "lzma": "xz or LZMA", "script": "Rewrite with a script",
}

func feedsKeys() []key {
	return []key{list("feeds", "Feeds", "feed", feedKeys).
		hint("A feed turns items into files. Without one, they are kept as JSON Lines.").
		then(func(_ *builder, n node, c *editor.Control) {
			c.Buttons = []editor.Button{adder("Add a feed", n, model.Feed{Format: "csv"})}
		}).
		each(func(_ *builder, n node, c *editor.Control) { c.Label = cmp.Or(n.at("name").text(), c.Label) })}
}

func feedKeys() []key {
	return slices.Concat([]key{
		text("name", "Name", "items").half(),
		pick("format", "Format", "From the file's name, or jsonl", oneOf(format.Names()...)),
		code("uri", "Deliver to", "Trawl's own storage").then(offerProbe).
			hint("A path such as %(name)s/%(time)s.csv, or s3://, gs://, azblob://, ftp://, sftp:// or https://. You can always download the files here."),
		code("filter.where", "Only items where", "Every item").then(buildFilter),
		group("Start a new file after",
			plain("batch.items", "This many items", "No limit"),
			plain("batch.size", "This size", "Such as 10MB"),
			plain("batch.duration", "This long", "Such as 5m"),
			code("batch.when", "An item where", "item.day != batch.first.day").half()),
		chain("postprocess", "Post-processing, in order", "step", pluginKeys, pluginLabels, "gzip", "zstd", "bz2", "lzma", "script"),
	}, more(
		ticks("filter.types", "Only these item types", itemTypes),
		pick("deliver", "Deliver", "Each file as it closes", oneOf("valid|Only if the run succeeds")),
		text("encoding", "Encoding", "utf-8").half().only("format", "", "csv", "json", "jsonl", "xml"),
		plain("indent", "Indent", "None").only("format", "", "json", "xml"),
		pick("csv.delimiter", "CSV delimiter", "Comma", oneOf(";|Semicolon", "\t|Tab")).only("format", "", "csv"),
		check("csv.header", "Write a header line", true).only("format", "", "csv"),
		text("xml.root", "XML root element", "items").half().only("format", "", "xml"),
		text("xml.item", "XML item element", "item").half().only("format", "", "xml"),
		check("overwrite", "A complete run may replace an existing file", false),
		check("store_empty", "Write a file even with no items", false),
		list("fields", "Columns", "column", func() []key {
			return []key{text("name", "Field", "field"), text("as", "Heading", "heading, if it differs")}
		}).compact().hint("With none listed, every field is written.").then(addColumn),
	))
}

func pluginKeys() []key {
	return slices.Concat(
		[]key{plain("level", "Level", "Default").only("use", "gzip", "bz2", "zstd")},
		using("gzip", plain("mtime", "Time in the header", "0").more(), text("filename", "Name in the header", "").half().more()),
		using("lzma",
			pick("format", "Container", "xz", oneOf("alone")),
			plain("preset", "Preset", "6"),
			text("check", "Check", "crc64").half().more()),
		using("script", code("process", "Function", "rewrite"), pairs("options", "Its options", "name: value")),
	)
}

func offerProbe(_ *builder, n node, c *editor.Control) {
	if c.Text != "" {
		c.Tools = []editor.Button{{Button: ui.Button{Label: "Test connection"}, Do: "probe", Path: n.path}}
	}
}

func addColumn(b *builder, n node, c *editor.Control) {
	if names := fieldNames(b); len(names) > 0 {
		c.Menu, c.Buttons = "Add a column", nil
		for _, name := range names {
			c.Buttons = append(c.Buttons, editor.Button{Button: ui.Button{Label: name}, Edits: []editor.Edit{editor.Add(n.path, name)}})
		}
	}
}
