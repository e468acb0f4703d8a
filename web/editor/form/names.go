package form

import (
	"cmp"
	"slices"

	"trawl.example/trawl/model"
	"trawl.example/trawl/templates/editor"
)

// mostNames bounds the choices that scraped items can add.
const mostNames = 200

func including(names []string, further ...string) []string {
	for _, name := range further {
		if name != "" && len(names) < mostNames && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func pageNames(b *builder) (names []string) {
	for _, page := range b.Definition.Pages {
		names = including(names, page.Name)
	}
	return names
}

func itemRules(def *model.Definition) (rules []model.ItemRule) {
	for _, page := range def.Pages {
		rules = append(rules, page.Items...)
	}
	return rules
}

func declaredTypes(def *model.Definition) (types []string) {
	for _, rule := range itemRules(def) {
		types = including(types, cmp.Or(rule.Type, model.DefaultItemType))
	}
	return types
}

func itemTypes(b *builder) []string {
	types := declaredTypes(b.Definition)
	for _, item := range b.Sample.Items {
		types = including(types, item.Type)
	}
	return types
}

// declaredFields has a name once for each field that bears it.
func declaredFields(def *model.Definition) (names []string) {
	for _, rule := range itemRules(def) {
		for _, field := range rule.Fields {
			if !field.Hidden {
				names = append(names, field.Name)
			}
		}
	}
	return names
}

// fieldNames adds those that only a sample can tell, because a script or a JSON row gives them.
func fieldNames(b *builder) []string {
	names := including(nil, declaredFields(b.Definition)...)
	for _, item := range b.Sample.Items {
		names = including(names, item.Fields.Names()...)
	}
	return names
}

// mentions finds the places that hold a name, among those that the steps lead to. Each list on the way is searched whole.
func mentions(n node, name string, steps ...string) (paths []editor.Mention) {
	for _, entry := range n.entries() {
		paths = append(paths, mentions(entry, name, steps...)...)
	}
	if len(steps) > 0 && n.object() != nil {
		return mentions(n.at(steps[0]), name, steps[1:]...)
	}
	if len(steps) == 0 && name != "" && n.value == name {
		return []editor.Mention{{Path: n.path}}
	}
	return paths
}

func mentionPage(b *builder, n node, c *editor.Control) {
	c.Mentions = slices.Concat(
		mentions(b.root, n.text(), "pages", "follow", "page"), mentions(b.root, n.text(), "start", "page"), mentions(b.root, n.text(), "frontier", "page"))
}

// mentionField lets a new name reach the stages and feeds, unless another field has the old one too.
func mentionField(b *builder, n node, c *editor.Control) {
	if n.path[len(n.path)-3] == "data" {
		const prefix = "page.data."
		c.Mentions = mentions(b.root, prefix+n.text(), "pages", "items", "fields", "expr")
		for i := range c.Mentions {
			c.Mentions[i].Prefix = prefix
		}
		for _, link := range mentions(*n.parent.parent.parent, "data."+n.text(), "expr") {
			c.Mentions = append(c.Mentions, editor.Mention{Path: link.Path, Prefix: "data."})
		}
		return
	}
	namesakes := mentions(b.root, n.text(), "pages", "items", "fields", "name")
	if len(namesakes) != 1 || !slices.Equal(namesakes[0].Path, n.path) {
		return
	}
	c.Mentions = mentions(b.root, n.text(), "feeds", "fields", "name")
	for _, list := range []string{"required", "key", "ignore"} {
		c.Mentions = append(c.Mentions, mentions(b.root, n.text(), "pipeline", "items", list)...)
	}
}
