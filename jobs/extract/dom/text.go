package dom

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Text is what a reader sees in the node: with a space at line breaks and the edges of
// blocks, without inner scripts and styles, and with its whitespace collapsed.
func (n Node) Text() string {
	if text, single := n.singleText(); single {
		return Collapse(text)
	}
	var scratch [512]byte
	return trimmed(appendVisible(scratch[:0], n.Node))
}

func appendVisible(text []byte, top *html.Node) []byte {
	for n := top.FirstChild; n != nil; {
		switch {
		case n.Type == html.TextNode:
			text = appendCollapsed(text, n.Data)
		case breaksText(n.DataAtom):
			text = appendSpace(text)
		}
		if n.FirstChild != nil && n.DataAtom != atom.Script && n.DataAtom != atom.Style {
			n = n.FirstChild
			continue
		}
		for n.NextSibling == nil && n.Parent != top {
			if n = n.Parent; breaksText(n.DataAtom) {
				text = appendSpace(text)
			}
		}
		n = n.NextSibling
	}
	return text
}

func breaksText(tag atom.Atom) bool {
	switch tag {
	case atom.Br, atom.Hr, atom.P, atom.Div, atom.Pre, atom.Blockquote, atom.Address, atom.Center,
		atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Hgroup,
		atom.Ul, atom.Ol, atom.Li, atom.Dl, atom.Dt, atom.Dd, atom.Menu, atom.Dir,
		atom.Table, atom.Caption, atom.Thead, atom.Tbody, atom.Tfoot, atom.Tr, atom.Td, atom.Th,
		atom.Head, atom.Title, atom.Body, atom.Main, atom.Article, atom.Section, atom.Aside, atom.Nav,
		atom.Header, atom.Footer, atom.Figure, atom.Figcaption, atom.Details, atom.Summary, atom.Dialog,
		atom.Form, atom.Fieldset, atom.Legend, atom.Option, atom.Optgroup:
		return true
	}
	return false
}

// Collapse trims text and makes each run of whitespace, no-break spaces included, one space.
func Collapse(text string) string {
	text = strings.TrimSpace(text)
	if isCollapsed(text) {
		return text
	}
	var scratch [512]byte
	return trimmed(appendCollapsed(scratch[:0], text))
}

func isCollapsed(text string) bool {
	for i, r := range text {
		if r == ' ' && text[i-1] == ' ' || (r < ' ' || r >= utf8.RuneSelf) && unicode.IsSpace(r) {
			return false
		}
	}
	return true
}

func appendCollapsed(text []byte, more string) []byte {
	for _, r := range more {
		switch {
		case ' ' < r && r < utf8.RuneSelf:
			text = append(text, byte(r))
		case unicode.IsSpace(r):
			text = appendSpace(text)
		default:
			text = utf8.AppendRune(text, r)
		}
	}
	return text
}

func appendSpace(text []byte) []byte {
	if len(text) == 0 || text[len(text)-1] == ' ' {
		return text
	}
	return append(text, ' ')
}

func trimmed(text []byte) string { return strings.TrimSuffix(string(text), " ") }
