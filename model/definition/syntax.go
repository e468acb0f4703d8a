package definition

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/scanner"
	"github.com/goccy/go-yaml/token"
)

func parseYAML(text string) (file *ast.File, err error) {
	defer func() {
		// The library panics on some malformed documents.
		if recover() != nil {
			err = fault(1, "this is not valid YAML")
		}
	}()
	tokens, err := scan(text)
	if err != nil {
		return nil, err
	}
	// Duplicates are reported later, with the document's other faults.
	if file, err = parser.Parse(tokens, 0, parser.AllowDuplicateMapKey()); err != nil {
		return nil, syntaxFault(text, err)
	}
	return file, nil
}

// scan stops at the limits before the parser, whose cost grows with the square of nesting and of keys, sees the text.
func scan(text string) (tokens token.Tokens, err error) {
	if err := checkMarks(text); err != nil {
		return nil, err
	}
	var s scanner.Scanner
	s.Init(text)
	for {
		scanned, err := s.Scan()
		if errors.Is(err, io.EOF) {
			break
		}
		tokens.Add(scanned...)
	}
	return tokens, cmp.Or(checkNesting(tokens), checkKeys(tokens))
}

func checkNesting(tokens token.Tokens) error {
	brackets, prefixes := 0, 0
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets = max(0, brackets-1)
		case token.CollectEntryType:
			prefixes = 0
		case token.SequenceEntryType, token.MappingKeyType, token.AnchorType, token.TagType:
			prefixes++
		}
		if brackets > maxNesting || prefixes > 3*maxNesting {
			return tooDeep(t.Position.Line)
		}
		if t.Next != nil && t.Next.Position.Line != t.Position.Line {
			prefixes = 0
		}
	}
	return nil
}

// checkKeys counts the keys that stand one under another.
func checkKeys(tokens token.Tokens) error {
	type run struct{ column, keys int }
	var open []run
	for _, t := range tokens {
		isKey := t.NextType() == token.MappingValueType
		if !isKey && t.Type != token.SequenceEntryType {
			continue
		}
		for len(open) > 0 && open[len(open)-1].column > t.Position.Column {
			open = open[:len(open)-1]
		}
		if !isKey {
			continue
		}
		if len(open) == 0 || open[len(open)-1].column < t.Position.Column {
			open = append(open, run{column: t.Position.Column})
		}
		if open[len(open)-1].keys++; open[len(open)-1].keys > maxKeys {
			return fault(t.Position.Line, "over %d keys stand under one another; put a table this large in the script", maxKeys)
		}
		if len(t.Value) > maxKeyBytes {
			return fault(t.Position.Line, "a key is longer than %d bytes; if this is text, put it in quotes", maxKeyBytes)
		}
	}
	return nil
}

// checkMarks bounds the tokens that the scanner would make, which take far more memory than their text.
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
	if looksLikeJSON.MatchString(text) {
		if broken, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage))); ok {
			return fault(1+strings.Count(text[:max(0, broken.Offset-1)], "\n"), "this is not valid JSON: %v", broken)
		}
	}
	broken, ok := errors.AsType[yaml.Error](err)
	if !ok || broken.GetToken() == nil {
		return fault(1, "this is not valid YAML: %v", err)
	}
	lines := strings.Split(text, "\n")
	line := max(1, min(broken.GetToken().Position.Line, len(lines)))
	return fault(line, "this is not valid YAML: %s; %s", broken.GetMessage(), syntaxHint(lines[line-1]))
}

var looksLikeJSON = regexp.MustCompile(`^\s*\{\s*"`)

var syntaxHints = []struct{ pattern, hint string }{
	{`^ *\t`, "indent with spaces, not tabs"},
	{`^ *[\x{a0}\x{2003}]`, "the line is indented with a no-break space; use plain spaces"},
	{`"[^"]*\\[^"\\nt]`, `a backslash needs single quotes, as in '\d+'`},
	{"(: |- |\\[)[%@`*&!>|]", "put a value that starts with a symbol in quotes"},
	{`[{\[].*[\w=][\[{]|: .*: |: ["'].*["'].`, "put a value that holds brackets, quotes or a colon in single quotes"},
	{`^\s*(- )?\w+:\S`, "put a space after the colon"},
}

func syntaxHint(line string) string {
	for _, habit := range syntaxHints {
		if regexp.MustCompile(habit.pattern).MatchString(line) {
			return habit.hint
		}
	}
	return "check the indentation, quotes and brackets here and on the line above"
}
