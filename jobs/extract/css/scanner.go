package css

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

const spaces = " \t\r\n\f"

// scanner takes the pieces of a selector off the front of its text.
type scanner struct{ rest string }

func (s *scanner) take(prefix string) (found bool) {
	s.rest, found = strings.CutPrefix(s.rest, prefix)
	return found
}

func (s *scanner) skipSpace() { s.rest = strings.TrimLeft(s.rest, spaces) }

// combinator gives a space where the text has no other.
func (s *scanner) combinator() byte {
	s.skipSpace()
	if s.rest == "" || !strings.ContainsRune(">+~", rune(s.rest[0])) {
		return ' '
	}
	combinator := s.rest[0]
	s.rest = strings.TrimLeft(s.rest[1:], spaces)
	return combinator
}

// name reads an identifier and undoes its escapes.
func (s *scanner) name() string {
	return s.unescapeWhile(func(c byte) bool {
		return c == '-' || c == '_' || c >= utf8.RuneSelf || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
	})
}

func (s *scanner) unescapeWhile(belongs func(byte) bool) string {
	var text strings.Builder
	for s.rest != "" {
		switch {
		case len(s.rest) > 1 && s.take(`\`):
			text.WriteRune(s.escaped())
		case belongs(s.rest[0]):
			text.WriteByte(s.rest[0])
			s.rest = s.rest[1:]
		default:
			return text.String()
		}
	}
	return text.String()
}

func (s *scanner) escaped() rune {
	digits := min(6, len(s.rest)-len(strings.TrimLeft(s.rest, "0123456789abcdefABCDEF")))
	if code, err := strconv.ParseInt(s.rest[:digits], 16, 32); err == nil {
		s.rest = strings.TrimPrefix(s.rest[digits:], " ")
		return rune(code)
	}
	r, size := utf8.DecodeRuneInString(s.rest)
	s.rest = s.rest[size:]
	return r
}

// enclosed reads what stands between a pair of brackets, if the text starts with one.
func (s *scanner) enclosed(open, shut byte) (string, error) {
	if s.rest == "" || s.rest[0] != open {
		return "", nil
	}
	var depth int
	var quote byte
	for i := 0; i < len(s.rest); i++ {
		switch c := s.rest[i]; {
		case c == '\\':
			i++
		case c == quote:
			quote = 0
		case quote != 0:
		case c == '"' || c == '\'':
			quote = c
		case c == open:
			depth++
		case c == shut:
			if depth--; depth == 0 {
				inside := s.rest[1:i]
				s.rest = s.rest[i+1:]
				return strings.Trim(inside, spaces), nil
			}
		}
	}
	return "", fmt.Errorf("%.20q lacks its closing %c or quote", s.rest, shut)
}

// unquote reads an argument, which may be a string or bare words.
func unquote(argument string) string {
	if n := len(argument); n > 1 && argument[0] == argument[n-1] && strings.ContainsRune(`"'`, rune(argument[0])) {
		argument = argument[1 : n-1]
	}
	return (&scanner{argument}).unescapeWhile(func(byte) bool { return true })
}
