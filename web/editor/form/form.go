package form

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"trawl.example/trawl/jobs/extract/propose"
	"trawl.example/trawl/model"
	"trawl.example/trawl/templates/editor"
)

// Input is what the forms are built from.
type Input struct {
	Definition *model.Definition
	Problems   model.Problems
	// Section names the open tab, and Page counts to the page type in view.
	Section string
	Page    int
	// Pinned is the key of the source box in use, which stays as it is while it is empty.
	Pinned string
	// Zone is the viewer's time zone, and Spiders names the other spiders.
	Zone    string
	Spiders []string
	Sample  Sample

	// The rest is known of the page in view, if there is one. Matches go by the path of a selector's owner.
	Matches  map[string]*editor.Matches
	Proposal propose.Proposal
	JSON     bool
}

// Sample is some items to try filters on.
type Sample struct {
	Items []model.Item
	// From completes "items from".
	From string
}

type builder struct {
	Input
	ctx  context.Context
	root node
	// unplaced are the problems that no control shows yet.
	unplaced model.Problems
}

// Build gives the tabs, the problems and the open section's form.
func Build(ctx context.Context, in Input) editor.Parts {
	// A definition is plain data, which always encodes.
	tree, _ := json.Marshal(in.Definition)
	b := &builder{Input: in, ctx: ctx, root: node{value: model.FromJSON(gjson.ParseBytes(tree))}, unplaced: slices.Clone(in.Problems)}
	parts := editor.Parts{Name: cmp.Or(in.Definition.Name, "Unnamed spider"), Form: &editor.Control{}}
	for _, problem := range in.Problems {
		parts.Problems = append(parts.Problems, locate(problem))
	}
	for _, s := range sections() {
		tab := editor.Tab{Key: s.name, Label: s.label, Current: s.name == in.Section, Entries: len(b.root.at(s.name).entries())}
		tab.Problems = count(parts.Problems, func(p editor.Problem) bool { return p.Section == s.name })
		if parts.Tabs = append(parts.Tabs, tab); tab.Current && s.name == pagesSection {
			parts.Pages, parts.Form = b.pageTabs(parts.Problems), new(b.page())
		} else if tab.Current {
			parts.Form = new(b.group(editor.Control{}, s.keys(), b.root))
			parts.Form.Path = editor.Path{s.name}
		}
	}
	parts.Tabs = append(parts.Tabs, editor.Tab{Key: editor.YAML, Label: "YAML", Current: in.Section == editor.YAML})
	return parts
}

func (b *builder) pageTabs(problems []editor.Problem) (tabs []editor.Tab) {
	for i, page := range b.Definition.Pages {
		tabs = append(tabs, editor.Tab{
			Key: strconv.Itoa(i), Label: cmp.Or(page.Name, "unnamed"), Current: i == b.Page,
			Problems: count(problems, func(p editor.Problem) bool { return p.Section == pagesSection && p.Page == i }),
		})
	}
	return tabs
}

func (b *builder) page() editor.Control {
	pages := b.root.at("pages")
	entries := pages.entries()
	if b.Page >= len(entries) {
		return editor.Control{
			Look: editor.Look{Label: "No page types yet", Hint: "A page type says how to read one kind of page. Start URLs get the first."},
			Path: pages.path, Buttons: []editor.Button{adder("Add a page type", pages, model.Page{Name: "listing"})},
		}
	}
	page := entries[b.Page]
	c := b.group(editor.Control{Path: page.path}, pageKeys(), page)
	c.Problems = b.take(page.path)
	if len(entries) > 1 {
		tools := append(movers(page, "this page type"), remover(page, "this page type"))
		c.More = append(c.More, editor.Control{Look: editor.Look{Kind: editor.Group}, Buttons: spelledOut(tools)})
	}
	return c
}

// locate finds the tab for a problem. One that no form can mend, such as an unknown key, is left to the YAML.
func locate(problem model.Problem) editor.Problem {
	located := editor.Problem{Problem: problem, Section: editor.YAML}
	for _, s := range sections() {
		if slices.ContainsFunc(s.owns, func(key string) bool { return under(problem.Path, key) }) && !strings.HasPrefix(problem.Message, "unknown key") {
			located.Section = s.name
		}
	}
	// Any other path leaves the page at 0.
	_, _ = fmt.Sscanf(problem.Path, "pages[%d]", &located.Page)
	return located
}

func under(path, outer string) bool {
	rest, found := strings.CutPrefix(path, outer)
	return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// take gives the messages at or below a path that no control has taken. Inner controls take theirs first.
func (b *builder) take(path editor.Path) (messages []string) {
	b.unplaced = slices.DeleteFunc(b.unplaced, func(problem model.Problem) bool {
		mine := under(problem.Path, path.String())
		if mine {
			messages = append(messages, problem.Message)
		}
		return mine
	})
	return messages
}

// isSet is also true of a key whose value is so wrong that the definition lacks it.
func (b *builder) isSet(n node) bool {
	return n.value != nil || slices.ContainsFunc(b.Problems, func(problem model.Problem) bool { return problem.Path == n.path.String() })
}

func count[T any](list []T, counts func(T) bool) (n int) {
	for _, element := range list {
		if counts(element) {
			n++
		}
	}
	return n
}
