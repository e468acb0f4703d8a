package mirror

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/html"

	"trawl.example/trawl/jobs/extract/dom"
	"trawl.example/trawl/templates/editor"
)

// How much of JSON or XML a tree shows.
const (
	mostBranches = 20_000
	mostSiblings = 200
)

// Tree gives JSON or XML as a tree to click on. It is nil for HTML.
func (p *Page) Tree() *editor.Branch {
	room := budget(mostBranches)
	switch {
	case p.IsJSON():
		return new(room.jsonBranch("", p.JSON))
	case p.Document.XML:
		return new(room.xmlBranch(p, p.Document.Root().Node))
	}
	return nil
}

type budget int

// grow adds a branch to parent while there is room, and otherwise counts it as left out.
func (b *budget) grow(parent *editor.Branch, branch func() editor.Branch) {
	if *b--; *b < 0 || len(parent.Branches) == mostSiblings {
		*b++
		parent.LeftOut++
		return
	}
	parent.Branches = append(parent.Branches, branch())
}

func (b *budget) jsonBranch(name string, value gjson.Result) editor.Branch {
	branch := editor.Branch{Number: value.Index, Name: name}
	if value.Type != gjson.JSON {
		branch.Value = fmt.Sprintf("%.300s", value.Raw)
		return branch
	}
	value.ForEach(func(key, inner gjson.Result) bool {
		b.grow(&branch, func() editor.Branch { return b.jsonBranch(key.String(), inner) })
		return true
	})
	if branch.Shape = "{…}"; value.IsArray() {
		branch.Shape = fmt.Sprintf("[%d]", len(branch.Branches)+branch.LeftOut)
	}
	return branch
}

func (b *budget) xmlBranch(p *Page, n *html.Node) editor.Branch {
	branch := editor.Branch{Number: p.numbers[n], Name: n.Data}
	for _, a := range n.Attr {
		branch.Shape = strings.TrimSpace(fmt.Sprintf("%s %s=%.80q", branch.Shape, dom.AttributeName(a), a.Val))
	}
	for child := range n.ChildNodes() {
		if child.Type == html.ElementNode {
			b.grow(&branch, func() editor.Branch { return b.xmlBranch(p, child) })
		}
	}
	if len(branch.Branches)+branch.LeftOut == 0 {
		branch.Value = fmt.Sprintf("%.300s", dom.Node{Node: n}.Text())
	}
	return branch
}
