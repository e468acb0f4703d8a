package definition

// ListEntry is a value of a list, with its line.
type ListEntry struct {
	Line int
	Text string
}

// List reads a document that is a YAML or JSON list of plain values. Any other gives none.
func List(text string) (list []ListEntry) {
	root, _ := readDocument([]byte(text))
	if root == nil || root.kind != listNode {
		return nil
	}
	for _, e := range root.entries {
		if e.value.kind == listNode || e.value.kind == objectNode {
			return nil
		}
		list = append(list, ListEntry{e.line, e.value.text})
	}
	return list
}
