package definition

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
)

// checkMarks bounds the nodes that the library would make, which take far more memory than their text.
func checkMarks(text string) error {
	marks := 0
	for _, mark := range []string{"[", "]", "{", "}", ",", ": ", "- ", "? ", "\n", " &", " *", " !"} {
		marks += strings.Count(text, mark)
	}
	if marks > 2*maxValues {
		return tooLarge(1)
	}
	return nil
}

func syntaxFault(text string, err error) error {
	if plain := plainJSON(text); looksLikeJSON.Match(plain) {
		if broken, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(plain, new(json.RawMessage))); ok {
			return fault(1+bytes.Count(plain[:max(0, broken.Offset-1)], []byte("\n")), "this is not valid JSON: %v", broken)
		}
	}
	broken, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return fault(1, "this is not valid YAML: %v", err)
	}
	line := broken.Mark.Line
	// A bracket, a quote or a key that was left unfinished is noticed only further down.
	if unfinished.MatchString(broken.ContextMsg) {
		line = cmp.Or(broken.ContextMark.Line, line)
	}
	if strings.Contains(broken.Message, "max depth") {
		return tooDeep(line)
	}
	return fault(line, "this is not valid YAML: %s; %s", broken.Message, syntaxHint(strings.Split(text, "\n"), line))
}

var unfinished = regexp.MustCompile(`flow|quoted|simple key`)

var looksLikeJSON = regexp.MustCompile(`^\s*\{\s*"`)

const commentHint = "in YAML, a comment starts with #"

var syntaxHints = []struct{ pattern, hint string }{
	{`^ *\t`, "indent with spaces, not tabs"},
	{`^\s*//`, commentHint},
	{"^```", "remove the lines of backticks around the definition"},
	{`"[^"]*\\[^"\\nt]`, `a backslash needs single quotes, as in '\d+'`},
	{"(: |- |\\[)[%@`*&!>|]", "put a value that starts with a symbol in quotes"},
	{`[{\[].*[\w=][\[{]|: .*: |: ["'].*["'].`, "put a value that holds brackets, quotes or a colon in single quotes"},
	{`^\s*(- )?\w+:\S`, "put a space after the colon"},
}

// noBreakSpace finds one where YAML needs a plain space, as in text copied from a web page.
var noBreakSpace = regexp.MustCompile(`^[ -]*(\w+:)?\x{a0}`)

func syntaxHint(lines []string, number int) string {
	line := lineOf(lines, number)
	if above := lineOf(lines, number-1); strings.HasPrefix(strings.TrimSpace(above), "//") {
		line = above
	}
	if noBreakSpace.MatchString(line) || noBreakSpace.MatchString(lineOf(lines, number-1)) {
		return "this line or the one above has a no-break space; replace it with a plain one"
	}
	for _, habit := range syntaxHints {
		if regexp.MustCompile(habit.pattern).MatchString(line) {
			return habit.hint
		}
	}
	return "check the indentation, quotes and brackets here and on the line above"
}
