package extract

import (
	"cmp"
	"slices"
	"strings"

	"github.com/PuerkitoBio/goquery"
	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"trawl.example/trawl/jobs/extract/dom"
	"trawl.example/trawl/model"
)

// control is an input, select, textarea or button.
type control struct{ dom.Node }

// controlsOf lists the enabled controls that belong to a form, in document order.
func controlsOf(doc *dom.Document, form *html.Node) (controls []control) {
	var nodes []dom.Node
	for _, n := range heldBy(form) {
		if (dom.Node{Node: n}).Get("form") == "" {
			nodes = append(nodes, dom.Node{Node: n})
		}
	}
	if id := (dom.Node{Node: form}).Get("id"); id != "" {
		nodes = doc.Sort(append(nodes, controlsByOwner(doc)[id]...))
	}
	for _, n := range nodes {
		if c := (control{n}); !c.disabled() {
			controls = append(controls, c)
		}
	}
	return controls
}

var anyControl = cascadia.MustCompile("input, select, textarea, button")

// heldBy lists the controls in a form. The parser leaves a form that stands between
// a table's rows empty, yet the controls after it are its own.
func heldBy(form *html.Node) []*html.Node {
	held := anyControl.MatchAll(form)
	if form.FirstChild == nil && slices.Contains([]string{"table", "tbody", "tr"}, form.Parent.Data) {
		for n := form.NextSibling; n != nil && n.Data != "form"; n = n.NextSibling {
			held = append(held, anyControl.MatchAll(n)...)
		}
	}
	return held
}

// controlsByOwner finds the controls that name their form, wherever they stand.
func controlsByOwner(doc *dom.Document) map[string][]dom.Node {
	return dom.Memo(doc, &anyControl, func() map[string][]dom.Node {
		owned := map[string][]dom.Node{}
		for _, n := range doc.FindMatcher(anyControl).Nodes {
			c := dom.Node{Node: n}
			owned[c.Get("form")] = append(owned[c.Get("form")], c)
		}
		return owned
	})
}

func (c control) has(attribute string) bool {
	return slices.ContainsFunc(c.Attr, func(a html.Attribute) bool { return a.Key == attribute })
}

func (c control) disabled() bool {
	for n := c.Node.Node; n != nil; n = n.Parent {
		if (n == c.Node.Node || n.Data == "fieldset" || n.Data == "optgroup") && (control{dom.Node{Node: n}}).has("disabled") {
			return true
		}
	}
	return false
}

// kind is an input's or a button's type, or else the tag.
func (c control) kind() string {
	switch c.Data {
	case "input":
		return strings.ToLower(c.Get("type"))
	case "button":
		return cmp.Or(strings.ToLower(c.Get("type")), "submit")
	}
	return c.Data
}

func (c control) submits() bool { return c.kind() == "submit" || c.kind() == "image" }

// submitter is the button that typed names, or else the first. An ASP.NET postback presses none.
func submitter(controls []control, typed model.Object) (pressed control) {
	if model.Filled(typed.Get("__EVENTTARGET")) {
		return control{}
	}
	best := 0
	for _, c := range controls {
		fit := 1
		if value := typed.Get(c.Get("name")); value != nil {
			if fit = 2; model.Text(value) == c.Get("value") {
				fit = 3
			}
		}
		if c.submits() && fit > best {
			pressed, best = c, fit
		}
	}
	return pressed
}

// entries are what a control sends when nobody has touched it.
func (c control) entries(pressed bool) entries {
	name, value := c.Get("name"), c.Get("value")
	switch kind := c.kind(); {
	case kind == "reset", kind == "button", c.submits() && !pressed:
		return nil
	case kind == "checkbox", kind == "radio":
		if value = c.tickedValue(); !c.has("checked") {
			return nil
		}
	case kind == "image":
		return entries{{name: name + ".x", value: "0"}, {name: name + ".y", value: "0"}}
	case kind == "file":
		return entries{{name: name, upload: true}}
	case kind == "select":
		return c.chosen()
	case kind == "textarea":
		value = c.Content()
	}
	return entries{{name: name, value: value}}
}

func (c control) tickedValue() string {
	if c.has("value") {
		return c.Get("value")
	}
	return "on"
}

// chosen gives a select's selected options. A drop-down has exactly one: the last so marked, or its first.
func (c control) chosen() (sent entries) {
	all := selectionOf(c.Node.Node).Find("option")
	options := all.Filter("[selected]")
	if !c.has("multiple") {
		if options = options.Last(); options.Length() == 0 {
			options = all.Not("[disabled]").First()
		}
	}
	options.Each(func(_ int, option *goquery.Selection) {
		if !(control{dom.Node{Node: option.Get(0)}}).disabled() {
			sent = append(sent, entry{name: c.Get("name"), value: option.AttrOr("value", dom.Collapse(option.Text()))})
		}
	})
	return sent
}
