package mirror

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"trawl.example/trawl/jobs/extract/dom"
)

var (
	// leftOut elements run code, load or lead somewhere, or hold text that is written without escapes.
	leftOut = strings.Fields(`script meta base iframe frame frameset fencedframe object embed applet source track template
		xmp noembed noframes plaintext animate set`)
	// addressing attributes make a browser load something or go somewhere.
	addressing = strings.Fields(`src srcset imagesrcset href poster background data action formaction ping manifest
		attributionsrc target autofocus`)
)

// WriteHTML writes an HTML page without its scripts and links. Its styles load through assets, and its
// images wait in data-trawl-src, so that the editor can load a few at a time.
// The frame's sandbox and content policy forbid the same things again.
func (p *Page) WriteHTML(w io.Writer, assets Assets) error {
	c := copier{p, assets.on(p.url)}
	if href, ok := p.Document.Find("base[href]").Attr("href"); ok {
		c.links = assets.on(cmp.Or(c.links.absolute(href), p.url))
	}
	root := &html.Node{Type: html.DocumentNode}
	c.copyChildren(root, p.Document.Nodes[0])
	return html.Render(w, root)
}

type copier struct {
	page  *Page
	links linker
}

func (c copier) copyChildren(to, from *html.Node) {
	for n := range from.ChildNodes() {
		switch {
		case n.Type == html.TextNode, n.Type == html.DoctypeNode:
			to.AppendChild(&html.Node{Type: n.Type, Data: n.Data, Attr: n.Attr})
		case n.Type != html.ElementNode, slices.Contains(leftOut, n.Data), n.Data == "link" && !isStylesheet(n):
		case n.Data == "noscript":
			c.copyChildren(to, n)
		default:
			to.AppendChild(c.element(n))
		}
	}
}

func isStylesheet(link *html.Node) bool {
	rel := strings.Fields(strings.ToLower(dom.Node{Node: link}.Get("rel")))
	return slices.Contains(rel, "stylesheet") && !slices.Contains(rel, "alternate")
}

func (c copier) element(n *html.Node) *html.Node {
	twin := &html.Node{Type: html.ElementNode, Data: n.Data, Namespace: n.Namespace, Attr: c.attributes(dom.Node{Node: n})}
	if n.Data != "style" {
		c.copyChildren(twin, n)
		return twin
	}
	// Inside SVG or MathML, a browser would read a < in a style as a tag.
	sheet := strings.ReplaceAll(c.links.rewrite(dom.Node{Node: n}.Content()), "<", `\3c `)
	twin.AppendChild(&html.Node{Type: html.TextNode, Data: sheet})
	return twin
}

func (c copier) attributes(n dom.Node) []html.Attribute {
	kept := []html.Attribute{{Key: numberAttribute, Val: strconv.Itoa(c.page.numbers[n.Node])}}
	keep := func(key, value string) {
		if value != "" {
			kept = append(kept, html.Attribute{Key: key, Val: value})
		}
	}
	switch n.Data {
	case "link":
		keep("rel", "stylesheet")
		keep("href", c.links.through(n.Get("href")))
		keep("media", n.Get("media"))
		return kept
	case "img":
		keep(numberAttribute+"-src", c.links.through(cmp.Or(n.Get("data-src"), n.Get("src"))))
	case "a":
		// It keeps the look of a link.
		keep("href", "#")
		keep("tabindex", "-1")
	}
	for _, a := range n.Attr {
		switch name := dom.LocalName(a.Key); {
		case name == "style":
			keep("style", c.links.rewrite(a.Val))
		case name == "href" && n.Data == "use" && strings.HasPrefix(a.Val, "#"):
			keep("href", a.Val)
		case !slices.Contains(addressing, name) && !strings.HasPrefix(name, "on") && !strings.HasPrefix(name, numberAttribute):
			kept = append(kept, a)
		}
	}
	return kept
}
