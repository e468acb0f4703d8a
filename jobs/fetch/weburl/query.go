package weburl

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
)

// encodeQuery escapes the query of a reference in the page's encoding. The parser can do so
// only for single-byte encodings, and would then change the path too.
func encodeQuery(ref string, enc encoding.Encoding) string {
	beforeFragment, _, _ := strings.Cut(ref, "#")
	path, query, _ := strings.Cut(beforeFragment, "?")
	if enc == nil || !strings.ContainsFunc(query, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return ref
	}
	encoder := enc.NewEncoder()
	if probe, _ := encoder.String("a"); probe != "a" {
		return ref // UTF-16 pages send UTF-8.
	}
	var out strings.Builder
	for _, r := range query {
		if r < utf8.RuneSelf {
			out.WriteRune(r)
		} else {
			writeEncoded(&out, r, encoder)
		}
	}
	return path + "?" + out.String() + ref[len(beforeFragment):]
}

func writeEncoded(out *strings.Builder, r rune, encoder *encoding.Encoder) {
	encoded, err := encoder.String(string(r))
	// The encoders of package charset write a character reference themselves.
	if err != nil || strings.HasPrefix(encoded, "&#") {
		fmt.Fprintf(out, "%%26%%23%d%%3B", r)
		return
	}
	for _, c := range []byte(encoded) {
		if c <= ' ' || c > '~' || c == '#' {
			fmt.Fprintf(out, "%%%02X", c)
		} else {
			out.WriteByte(c)
		}
	}
}
