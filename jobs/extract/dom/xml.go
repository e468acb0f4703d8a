package dom

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/PuerkitoBio/goquery"
	"golang.org/x/net/html"
)

// ParseXML reads UTF-8. It forgives what feeds often get wrong: HTML's entities, a bare &,
// control characters and an unclosed inner tag. A document that is cut short is an error.
func ParseXML(text []byte) (*Document, error) {
	decoder := xml.NewDecoder(bytes.NewReader(bytes.Map(dropControl, text)))
	decoder.Strict, decoder.Entity = false, xml.HTMLEntity
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	tree := xmlTree{open: []*html.Node{{Type: html.DocumentNode}}}
	for !tree.complete {
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) {
			return nil, errors.New("the XML ends before its outermost element does")
		}
		if err != nil {
			return nil, fmt.Errorf("the page is not valid XML: %w", err)
		}
		if tree.add(token); len(tree.open) > MaxDepth+1 {
			return nil, fmt.Errorf("the XML nests more than %d elements deep", MaxDepth)
		}
	}
	return &Document{Document: goquery.NewDocumentFromNode(tree.open[0]), XML: true}, nil
}

func dropControl(r rune) rune {
	if r < ' ' && r != '\t' && r != '\n' && r != '\r' {
		return -1
	}
	return r
}

type xmlTree struct {
	open     []*html.Node
	text     []byte
	complete bool
}

func (t *xmlTree) add(token xml.Token) {
	if text, ok := token.(xml.CharData); ok {
		t.text = append(t.text, text...)
		return
	}
	parent := t.open[len(t.open)-1]
	if len(t.text) > 0 && len(t.open) > 1 {
		parent.AppendChild(&html.Node{Type: html.TextNode, Data: string(t.text)})
	}
	t.text = t.text[:0]
	switch token := token.(type) {
	case xml.StartElement:
		element := newElement(token)
		parent.AppendChild(element)
		t.open = append(t.open, element)
	case xml.EndElement:
		t.close(qualified(token.Name))
	case xml.Comment:
		parent.AppendChild(&html.Node{Type: html.CommentNode, Data: string(token)})
	}
}

func (t *xmlTree) close(name string) {
	for i := len(t.open) - 1; i > 0; i-- {
		if t.open[i].Data == name {
			t.open, t.complete = t.open[:i], i == 1
			return
		}
	}
}

func newElement(start xml.StartElement) *html.Node {
	element := &html.Node{Type: html.ElementNode, Data: qualified(start.Name)}
	for _, a := range start.Attr {
		element.Attr = append(element.Attr, html.Attribute{Key: qualified(a.Name), Val: a.Value})
	}
	return element
}

func qualified(name xml.Name) string {
	if name.Space == "" {
		return name.Local
	}
	return name.Space + ":" + name.Local
}

// writeXML stands in for html.Render, which gives tags such as link their HTML meaning.
func writeXML(out *strings.Builder, n *html.Node) {
	switch n.Type {
	case html.TextNode:
		out.WriteString(html.EscapeString(n.Data))
	case html.ElementNode:
		out.WriteString("<" + n.Data)
		for _, a := range n.Attr {
			fmt.Fprintf(out, ` %s="%s"`, a.Key, html.EscapeString(a.Val))
		}
		out.WriteString(">")
		defer out.WriteString("</" + n.Data + ">")
	}
	for child := range n.ChildNodes() {
		writeXML(out, child)
	}
}
