package script

import (
	"cmp"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
)

// unicodeClasses gives what stands for each escape inside brackets.
var unicodeClasses = sync.OnceValue(func() map[string]string {
	// Each ends in a class, so that a hyphen after it starts no range.
	const word, space = `_\pL\pN`, `\s\v\x{85}\pZ`
	return map[string]string{`\w`: word, `\s`: space, `\W`: complement(word) + `\pZ`, `\S`: complement(space) + `\pL`}
})

// complement writes out the ranges that a class lacks, since brackets cannot nest.
func complement(class string) string {
	parsed, _ := syntax.Parse("[^"+class+"]", syntax.Perl|syntax.FoldCase) // The classes are constants.
	var ranges strings.Builder
	for pair := range slices.Chunk(parsed.Rune, 2) {
		fmt.Fprintf(&ranges, `\x{%x}-\x{%x}`, pair[0], pair[1])
	}
	return ranges.String()
}

var (
	classOrEscape = regexp.MustCompile(`(?s)\\Q.*?(?:\\E|$)|\\.|\[\^?\]?(?:\\.|\[:\^?\w+:\]|[^\]])*\]`)
	anyEscape     = regexp.MustCompile(`(?s)\\.`)
)

// withUnicodeClasses makes \w match é and \s a no-break space, as they do in Python.
func withUnicodeClasses(source string) string {
	classes := unicodeClasses()
	return classOrEscape.ReplaceAllStringFunc(source, func(part string) string {
		switch {
		case classes[part] != "" && part != strings.ToLower(part):
			return "[^" + classes[strings.ToLower(part)] + "]"
		case classes[part] != "":
			return "[" + classes[part] + "]"
		case part[0] == '[':
			return anyEscape.ReplaceAllStringFunc(part, func(inner string) string { return cmp.Or(classes[inner], inner) })
		}
		return part
	})
}
