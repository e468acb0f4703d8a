package dom

import (
	"strings"

	"golang.org/x/net/html"
)

// Node is an element, a text, a comment, or one attribute of an element.
type Node struct {
	*html.Node
	// Attribute counts into Attr from 1. It is 0 for the node itself.
	Attribute int
}

// IsElement tells an element, or the whole document, from the nodes that are only text.
func (n Node) IsElement() bool {
	return n.Attribute == 0 && (n.Type == html.ElementNode || n.Type == html.DocumentNode)
}

// Get gives the value of an element's attribute, or "".
func (n Node) Get(name string) string {
	for i := range n.Attr {
		if n.Attr[i].Key == name {
			return n.Attr[i].Val
		}
	}
	return ""
}

// Content is all the text in the node exactly as it stands: XPath's string value.
func (n Node) Content() string {
	if text, single := n.singleText(); single {
		return text
	}
	var content strings.Builder
	for inner := range n.Descendants() {
		if inner.Type == html.TextNode {
			content.WriteString(inner.Data)
		}
	}
	return content.String()
}

// singleText gives the content without a copy, where it is all in one piece.
func (n Node) singleText() (string, bool) {
	switch child := n.FirstChild; {
	case n.Attribute > 0:
		return n.Attr[n.Attribute-1].Val, true
	case !n.IsElement():
		return n.Data, true
	case child == nil:
		return "", true
	default:
		return child.Data, child == n.LastChild && child.Type == html.TextNode
	}
}

// AttributeName is an attribute's name as the page wrote it, such as xlink:href.
func AttributeName(a html.Attribute) string {
	if a.Namespace == "" {
		return a.Key
	}
	return a.Namespace + ":" + a.Key
}

// SameName compares a name in the document with one in a selector. Only XML minds the case.
func (d *Document) SameName(name, wanted string) bool {
	return len(name) == len(wanted) && (name == wanted || !d.XML && strings.EqualFold(name, wanted))
}

// LocalName drops the prefix of a name.
func LocalName(name string) string { return name[strings.IndexByte(name, ':')+1:] }

// Markup is an element's HTML or XML with its own tags, and any other node's content.
func (d *Document) Markup(n Node) string {
	if !n.IsElement() {
		return n.Content()
	}
	var markup strings.Builder
	// Render refuses only trees that no HTML parser makes. Those are written as XML.
	if d.XML || html.Render(&markup, n.Node) != nil {
		markup.Reset()
		writeXML(&markup, n.Node)
	}
	return markup.String()
}
