package definition

import (
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"
)

// plainJSON turns the comments and trailing commas that editors allow into spaces, so lines stay where they are.
func plainJSON(text string) []byte { return pretty.Spec([]byte(text)) }

// readJSON reads valid JSON by JSON's own rules, which allow tabs and escapes that YAML does not.
func readJSON(text string) (*node, error) {
	r := jsonReader{text: text, line: 1}
	root := gjson.Parse(text)
	root.Index = len(text) - len(strings.TrimLeft(text, " \t\n"))
	return r.read(root, 0)
}

// jsonReader is asked for lines in the order of the text.
type jsonReader struct {
	text         string
	offset, line int
}

func (r *jsonReader) lineAt(offset int) int {
	if offset > r.offset {
		r.line += strings.Count(r.text[r.offset:offset], "\n")
		r.offset = offset
	}
	return r.line
}

func (r *jsonReader) read(value gjson.Result, depth int) (n *node, err error) {
	n = &node{line: r.lineAt(value.Index)}
	switch {
	case depth > maxNesting:
		return nil, tooDeep(n.line)
	case value.Type == gjson.Null:
		return n, nil
	case value.Type == gjson.String:
		n.kind, n.text, n.quoted = scalarNode, value.Str, true
		return n, nil
	case value.IsArray():
		n.kind = listNode
	case value.IsObject():
		n.kind = objectNode
	default:
		n.kind, n.text = scalarNode, value.Raw
		return n, nil
	}
	value.ForEach(func(key, element gjson.Result) bool {
		e := entry{key: key.Str, line: r.lineAt(element.Index)}
		if e.value, err = r.read(element, depth+1); err == nil {
			err = n.add(e)
		}
		return err == nil
	})
	return n, err
}
