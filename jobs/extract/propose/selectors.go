package propose

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"trawl.example/trawl/jobs/extract/dom"
)

var (
	plainName = regexp.MustCompile(`^[A-Za-z][\w-]*$`)
	// passing names say where an element stands or how it looks, or were made by a build tool.
	passing = regexp.MustCompile(`(?i)\d\d|[a-z]\d[a-z]|[-_]\d$|^(css|sc|jsx|ng|js|is|has|col|span|text|bg|d|[mp][trblxy]?)-|` +
		`(^|[-_])(odd|even|first|last|active|current|selected|clearfix|hidden|visible|alt)($|[-_])`)
)

func attribute(n *html.Node, name string) string { return dom.Node{Node: n}.Get(name) }

func isStable(name string) bool { return plainName.MatchString(name) && !passing.MatchString(name) }

func stableClasses(n *html.Node) []string {
	return slices.DeleteFunc(strings.Fields(attribute(n, "class")), func(class string) bool { return !isStable(class) })
}

func tagOf(n *html.Node) string { return strings.Replace(n.Data, ":", "|", 1) }

func children(n *html.Node) []*html.Node {
	return slices.DeleteFunc(slices.Collect(n.ChildNodes()), func(c *html.Node) bool { return c.Type != html.ElementNode })
}

// names gives the compound selectors that name an element by more than its tag, the likeliest to last first.
func names(n *html.Node) (selectors []string) {
	if property := attribute(n, "itemprop"); plainName.MatchString(property) {
		selectors = append(selectors, "[itemprop="+property+"]")
	}
	for _, class := range stableClasses(n) {
		selectors = append(selectors, tagOf(n)+"."+class)
	}
	if id := attribute(n, "id"); isStable(id) {
		selectors = append(selectors, "#"+id)
	}
	return selectors
}

// pathsTo gives selectors for an element, through each of its nearest named ancestors in turn.
func pathsTo(n *html.Node, most int) (paths []string) {
	for below := ""; n != nil && n.Type == html.ElementNode && len(paths) < most; n = n.Parent {
		own := names(n)
		if n.Data == "body" || n.Parent.Type == html.DocumentNode {
			return append(paths, tagOf(n)+below)
		}
		if len(own) > 0 {
			paths = append(paths, own[0]+below)
		} else if n.Data == "main" || n.Data == "article" {
			paths = append(paths, n.Data+below)
		}
		below = " > " + tagOf(n) + below
	}
	return paths
}

// within finds a short selector whose first match in the row is n.
func (p *page) within(row, n *html.Node) string {
	if n == row {
		return ":scope"
	}
	// An id belongs to one row alone, but on a whole page it is the best name there is.
	named := func(n *html.Node) []string {
		return slices.DeleteFunc(names(n), func(name string) bool { return name[0] == '#' && row != p.root() })
	}
	options := named(n)
	if n.Parent != row {
		for _, name := range named(n.Parent) {
			options = append(options, name+" "+tagOf(n))
		}
		if isHeading(n.Parent) {
			options = append(options, n.Parent.Data+" "+tagOf(n))
		}
	}
	for _, option := range append(options, tagOf(n)) {
		if p.firsts([]*html.Node{row}, option)[0] == n {
			return option
		}
	}
	// The parent's selector may also match inside an earlier sibling, as in nested lists.
	if option := p.within(row, n.Parent) + p.stepTo(n); p.firsts([]*html.Node{row}, option)[0] == n {
		return option
	}
	var steps string
	for ; n != row; n = n.Parent {
		steps = p.stepTo(n) + steps
	}
	return ":scope" + steps
}

func (p *page) stepTo(n *html.Node) string {
	return fmt.Sprintf(" > %s:nth-of-type(%d)", tagOf(n), p.Document.Place(n).OfType)
}

func isHeading(n *html.Node) bool {
	return len(n.Data) == 2 && n.Data[0] == 'h' && '1' <= n.Data[1] && n.Data[1] <= '6'
}
