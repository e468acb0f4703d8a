package format

import (
	"fmt"
	"io"
	"unicode/utf16"

	"github.com/tidwall/pretty"
)

func newJSONLines(w io.Writer, f *Format) Document {
	s := newStream(w, f, frame{}, appendJSONEscape)
	s.record = func(dst []byte, row string) ([]byte, string) { return append(append(dst, row...), '\n'), "" }
	return s
}

func newJSON(w io.Writer, f *Format) Document {
	s := newStream(w, f, frame{start: "[\n", between: ",\n", end: "\n]\n", empty: "[]\n"}, appendJSONEscape)
	layout := &pretty.Options{Prefix: f.indent, Indent: f.indent}
	s.record = func(dst []byte, row string) ([]byte, string) {
		if f.indent == "" {
			return append(dst, row...), ""
		}
		lines := pretty.PrettyOptions([]byte(row), layout)
		return append(dst, lines[:len(lines)-len("\n")]...), ""
	}
	return s
}

func appendJSONEscape(dst []byte, r rune) []byte {
	for _, unit := range utf16.AppendRune(nil, r) {
		dst = fmt.Appendf(dst, `\u%04x`, unit)
	}
	return dst
}
