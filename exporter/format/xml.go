package format

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// maxKnownNames bounds the memory of items whose keys are all different.
const maxKnownNames = 4096

type xmlWriter struct {
	indent  string
	text    *textWriter
	isName  map[string]bool
	warning string
}

func newXML(w io.Writer, f *Format) Document {
	start := fmt.Sprintf("<?xml version=\"1.0\" encoding=%q?>\n<%s>\n", f.charset.name, f.root)
	end := "</" + f.root + ">\n"
	s := newStream(w, f, frame{start: start, end: end, empty: start + end}, appendReference)
	x := &xmlWriter{indent: f.indent, text: s.text, isName: map[string]bool{}}
	s.record = func(dst []byte, row string) ([]byte, string) {
		x.warning = ""
		dst = x.element(append(dst, x.indent...), f.item, gjson.Parse(row), 1)
		return append(dst, '\n'), x.warning
	}
	return s
}

// element writes a key that is no XML name as <field name="key">.
func (x *xmlWriter) element(dst []byte, name string, value gjson.Result, depth int) []byte {
	if x.canName(name) {
		dst = append(append(dst, '<'), name...)
	} else {
		dst = append(x.escaped(append(dst, `<field name="`...), name, true), '"')
		name = "field"
	}
	switch value.Type {
	case gjson.Null:
		return append(dst, "/>"...)
	case gjson.JSON:
		dst = x.children(append(dst, '>'), value, depth)
	default:
		dst = x.escaped(append(dst, '>'), cellText(value), false)
	}
	return append(append(append(dst, "</"...), name...), '>')
}

func (x *xmlWriter) children(dst []byte, parent gjson.Result, depth int) []byte {
	list, before := parent.IsArray(), len(dst)
	parent.ForEach(func(key, value gjson.Result) bool {
		if list {
			key.Str = "value"
		}
		dst = x.element(x.newLine(dst, depth+1), key.Str, value, depth+1)
		return true
	})
	if len(dst) == before {
		return dst
	}
	return x.newLine(dst, depth)
}

func (x *xmlWriter) newLine(dst []byte, depth int) []byte {
	if x.indent == "" {
		return dst
	}
	return append(append(dst, '\n'), strings.Repeat(x.indent, depth)...)
}

func (x *xmlWriter) canName(name string) bool {
	ok, known := x.isName[name]
	if !known {
		if len(x.isName) >= maxKnownNames {
			clear(x.isName)
		}
		ok = checkElement(name, x.text) == nil
		x.isName[strings.Clone(name)] = ok
	}
	return ok
}

func (x *xmlWriter) escaped(dst []byte, text string, attribute bool) []byte {
	dst, forbidden := appendXMLText(dst, text, attribute)
	if forbidden {
		x.warning = "XML cannot hold control characters, so they are written as _x0001_ and so on"
	}
	return dst
}

// appendXMLText escapes text. A character that XML forbids, even as a reference,
// takes the form that Office documents use for it.
func appendXMLText(dst []byte, text string, attribute bool) (_ []byte, forbidden bool) {
	for _, r := range text {
		switch {
		case r > '>' && r < utf8.RuneSelf:
			dst = append(dst, byte(r))
		case r == '&':
			dst = append(dst, "&amp;"...)
		case r == '<':
			dst = append(dst, "&lt;"...)
		case r == '>':
			dst = append(dst, "&gt;"...)
		case r == '\r', attribute && (r == '"' || r == '\n' || r == '\t'):
			dst = appendReference(dst, r)
		case r < ' ' && r != '\n' && r != '\t', r == 0xFFFE, r == 0xFFFF:
			dst, forbidden = fmt.Appendf(dst, "_x%04X_", r), true
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst, forbidden
}

// checkElement asks a parser whether name is an element's name. A colon would need a namespace.
func checkElement(name string, text *textWriter) error {
	token, _ := xml.NewDecoder(strings.NewReader("<" + name + "/>")).RawToken()
	element, ok := token.(xml.StartElement)
	if !ok || element.Name.Local != name || strings.Contains(name, ":") || strings.ContainsFunc(name, text.lacks) {
		return fmt.Errorf("%q cannot name an XML element; start with a letter, and use letters, digits, - and _", name)
	}
	return nil
}
