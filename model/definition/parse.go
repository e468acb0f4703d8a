// Package definition reads and writes spider definitions as YAML or JSON.
// It checks a document's shape; the parts that run a key check its meaning.
package definition

import (
	"bytes"
	"reflect"
	"regexp"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/language"
	"golang.org/x/text/transform"

	"trawl.example/trawl/model"
)

// MaxSize is the most bytes that a definition may have.
const MaxSize = 8 << 20

const (
	maxNesting = 64
	// maxValues counts every use of an alias as a copy.
	maxValues   = 1_000_000
	maxProblems = 100
)

// Parse reads as much of a definition as it can, and reports every fault with its line.
// The definition is never nil.
func Parse(source []byte) (*model.Definition, model.Problems) {
	def := new(model.Definition)
	root, problems := readDocument(source)
	if root == nil {
		return def, problems
	}
	d := decoder{problems: problems}
	d.decode(root, reflect.ValueOf(def).Elem(), place{line: root.line})
	if root.kind == objectNode {
		checkHeading(def, &d.problems)
	}
	return def, root.locate(d.problems)
}

// Text turns a file as it was saved, in UTF-8 or UTF-16 and with any line ends, into the text that is stored.
func Text(source []byte) (string, error) {
	if len(source) > MaxSize {
		return "", model.Problems{{Line: 1, Message: "the file is larger than " + model.Size(MaxSize).String()}}
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), source)
	if err != nil {
		return "", model.Problems{{Line: 1, Message: err.Error()}}
	}
	decoded = bytes.ReplaceAll(bytes.ReplaceAll(decoded, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	number := 0
	for line := range bytes.Lines(decoded) {
		if number++; !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return "", model.Problems{{Line: number, Message: "this is not UTF-8 text; save the file as UTF-8"}}
		}
	}
	return string(decoded), nil
}

const maxNameLength = 100

var spiderName = regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_.-]*$`)

func checkHeading(def *model.Definition, problems *model.Problems) {
	if def.Name == "" {
		problems.Add("name", "the spider has no name; add a line such as name: shop")
	} else if !spiderName.MatchString(def.Name) || utf8.RuneCountInString(def.Name) > maxNameLength {
		problems.Add("name", "%.110q cannot be a name, which goes into paths; use up to 100 letters, digits, dots, hyphens and underscores", def.Name)
	}
	_, err := model.LoadZone(def.Timezone)
	problems.Check("timezone", err)
	if def.Locale != "" {
		if _, err := language.Parse(def.Locale); err != nil {
			problems.Add("locale", "%q is not a locale; write one like de, en-US or pt-BR", def.Locale)
		}
	}
}
