package meeting

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

var (
	// notice finds a word that may call a meeting off.
	notice = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:cancel|postpone)[\pL\pN_]*|rescheduled`)
	})
	// A cancellation "policy", or one "of the lease", is a subject of the meeting.
	subject = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^[\s\pZ]+(?:polic(?:y|ies)|fees?|charges?|clauses?|terms|rules?|rates?|procedures?|of)\b`)
	})
	ofMeeting = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^[\s\pZ]+of\b[^.;]{0,60}\b(?:meeting|hearing|session|board|committee|commission|council)`)
	})
)

// findNotice finds the first word that calls the meeting off. The bare verbs do so only
// when they stand apart, as in "CANCEL - Parks Board" but not "Vote to cancel lease".
func findNotice(text string) (from, to int, found bool) {
	lower := strings.ToLower(text)
	if !strings.Contains(lower, "cancel") && !strings.Contains(lower, "postpone") && !strings.Contains(lower, "rescheduled") {
		return 0, 0, false
	}
	for _, at := range notice().FindAllStringIndex(text, -1) {
		before, word, after := text[:at[0]], strings.ToLower(text[at[0]:at[1]]), text[at[1]:]
		switch {
		case strings.HasSuffix(word, "ed"):
			found = true
		case strings.Contains(word, "ation") || strings.Contains(word, "ment"):
			found = !subject().MatchString(after) || ofMeeting().MatchString(after)
		default:
			left, right := strings.TrimSpace(before), strings.TrimSpace(after)
			found = left == strings.TrimRightFunc(left, unicode.IsLetter) && right == strings.TrimLeftFunc(right, unicode.IsLetter)
		}
		if found {
			return at[0], at[1], true
		}
	}
	return 0, 0, false
}

// mostNotices keeps the time spent on a title linear in its length.
const mostNotices = 8

// cleanTitle removes the words that call a meeting off, so that its id stays the same when they appear.
func cleanTitle(title string) string {
	for range mostNotices {
		from, to, found := findNotice(title)
		if !found {
			break
		}
		title = join(title[:from], title[to:])
	}
	title = strings.TrimSpace(title)
	if len(title) > 1 && isEdge(title[0]) && strings.TrimLeftFunc(title[1:], unicode.IsSpace) != title[1:] {
		title = title[1:]
	}
	if title != "" && isEdge(title[len(title)-1]) {
		title = title[:len(title)-1]
	}
	return strings.TrimSpace(title)
}

func isEdge(c byte) bool { return c == '|' || c == '-' || c == ':' }

func isSeparator(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(":-–—", r) }

// join closes the gap that a removed word leaves, with no empty brackets and no words glued together.
func join(before, after string) string {
	for _, pair := range []string{"**", "**", "**", "()", "[]"} {
		left, opened := strings.CutSuffix(strings.TrimRightFunc(before, unicode.IsSpace), pair[:1])
		right, closed := strings.CutPrefix(strings.TrimLeftFunc(after, unicode.IsSpace), pair[1:])
		if opened && closed {
			before, after = left, right
		}
	}
	left, right := strings.TrimRightFunc(before, isSeparator), strings.TrimLeftFunc(after, isSeparator)
	if left == "" || right == "" || strings.ContainsAny(left[len(left)-1:], "([*") || strings.ContainsAny(right[:1], ")]*,.;!") {
		return left + right
	}
	for _, gap := range []string{before[len(left):], after[:len(after)-len(right)]} {
		if strings.TrimSpace(gap) != "" {
			return left + gap + right
		}
	}
	return left + " " + right
}

// slug turns each run of other characters into one underscore, and keeps letters of every script.
func slug(title string) string {
	return slugOf(title, func(r rune) bool { return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) })
}

// asciiSlug is the slug in the ids that City Scrapers makes.
func asciiSlug(title string) string {
	return slugOf(title, func(r rune) bool { return r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) })
}

func slugOf(title string, keep func(rune) bool) string {
	var out strings.Builder
	inGap := false
	for _, r := range title {
		kept := r == '^' || keep(r)
		if kept {
			out.WriteRune(unicode.ToLower(r))
		} else if !inGap {
			out.WriteByte('_')
		}
		inGap = !kept
	}
	return out.String()
}
