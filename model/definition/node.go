package definition

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"trawl.example/trawl/model"
)

type nodeKind int

const (
	nullNode nodeKind = iota
	scalarNode
	listNode
	objectNode
)

// node is a value of the document as it was typed. What a scalar means is left to its key.
type node struct {
	kind nodeKind
	line int
	text string
	// quoted marks a scalar that is text wherever it stands.
	quoted bool
	// block marks text whose lines are those of the document, from the line after this one.
	block bool
	// cutOff is what follows a # that is more likely part of the value than a comment.
	cutOff  string
	entries []entry
	// values, bytes and height measure the node with every alias expanded.
	values, bytes, height int
}

// entry is a member of an object or, without a key, an element of a list.
type entry struct {
	key   string
	line  int
	value *node
}

func (n *node) has(key string) bool {
	return slices.ContainsFunc(n.entries, func(e entry) bool { return e.key == key })
}

// add appends an entry, and refuses a node that has outgrown the limits.
func (n *node) add(e entry) error {
	n.entries = append(n.entries, e)
	n.values += e.value.values + 1
	n.bytes += e.value.bytes + len(e.key) + len(e.value.text)
	n.height = max(n.height, e.value.height+1)
	switch {
	case n.height > maxNesting:
		return tooDeep(e.line)
	case n.values > maxValues || n.bytes > 2*MaxSize:
		return tooLarge(e.line)
	}
	return nil
}

func fault(line int, format string, args ...any) error {
	return model.Problems{{Line: max(line, 1), Message: fmt.Sprintf(format, args...)}}
}

func tooDeep(line int) error { return fault(line, "the definition nests over %d deep", maxNesting) }

func tooLarge(line int) error {
	return fault(line, "the definition has over %d values or %v of text, counting each use of an alias; "+
		"for many start URLs, use a range or a sitemap", maxValues, model.Size(2*MaxSize))
}

// readDocument gives no node if the text cannot be read at all.
func readDocument(source []byte) (*node, model.Problems) {
	text, err := Text(source)
	var root *node
	switch plain := plainJSON(text); {
	case err != nil:
	case json.Valid(plain):
		root, err = readJSON(string(plain))
	default:
		root, err = readYAML(text)
	}
	if problems, ok := errors.AsType[model.Problems](err); ok {
		return nil, problems
	}
	if root == nil || root.kind == nullNode {
		return nil, model.Problems{{Line: 1, Message: "the definition is empty; it needs at least name, start and pages"}}
	}
	return root, nil
}

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$`)

// scalar reads a value whose key expects no particular type. Only what JSON could
// write digit for digit is a number, so 1.10 keeps its zero, and 010 and no are text.
func (n *node) scalar() any {
	switch {
	case n.kind == nullNode:
		return nil
	case n.quoted:
		return n.text
	case strings.EqualFold(n.text, "true"), strings.EqualFold(n.text, "false"):
		return strings.EqualFold(n.text, "true")
	case jsonNumber.MatchString(n.text):
		return json.Number(n.text)
	}
	return n.text
}

func (n *node) String() string {
	switch n.kind {
	case listNode:
		return "a list"
	case objectNode:
		return "a set of keys"
	case nullNode:
		return "nothing"
	}
	return fmt.Sprintf("%.60q", n.text)
}
