package xpath

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"trawl.example/trawl/jobs/extract/dom"
	"trawl.example/trawl/jobs/script"
)

func namespaceOf(n dom.Node) string {
	declaration := "xmlns"
	if prefix, _, prefixed := strings.Cut(nameOf(n), ":"); prefixed {
		declaration += ":" + prefix
	} else if n.Attribute > 0 || nameOf(n) == "" {
		return ""
	}
	var uri string
	for at := n.Node; at != nil; at = at.Parent {
		uri = cmp.Or(uri, dom.Node{Node: at}.Get(declaration))
	}
	return uri
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(spaces, r) })
}

func normalizeSpace(t []string) string { return strings.Join(words(t[0]), " ") }

func substringAfter(t []string) string {
	_, after, _ := strings.Cut(t[0], t[1])
	return after
}

func translate(t []string) string {
	from, to := []rune(t[1]), []rune(t[2])
	return strings.Map(func(r rune) rune {
		switch i := slices.Index(from, r); {
		case i < 0:
			return r
		case i < len(to):
			return to[i]
		}
		return -1
	}, t[0])
}

func substring(_ *parser, args []expr) expr {
	text, start, length := args[0].asText(), args[1].asNumber(), append(args, number(math.Inf(1)))[2].asNumber()
	return expr{text: func(c context) string {
		from, position := round(start(c)), 0.0
		to := from + round(length(c))
		return strings.Map(func(r rune) rune {
			if position++; position >= from && position < to {
				return r
			}
			return -1
		}, text(c))
	}}
}

func stringLength(_ *parser, args []expr) expr {
	text := args[0].asText()
	return expr{number: func(c context) float64 { return float64(utf8.RuneCountInString(text(c))) }}
}

func matches(p *parser, args []expr) expr {
	source, written := args[1].literal.(string)
	if !written {
		p.fail("a pattern must be written out in quotes")
	}
	if len(args) > 2 && strings.Contains(args[2].literalText(), "i") {
		source = "(?i)" + source
	}
	pattern, err := script.Regexp(source)
	if err != nil {
		p.fail("%w", err)
	}
	text := args[0].asText()
	return expr{truth: func(c context) bool { return pattern.MatchString(text(c)) }}
}

func (e expr) literalText() string {
	text, _ := e.literal.(string)
	return text
}

func hasClass(_ *parser, args []expr) expr {
	wanted := texts(args)
	return expr{truth: func(c context) bool {
		classes := words(c.node.Get("class"))
		return !slices.ContainsFunc(wanted(c), func(class string) bool { return !slices.Contains(classes, class) })
	}}
}
