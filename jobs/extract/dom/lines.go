package dom

import (
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Lines cuts an element at each <br> in it, however deep, and leaves out the blank lines.
// A line is a copy of the element that holds one part. It points at the element's parent
// and siblings, so that selectors can leave it, while the page itself stays as it was.
func (d *Document) Lines(element Node) []Node {
	if d.originals == nil {
		d.originals = map[*html.Node]*html.Node{}
	}
	var lines []Node
	for _, part := range d.split(element.Node) {
		if line := (Node{Node: part}); line.Text() != "" || holdsImage(part) {
			part.Parent, part.PrevSibling, part.NextSibling = element.Parent, element.PrevSibling, element.NextSibling
			lines = append(lines, line)
		}
	}
	return lines
}

func (d *Document) split(n *html.Node) []*html.Node {
	parts := []*html.Node{d.emptyCopy(n)}
	for child := range n.ChildNodes() {
		if child.Type == html.ElementNode && child.Data == "br" {
			parts = append(parts, d.emptyCopy(n))
			continue
		}
		pieces := d.split(child)
		for i, piece := range pieces {
			if i > 0 {
				parts = append(parts, d.emptyCopy(n))
			}
			// <a>Agenda<br></a> must not lend its link to the next line.
			if len(pieces) == 1 || (Node{Node: piece}).Text() != "" || holdsImage(piece) {
				parts[len(parts)-1].AppendChild(piece)
			}
		}
	}
	return parts
}

func (d *Document) emptyCopy(n *html.Node) *html.Node {
	twin := &html.Node{Type: n.Type, DataAtom: n.DataAtom, Data: n.Data, Namespace: n.Namespace, Attr: n.Attr}
	d.originals[twin] = d.Original(n)
	return twin
}

func holdsImage(n *html.Node) bool {
	return slices.ContainsFunc(slices.Collect(n.Descendants()), func(inner *html.Node) bool { return inner.DataAtom == atom.Img })
}
