package extract

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/tidwall/gjson"
)

// members remembers where the values of the last object stand, so that a row is found and
// all its fields are read in one pass. Asking gjson takes three, a byte at a time.
// The JSON must be valid.
type members struct {
	object       string
	keys, values []string
}

func (m *members) get(object gjson.Result, key string) gjson.Result {
	if m.object != object.Raw {
		m.split(object.Raw)
		m.object = object.Raw
	}
	if i := slices.Index(m.keys, key); i >= 0 {
		return parseValue(m.values[i])
	}
	return gjson.Result{}
}

// split reads the object at the start of text, and gives its length.
func (m *members) split(text string) int {
	m.keys, m.values = m.keys[:0], m.values[:0]
	at := nextToken(text, 1)
	for text[at] != '}' {
		keyEnd := stringEnd(text, at)
		start := nextToken(text, keyEnd)
		end := valueEnd(text, start)
		m.keys, m.values = append(m.keys, unquote(text[at:keyEnd])), append(m.values, text[start:end])
		at = nextToken(text, end)
	}
	m.object = text[:at+1]
	return at + 1
}

// elements yields those of an array until yield returns false, and reports whether it never did.
func (m *members) elements(array gjson.Result, yield func(gjson.Result) bool) bool {
	text := array.Raw
	for at, end := nextToken(text, 1), 0; text[at] != ']'; at = nextToken(text, end) {
		if text[at] == '{' {
			end = at + m.split(text[at:])
		} else {
			end = valueEnd(text, at)
		}
		if !yield(parseValue(text[at:end])) {
			return false
		}
	}
	return true
}

func parseValue(raw string) gjson.Result {
	if raw[0] == '"' {
		return gjson.Result{Type: gjson.String, Raw: raw, Str: unquote(raw)}
	}
	return gjson.Parse(raw)
}

// nextToken skips white space, and the comma or colon between two values.
func nextToken(text string, at int) int {
	for text[at] <= ' ' || text[at] == ',' || text[at] == ':' {
		at++
	}
	return at
}

func stringEnd(text string, at int) int {
	for {
		at += 1 + strings.IndexByte(text[at+1:], '"')
		before := at - 1
		for text[before] == '\\' {
			before--
		}
		// An even number of backslashes escape only each other.
		if (at-before)%2 == 1 {
			return at + 1
		}
	}
}

func valueEnd(text string, at int) int {
	if c := text[at]; c != '"' && c != '{' && c != '[' {
		for text[at] > ' ' && text[at] != ',' && text[at] != ']' && text[at] != '}' {
			at++
		}
		return at
	}
	for depth := 0; ; {
		switch text[at] {
		case '"':
			at = stringEnd(text, at) - 1
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		if at++; depth == 0 {
			return at
		}
	}
}

func unquote(raw string) string {
	rest := raw[1 : len(raw)-1]
	at := strings.IndexByte(rest, '\\')
	if at < 0 {
		return rest
	}
	var text strings.Builder
	for text.Grow(len(rest)); at >= 0; at = strings.IndexByte(rest, '\\') {
		text.WriteString(rest[:at])
		if rest[at+1] != 'u' {
			text.WriteByte("\"\\/\b\f\n\r\t"[strings.IndexByte(`"\/bfnrt`, rest[at+1])])
			rest = rest[at+2:]
			continue
		}
		code, _ := strconv.ParseUint(rest[at+2:at+6], 16, 16)
		if utf16.IsSurrogate(rune(code)) {
			return gjson.Parse(raw).Str
		}
		text.WriteRune(rune(code))
		rest = rest[at+6:]
	}
	text.WriteString(rest)
	return text.String()
}
