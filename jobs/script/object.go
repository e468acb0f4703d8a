package script

import (
	"fmt"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"trawl.example/trawl/model"
)

// longestScanned is the most members that are searched in order and not through a table.
const longestScanned = 32

// object is a scraped object in a script. Most are only read, once, so it becomes a real
// dict only when it is changed or iterated.
type object struct {
	source model.Object
	// opened holds, by position, the lists and objects handed out, which the script may change.
	opened []starlark.Value
	dict   *starlark.Dict
	// ownText is the memory behind source that a script caused to be allocated.
	ownText int
}

var (
	_ starlark.IterableMapping = (*object)(nil)
	_ starlark.HasSetKey       = (*object)(nil)
	_ starlark.HasSetField     = (*object)(nil)
	_ starlark.HasBinary       = (*object)(nil)
	_ starlark.Comparable      = (*object)(nil)
)

func (o *object) asDict() *starlark.Dict {
	if o.dict == nil {
		dict := starlark.NewDict(len(o.source))
		for i, member := range o.source {
			_ = dict.SetKey(starlark.String(member.Name), o.member(i)) // A new dict takes any text key.
		}
		o.dict, o.opened = dict, nil
	}
	return o.dict
}

func (o *object) member(i int) starlark.Value {
	switch o.source[i].Value.(type) {
	case []any, model.Object:
		if o.opened == nil {
			o.opened = make([]starlark.Value, len(o.source))
		}
		if o.opened[i] == nil {
			o.opened[i] = FromValue(o.source[i].Value)
		}
		return o.opened[i]
	}
	return FromValue(o.source[i].Value)
}

func (o *object) field(name string) (starlark.Value, bool) {
	if o.dict != nil || len(o.source) > longestScanned {
		value, found, _ := o.asDict().Get(starlark.String(name))
		return value, found
	}
	if i := slices.IndexFunc(o.source, func(m model.Member) bool { return m.Name == name }); i >= 0 {
		return o.member(i), true
	}
	return starlark.None, false
}

func (o *object) lookup(key starlark.Value) (starlark.Value, bool, error) {
	if name, ok := key.(starlark.String); ok {
		value, found := o.field(string(name))
		return value, found, nil
	}
	return o.asDict().Get(key)
}

// Get finds every key, so that an absent one reads as None.
func (o *object) Get(key starlark.Value) (starlark.Value, bool, error) {
	value, _, err := o.lookup(key)
	return value, err == nil, err
}

// Attr gives only fields. Methods are found by the method guard.
func (o *object) Attr(name string) (starlark.Value, error) {
	value, _ := o.field(name)
	return value, nil
}

func (o *object) Len() int {
	if o.dict != nil {
		return o.dict.Len()
	}
	return len(o.source)
}

func (o *object) AttrNames() []string                    { return o.source.Names() }
func (o *object) SetKey(key, value starlark.Value) error { return o.asDict().SetKey(key, value) }
func (o *object) SetField(name string, value starlark.Value) error {
	return o.SetKey(starlark.String(name), value)
}
func (o *object) Items() []starlark.Tuple    { return o.asDict().Items() }
func (o *object) Iterate() starlark.Iterator { return o.asDict().Iterate() }
func (o *object) String() string             { return o.asDict().String() }
func (o *object) Type() string               { return "object" }
func (o *object) Freeze()                    { o.asDict().Freeze() }
func (o *object) Truth() starlark.Bool       { return o.Len() > 0 }
func (o *object) Hash() (uint32, error)      { return 0, fmt.Errorf("unhashable type: %s", o.Type()) }

func (o *object) CompareSameType(op syntax.Token, other starlark.Value, depth int) (bool, error) {
	return starlark.CompareDepth(op, o.asDict(), plain(other), depth)
}

// Binary gives object | dict, which keeps the digits of the object's numbers.
func (o *object) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	dict, ok := plain(other).(*starlark.Dict)
	switch {
	case !ok || op != syntax.PIPE:
		return nil, nil
	case side == starlark.Left:
		return &object{source: o.source, dict: o.asDict().Union(dict)}, nil
	}
	return &object{source: o.source, dict: dict.Union(o.asDict())}, nil
}

// plain gives the dict behind an object, and any other value as it is.
func plain(value starlark.Value) starlark.Value {
	if o, ok := value.(*object); ok {
		return o.asDict()
	}
	return value
}

// equal is Starlark's equality, but an object equals a dict with the same members.
func equal(x, y starlark.Value, depth int) (bool, error) {
	if depth > 0 {
		switch x := plain(x).(type) {
		case *starlark.Dict:
			if y, ok := plain(y).(*starlark.Dict); ok {
				return equalDicts(x, y, depth-1)
			}
		case *starlark.List:
			if y, ok := y.(*starlark.List); ok {
				return equalLists(x, y, depth-1)
			}
		}
	}
	return starlark.EqualDepth(x, y, depth)
}

func equalDicts(x, y *starlark.Dict, depth int) (bool, error) {
	for key, value := range x.Entries() {
		other, found, _ := y.Get(key)
		if !found {
			return false, nil
		}
		if same, err := equal(value, other, depth); !same {
			return false, err
		}
	}
	return x.Len() == y.Len(), nil
}

func equalLists(x, y *starlark.List, depth int) (bool, error) {
	if x.Len() != y.Len() {
		return false, nil
	}
	for i := range x.Len() {
		if same, err := equal(x.Index(i), y.Index(i), depth); !same {
			return false, err
		}
	}
	return true, nil
}
