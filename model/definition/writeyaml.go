package definition

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// lineWidth is the most that a list or an object may take to be written on one line.
const lineWidth = 90

// writeBlock writes one entry a line. The first line's indentation is written already.
func writeBlock(out *strings.Builder, n *node, indent int) {
	for i, e := range n.entries {
		if i > 0 {
			out.WriteString(strings.Repeat(" ", indent))
		}
		if n.kind == listNode {
			out.WriteString("-")
		} else {
			out.WriteString(quote(e.key, true) + ":")
		}
		writeValue(out, e, indent+2, n.kind == listNode)
	}
}

func writeValue(out *strings.Builder, e entry, indent int, inList bool) {
	n := e.value
	switch {
	case n.kind == scalarNode && !inList && fitsLiteral(n.text):
		writeLiteral(out, n.text, indent)
	case len(n.entries) == 0:
		out.WriteString(" " + inline(n, false) + "\n")
	case indent > 2 && fitsLine(n) && indent+len(e.key)+len(inline(n, true)) <= lineWidth:
		out.WriteString(" " + inline(n, true) + "\n")
	case inList:
		out.WriteString(" ")
		writeBlock(out, n, indent)
	default:
		out.WriteString("\n" + strings.Repeat(" ", indent))
		writeBlock(out, n, indent)
	}
}

// fitsLine keeps lists of objects, such as fields, at one a line.
func fitsLine(n *node) bool {
	return len(n.entries) < lineWidth && !slices.ContainsFunc(n.entries, func(e entry) bool {
		return n.kind == listNode && len(e.value.entries) > 0 || fitsLiteral(e.value.text) || !fitsLine(e.value)
	})
}

func inline(n *node, inBrackets bool) string {
	parts := make([]string, len(n.entries))
	for i, e := range n.entries {
		if parts[i] = inline(e.value, true); n.kind == objectNode {
			parts[i] = quote(e.key, true) + ": " + parts[i]
		}
	}
	switch {
	case n.kind == nullNode:
		return "null"
	case n.kind == listNode:
		return "[" + strings.Join(parts, ", ") + "]"
	case n.kind == objectNode:
		return "{" + strings.Join(parts, ", ") + "}"
	case n.quoted:
		return quote(n.text, inBrackets)
	}
	return n.text
}

// fitsLiteral is true of several lines that need no escapes and have no unusual edges.
func fitsLiteral(text string) bool {
	body := strings.TrimSuffix(text, "\n")
	return strings.Contains(body, "\n") && strings.TrimSpace(body) == body &&
		!strings.ContainsFunc(body, func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsPrint(r) })
}

func writeLiteral(out *strings.Builder, text string, indent int) {
	if body, ok := strings.CutSuffix(text, "\n"); ok {
		out.WriteString(" |\n")
		text = body
	} else {
		out.WriteString(" |-\n")
	}
	for line := range strings.SplitSeq(text, "\n") {
		if line != "" {
			out.WriteString(strings.Repeat(" ", indent))
		}
		out.WriteString(line + "\n")
	}
}

var (
	plainInBrackets = regexp.MustCompile(`^[\pL_]([\pL\pN_./() -]*[\pL\pN_/)])?$`)
	plainOnItsOwn   = regexp.MustCompile(`^[\pL_]([\pL\pN_./() ,=&%?+~<>*\[\]-]|:+[\pL\pN/])*$`)
	otherMeanings   = []string{"true", "false", "null"}
)

func quote(text string, inBrackets bool) string {
	plain := plainInBrackets.MatchString(text) || !inBrackets && plainOnItsOwn.MatchString(text) && !strings.HasSuffix(text, " ")
	switch {
	case plain && !slices.Contains(otherMeanings, strings.ToLower(text)):
		return text
	case strings.ContainsAny(text, `\"`) && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	// Go's escapes are all YAML's too.
	return strconv.Quote(text)
}
