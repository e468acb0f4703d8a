package definition

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"

	"trawl.example/trawl/model"
)

type yamlReader struct {
	lines   []string
	anchors map[string]*node
}

func readYAML(text string) (*node, error) {
	// Without a last line end, the library does not fold the last line of a > block.
	text = strings.TrimSuffix(text, "\n") + "\n"
	file, err := parseYAML(text)
	if err != nil {
		return nil, err
	}
	var root *node
	r := yamlReader{lines: strings.Split(text, "\n"), anchors: map[string]*node{}}
	for _, document := range file.Docs {
		if document.Body == nil || document.Body.Type() == ast.DirectiveType {
			continue
		}
		if root != nil {
			return nil, fault(lineOf(document.Body), "a second document starts here; keep one spider in each file")
		}
		if root, err = r.read(document.Body, 0); err != nil {
			return nil, err
		}
	}
	return root, nil
}

func lineOf(n ast.Node) int { return n.GetToken().Position.Line }

func (r *yamlReader) read(source ast.Node, depth int) (*node, error) {
	if source == nil {
		return &node{}, nil
	}
	line := lineOf(source)
	if depth > 3*maxNesting { // An anchor and a tag each add a level of their own.
		return nil, tooDeep(line)
	}
	switch source := source.(type) {
	case *ast.MappingNode:
		return r.readObject(source.Values, line, depth)
	case *ast.MappingValueNode:
		return r.readObject([]*ast.MappingValueNode{source}, line, depth)
	case *ast.MappingKeyNode:
		return r.read(source.Value, depth+1)
	case *ast.SequenceNode:
		return r.readList(source, depth)
	case *ast.AnchorNode:
		value, err := r.read(source.Value, depth+1)
		r.anchors[source.Name.GetToken().Value] = value
		return value, err
	case *ast.AliasNode:
		return r.readAlias(source.Value.GetToken().Value, line)
	case *ast.TagNode:
		return r.readTagged(source, depth)
	case *ast.LiteralNode:
		return &node{kind: scalarNode, line: line, text: source.Value.Value, quoted: true, block: source.Start.Type == token.LiteralType}, nil
	case *ast.NullNode:
		return &node{line: line}, nil
	}
	return readScalar(source.GetToken()), nil
}

func readScalar(t *token.Token) *node {
	quoted := t.Type == token.SingleQuoteType || t.Type == token.DoubleQuoteType
	n := &node{kind: scalarNode, line: t.Position.Line, text: t.Value, quoted: quoted}
	// The library drops tabs from the middle of unquoted text.
	if typed := strings.Trim(t.Origin, " \t\n"); !quoted && strings.ReplaceAll(typed, "\t", "") == t.Value {
		n.text = typed
	}
	return n
}

func (r *yamlReader) readAlias(name string, line int) (*node, error) {
	if value, ok := r.anchors[name]; ok {
		return value, nil
	}
	if len(r.anchors) == 0 {
		return nil, fault(line, "*%s names no anchor; if it is text, put it in quotes", name)
	}
	return nil, fault(line, "*%s names no anchor above it; %s", name, model.Suggest(name, slices.Sorted(maps.Keys(r.anchors))))
}

func (r *yamlReader) readTagged(source *ast.TagNode, depth int) (*node, error) {
	tag := source.Start.Value
	if !slices.Contains([]string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!seq", "!!map"}, tag) {
		return nil, fault(lineOf(source), "the tag %s is not supported; if it is text, put it in quotes", tag)
	}
	value, err := r.read(source.Value, depth+1)
	if err == nil && tag == "!!str" && value.kind == scalarNode {
		text := *value
		text.quoted = true
		return &text, nil
	}
	return value, err
}

func (r *yamlReader) readList(source *ast.SequenceNode, depth int) (*node, error) {
	list := &node{kind: listNode, line: lineOf(source)}
	for _, element := range source.Values {
		value, err := r.read(element, depth+1)
		if err != nil {
			return nil, err
		}
		if err := list.add(entry{line: lineOf(element), value: value}); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (r *yamlReader) readObject(members []*ast.MappingValueNode, line, depth int) (*node, error) {
	var entries []entry
	taken := map[string]bool{}
	for _, member := range members {
		e, err := r.readMember(member, depth)
		if err != nil {
			return nil, err
		}
		entries, taken[e.key] = append(entries, e), true
	}
	object := &node{kind: objectNode, line: line}
	for i, e := range entries {
		var err error
		if members[i].Key.IsMergeKey() {
			err = object.merge(e, taken)
		} else {
			err = object.add(e)
		}
		if err != nil {
			return nil, err
		}
	}
	return object, nil
}

func (r *yamlReader) readMember(member *ast.MappingValueNode, depth int) (entry, error) {
	key, keyErr := r.read(member.Key, depth+1)
	value, valueErr := r.read(member.Value, depth+1)
	if err := errors.Join(keyErr, valueErr); err != nil {
		return entry{}, err
	}
	line := lineOf(member.Key)
	switch key.kind {
	case listNode, objectNode:
		return entry{}, fault(line, "a key must be text; put it in quotes")
	case nullNode:
		key = readScalar(member.Key.GetToken())
	}
	if !value.quoted && value.entries == nil && member.Value.Type() != ast.AliasType {
		value.cutOff = cutOff(r.lines[min(line, len(r.lines))-1], key.text, value.text)
	}
	return entry{key: key.text, line: line, value: value}, nil
}

var hashWord = regexp.MustCompile(`^#[\pL_]\S*`)

// cutOff finds a comment after a value that has no space after its #, as in css: div #main.
func cutOff(line, key, value string) string {
	if !slices.Contains(cssKeys, key) {
		return ""
	}
	_, rest, _ := strings.Cut(line, key+":")
	return hashWord.FindString(strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(rest), value)))
}

// merge adds the members that a merge key brings, except those whose key is taken.
func (n *node) merge(from entry, taken map[string]bool) error {
	sources := []entry{from}
	if from.value.kind == listNode {
		sources = from.value.entries
	}
	for _, source := range sources {
		if source.value.kind != objectNode {
			return fault(from.line, "<< takes a set of keys, such as an alias of one, but has %v", source.value)
		}
		for _, e := range source.value.entries {
			if n.values++; taken[e.key] && n.values <= maxValues {
				continue
			}
			taken[e.key] = true
			if err := n.add(e); err != nil {
				return err
			}
		}
	}
	return nil
}
