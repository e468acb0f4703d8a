package convert

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// token is a number, a word or a mark of a text that holds a date.
type token struct {
	meaning
	text string
	// spaced says that a space stands before it.
	spaced bool
}

// phrase is a text as tokens. Its shape has the kind of each, so that a regular expression
// on the shape finds a run of tokens: "Friday, 12 May 2023" is "W,nMY".
type phrase struct {
	tokens []token
	shape  []byte
}

// lazyPattern puts off compiling until a date is read, to keep the program's start quick.
func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var tokenPattern = lazyPattern(`(?i)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?|\d\d? ?h ?\d\d\b|\d+` +
	`|[ap]\. ?m\b\.?|o'clock|(?:Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific)/[\w/]+|\pL+|[^\s_]`)

// eastAsian rewrites 2026年3月4日 14時30分 with the marks that the other patterns know.
var eastAsian = strings.NewReplacer("年", "/", "月", "/", "日", " ", "時", "h", "时", "h", "点", "h", "分", " ",
	"년", "/", "월", "/", "일", " ", "下午", " pm ", "午後", " pm ", "오후", " pm ")

func newPhrase(text string) phrase {
	var p phrase
	text = eastAsian.Replace(text)
	for _, at := range tokenPattern().FindAllStringIndex(text, -1) {
		t := token{text: text[at[0]:at[1]], spaced: at[0] > 0 && text[at[0]-1] == ' '}
		if t.meaning = meaningOf(t.text); t.kind == kindWord && !t.spaced && p.endsInHour() {
			t.meaning = suffixMeaning(t.text)
		}
		if t.kind == '-' && t.spaced {
			p.dropNumbering()
		}
		if last := len(p.tokens) - 1; last >= 0 && strings.EqualFold(t.text, "of") && strings.EqualFold(p.tokens[last].text, "out") {
			// "9 out of 10" is a rating, though "out" alone is October in Portuguese.
			p.tokens[last].kind, p.shape[last] = kindWord, kindWord
		}
		if t.kind != kindFiller {
			p.tokens, p.shape = append(p.tokens, t), append(p.shape, t.kind)
		}
	}
	return p
}

// dropNumbering keeps the 5 of "Room 5 - 10 am" from starting a range.
func (p phrase) dropNumbering() {
	if last := len(p.shape) - 1; last > 0 && p.shape[last] == kindSmall && among(numberedThings, strings.ToLower(p.tokens[last-1].text)) {
		p.shape[last] = kindWord
	}
}

// endsInHour is false after "Phase 4".
func (p phrase) endsInHour() bool {
	last := len(p.shape) - 1
	return p.kind(last) == kindClock || p.kind(last) == kindSmall && p.kind(last-1) != kindWord
}

// suffixMeaning reads the letter in 10:30a or 7p.
func suffixMeaning(letter string) meaning {
	if strings.EqualFold(letter, "a") || strings.EqualFold(letter, "p") {
		return meaningOf(letter + "m")
	}
	return meaning{kind: kindWord}
}

func meaningOf(text string) meaning {
	switch first := []rune(text)[0]; {
	case isDigit(text, 0):
		return numberMeaning(text)
	case unicode.IsLetter(first):
		if known, ok := vocabulary()[fold(text)]; ok {
			return known
		}
		return meaning{kind: kindWord}
	case first == '&', first == '~':
		return meaning{kind: '-'}
	case strings.ContainsRune("-+/.,:()'@", first):
		return meaning{kind: text[0]}
	}
	return meaning{kind: ';'}
}

func numberMeaning(text string) meaning {
	switch {
	case strings.ContainsAny(text, ":hH"):
		return meaning{kind: kindClock}
	case len(text) <= 2:
		return meaning{kindSmall, atoi(text)}
	case len(text) == 4:
		return meaning{kindYear, atoi(text)}
	}
	return meaning{kind: kindDigits}
}

// fold keeps only a word's letters, in lower case and without accents.
func fold(word string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(word))
}

// kind is 0 outside the phrase.
func (p phrase) kind(at int) byte {
	if at < 0 || at >= len(p.shape) {
		return 0
	}
	return p.shape[at]
}

// found is where a pattern with named groups matched the shape.
type found struct {
	pattern *regexp.Regexp
	indexes []int
}

// at is the token where a group starts, or -1.
func (f found) at(group string) int {
	if i := f.pattern.SubexpIndex(group); i >= 0 {
		return f.indexes[2*i]
	}
	return -1
}

func (p phrase) findAll(pattern *regexp.Regexp) []found {
	var all []found
	for _, indexes := range pattern.FindAllSubmatchIndex(p.shape, -1) {
		all = append(all, found{pattern, indexes})
	}
	return all
}

// value is that of a group's token, or 0.
func (p phrase) value(f found, group string) int {
	if at := f.at(group); at >= 0 {
		return p.tokens[at].value
	}
	return 0
}
