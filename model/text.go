package model

import (
	"fmt"
	"path"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
	"github.com/dustin/go-humanize/english"
)

// Count writes a number with its noun: 1 item, 1,200 items, 3 batches.
func Count[N int | int64](n N, noun string) string { return english.Plural(int(n), noun, "") }

// OneLine makes one space of each run of white space and control characters, so that
// scraped text cannot start a line of its own.
func OneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

// Clip cuts text at so many bytes, and marks the cut. The result never shares memory with the text.
func Clip(text string, bytes int) string {
	if len(text) > bytes {
		return strings.ToValidUTF8(text[:bytes], "") + "…"
	}
	return strings.Clone(text)
}

var onlyStar = strings.NewReplacer(`\`, `\\`, "?", `\?`, "[", `\[`)

// MatchStars reports whether name fits a pattern in which * is any text without a slash.
// Nothing else is special, since brackets are common in the names of files and parameters.
func MatchStars(pattern, name string) bool {
	matched, _ := path.Match(onlyStar.Replace(pattern), name) // what could be malformed is escaped
	return matched
}

// Suggest names the choice that was probably meant, or else lists them all.
func Suggest(typed string, choices []string) string {
	best, least := "", max(2, len(typed)/3)+1
	for _, choice := range choices {
		if distance := levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(choice)); distance < least {
			best, least = choice, distance
		}
	}
	if best != "" {
		return fmt.Sprintf("did you mean %q?", best)
	}
	if len(choices) == 0 {
		return "there is none to choose from"
	}
	return "use one of " + strings.Join(choices, ", ")
}
