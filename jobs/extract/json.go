package extract

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"trawl.example/trawl/jobs/extract/dom"
)

var errJSONDepth = fmt.Errorf("it nests more than %d deep", dom.MaxDepth)

func validJSON(text string) bool { return !tooDeep(text) && gjson.Valid(text) }

// tooDeep guards everything that reads JSON by recursion.
func tooDeep(text string) bool {
	if strings.Count(text, "[")+strings.Count(text, "{") <= dom.MaxDepth {
		return false
	}
	depth := 0
	for i := 0; i < len(text) && depth <= dom.MaxDepth; i++ {
		switch text[i] {
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		}
	}
	return depth > dom.MaxDepth
}

// syntaxError says where text that is known to be bad stops being JSON.
func syntaxError(text []byte) error {
	err := json.Unmarshal(text, new(json.RawMessage))
	if fault, ok := errors.AsType[*json.SyntaxError](err); ok && !tooDeep(string(text)) {
		return fmt.Errorf("%w at byte %d", err, fault.Offset)
	}
	return errJSONDepth
}

var lineBreaks = strings.NewReplacer("\n", " ", "\r", " ", "\t", " ")

// embeddedJSON reads the JSON in a script or an attribute. It may follow "window.data =",
// stand in a comment, or have the raw line breaks that hand-made JSON-LD often has.
func embeddedJSON(text string) gjson.Result {
	if validJSON(text) {
		return gjson.Parse(text)
	}
	text = strings.Replace(lineBreaks.Replace(text), "<![CDATA[", "", 1)
	// Brackets before the equals sign, as in window["data"] = {}, belong to the name.
	if name, value, assigned := strings.Cut(text, "="); assigned && !strings.Contains(name, "{") && !strings.HasPrefix(strings.TrimSpace(name), "[") {
		text = value
	}
	var first json.RawMessage
	start := strings.IndexAny(text, "{[")
	if start < 0 || json.NewDecoder(strings.NewReader(text[start:])).Decode(&first) != nil || tooDeep(string(first)) {
		return gjson.Result{}
	}
	return gjson.ParseBytes(first)
}

// isPlainKey reports whether a gjson path is just the name of a key.
func isPlainKey(path string) bool { return !strings.ContainsAny(path, `.|#@*?\!{[(`) }

// checkJSONPath finds what gjson, which refuses no path, would pass over in silence.
func checkJSONPath(path string) error {
	if strings.HasPrefix(path, "$.") || strings.HasPrefix(path, "$[") || strings.Contains(path, "[*]") {
		return fmt.Errorf("%q is JSONPath; a gjson path is written results.0.name, or results.#.name for all", path)
	}
	if !strings.ContainsAny(path, `"\`) && strings.Contains(path, "#(") && strings.Count(path, "(") != strings.Count(path, ")") {
		return fmt.Errorf("the brackets of %q do not pair up", path)
	}
	return nil
}
