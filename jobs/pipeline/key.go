package pipeline

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

// checkKey refuses a key that names a field which no item can have.
func (c *compiler) checkKey(s *step, also ...string) {
	names, all := fieldsAt(s)
	names = append(names, also...)
	for i, name := range s.Key {
		top, _, _ := strings.Cut(name, ".")
		if all && !slices.Contains(names, name) && !slices.Contains(names, top) {
			c.problems.Add(fmt.Sprintf("%s.key[%d]", s.path, i),
				"no item here has the field %q (hidden fields are gone by now); %s", name, model.Suggest(name, names))
		}
	}
}

// lookup reads a field, or with dots a member of one.
func lookup(fields model.Object, name string) any {
	value, found := fields.Lookup(name)
	if top, rest, dotted := strings.Cut(name, "."); !found && dotted {
		inner, _ := fields.Get(top).(model.Object)
		return lookup(inner, rest)
	}
	return value
}

// keyValues gives an item's key, and how many of its values are empty.
func keyValues(names []string, read func(string) any) (values []any, empty int) {
	values = make([]any, len(names))
	for i, name := range names {
		if values[i] = read(name); !model.Filled(values[i]) {
			values[i] = nil
			empty++
		}
	}
	return values, empty
}

func hashOf(value any) store.Key {
	var buffer [256]byte
	return store.KeyOf(string(model.AppendJSON(buffer[:0], value)))
}

// ofType makes a key particular to one item type.
func ofType(itemType string, key store.Key) store.Key { return store.KeyOf(string(key[:]) + itemType) }

// pageKeys are the keys that one page would add to a set.
type pageKeys struct {
	set   *store.KeySet
	added map[store.Key]struct{}
}

func newPageKeys(set *store.KeySet) pageKeys { return pageKeys{set, map[store.Key]struct{}{}} }

// claim reports whether the key is new to the run and to the page.
func (k pageKeys) claim(key store.Key) (bool, error) {
	if _, repeated := k.added[key]; repeated {
		return false, nil
	}
	if known, err := k.set.Has(key); known || err != nil {
		return false, err
	}
	k.added[key] = struct{}{}
	return true, nil
}

// equal compares scraped values. The order of members, an absent one
// against a null, and 1.5 against 1.50 make no difference.
func equal(a, b any) bool {
	switch a := a.(type) {
	case model.Object:
		b, ok := b.(model.Object)
		return ok && len(differences(a, b)) == 0
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, equal)
	case json.Number:
		b, ok := b.(json.Number)
		return ok && (a == b || sameNumber(a, b))
	}
	return a == b
}

// exactDigits is how many digits a float64 always tells apart.
const exactDigits = 15

func sameNumber(a, b json.Number) bool {
	x, errX := strconv.ParseFloat(string(a), 64)
	y, errY := strconv.ParseFloat(string(b), 64)
	return errX == nil && errY == nil && x == y && max(len(a), len(b)) <= exactDigits
}

// differences lists the members that differ.
func differences(old, current model.Object) (changes []model.FieldChange) {
	previous := make(map[string]any, len(old))
	for _, member := range old {
		previous[member.Name] = member.Value
	}
	matched := make(map[string]bool, len(current))
	for _, member := range current {
		if before := previous[member.Name]; !equal(before, member.Value) {
			changes = append(changes, model.FieldChange{Name: member.Name, Old: before, New: member.Value})
		}
		matched[member.Name] = true
	}
	for _, member := range old {
		if !matched[member.Name] && member.Value != nil {
			changes = append(changes, model.FieldChange{Name: member.Name, Old: member.Value})
		}
	}
	return changes
}
