package definition

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

type yamlReader struct {
	lines []string
	// anchored holds the values that aliases may name, once they are complete.
	anchored map[*yaml.Node]*node
}

func readYAML(text string) (root *node, err error) {
	if err := checkMarks(text); err != nil {
		return nil, err
	}
	// The library refuses this header. The versions differ in what scalars mean, which is settled here by their keys.
	if rest, ok := strings.CutPrefix(text, "%YAML 1.2"); ok {
		text = "%YAML 1.1" + rest
	}
	r := yamlReader{lines: strings.Split(text, "\n"), anchored: map[*yaml.Node]*node{}}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, syntaxFault(text, err)
		}
		for _, content := range document.Content {
			switch next, err := r.read(content); {
			case err != nil:
				return nil, err
			case next.kind == nullNode:
			case root != nil:
				return nil, fault(next.line, "a second document starts here; keep one spider in each file")
			default:
				root = next
			}
		}
	}
}

var standardTags = []string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!seq", "!!map"}

func (r *yamlReader) read(source *yaml.Node) (n *node, err error) {
	if source.Style&yaml.TaggedStyle != 0 && !slices.Contains(standardTags, source.Tag) {
		return nil, fault(source.Line, "the tag %s is not supported; if it is text, put it in quotes", source.Tag)
	}
	switch source.Kind {
	case yaml.MappingNode:
		n, err = r.readObject(source)
	case yaml.SequenceNode:
		n, err = r.readList(source)
	case yaml.AliasNode:
		if n = r.anchored[source.Alias]; n == nil {
			err = fault(source.Line, "*%s stands inside the value that it names", source.Value)
		}
	default:
		n = readScalar(source)
	}
	if source.Anchor != "" {
		r.anchored[source] = n
	}
	return n, err
}

func readScalar(source *yaml.Node) *node {
	n := &node{kind: scalarNode, line: source.Line, text: source.Value, block: source.Style&yaml.LiteralStyle != 0}
	n.quoted = source.Style&^yaml.TaggedStyle != 0 || source.Style == yaml.TaggedStyle && source.Tag == "!!str"
	if !n.quoted && slices.Contains([]string{"", "~", "null", "Null", "NULL"}, n.text) {
		n.kind = nullNode
	}
	return n
}

func (r *yamlReader) readList(source *yaml.Node) (*node, error) {
	list := &node{kind: listNode, line: source.Line}
	for _, element := range source.Content {
		value, err := r.read(element)
		if err != nil {
			return nil, err
		}
		if err := list.add(entry{line: element.Line, value: value}); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (r *yamlReader) readObject(source *yaml.Node) (*node, error) {
	var entries []entry
	taken := map[string]bool{}
	for pair := range slices.Chunk(source.Content, 2) {
		e, err := r.readMember(pair[0], pair[1])
		if err != nil {
			return nil, err
		}
		entries, taken[e.key] = append(entries, e), true
	}
	object := &node{kind: objectNode, line: source.Line}
	for i, e := range entries {
		var err error
		if e.key == "<<" && source.Content[2*i].Style == 0 {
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

func (r *yamlReader) readMember(keySource, valueSource *yaml.Node) (entry, error) {
	key, keyErr := r.read(keySource)
	value, valueErr := r.read(valueSource)
	if keyErr != nil || valueErr != nil {
		return entry{}, errors.Join(keyErr, valueErr)
	}
	line := keySource.Line
	if key.kind == listNode || key.kind == objectNode {
		return entry{}, fault(line, "a key must be text; put it in quotes")
	}
	if valueSource.Kind == yaml.ScalarNode && !value.quoted {
		value.cutOff = cutOff(lineOf(r.lines, line), key.text, value.text)
	}
	return entry{key: key.text, line: line, value: value}, nil
}

func lineOf(lines []string, number int) string { return lines[max(1, min(number, len(lines)))-1] }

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
