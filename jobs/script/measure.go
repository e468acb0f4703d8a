package script

import (
	"reflect"
	"unsafe"

	"go.starlark.net/starlark"
)

// Rough sizes in bytes of what Starlark allocates.
const (
	slotBytes  = 24
	entryBytes = 96
	tableBytes = 512
)

// shallowBytes is the size of a value without its elements.
func shallowBytes(value starlark.Value) int {
	switch value := value.(type) {
	case starlark.String:
		return len(value)
	case starlark.Bytes:
		return len(value)
	case starlark.Int:
		return intBits(value) / 8
	case *starlark.List, starlark.Tuple:
		return slotBytes * (starlark.Len(value) + 2)
	case *starlark.Dict, *starlark.Set:
		return tableBytes + entryBytes*starlark.Len(value)
	case *object:
		return entryBytes + 2*slotBytes*len(value.source)
	case *starlark.Function:
		return entryBytes
	}
	return 0
}

func intBits(number starlark.Int) int {
	if _, small := number.Int64(); small {
		return 64
	}
	return number.BigInt().BitLen()
}

// census adds up values, each once. It keeps its own stack because values can nest without limit.
type census struct {
	bytes   int
	seen    map[any]bool
	pending []starlark.Value
}

// liveBytes measures what the thread's variables and the given values reach.
func liveBytes(thread *starlark.Thread, values []starlark.Value) int {
	c := census{seen: map[any]bool{}}
	c.add(starlark.Tuple(values))
	for depth := range thread.CallStackDepth() {
		c.addFrame(thread.DebugFrame(depth))
	}
	for len(c.pending) > 0 && c.bytes <= maxMemory {
		last := len(c.pending) - 1
		value := c.pending[last]
		c.pending = c.pending[:last]
		c.addElements(value)
	}
	return c.bytes
}

func (c *census) addFrame(frame starlark.DebugFrame) {
	fn, ok := frame.Callable().(*starlark.Function)
	if !ok {
		return
	}
	c.add(fn)
	for i := range frame.NumLocals() {
		_, value := frame.Local(i)
		c.add(uncell(value))
	}
	if fn.Name() == "<toplevel>" {
		for _, value := range fn.Globals() {
			c.add(value)
		}
	}
}

// uncell opens the box in which Starlark keeps a variable that an inner function uses.
// The library hands out the box, but has no way to look inside.
func uncell(value starlark.Value) starlark.Value {
	if value == nil || value.Type() != "cell" {
		return value
	}
	field := reflect.ValueOf(value).Elem().Field(0)
	inner, _ := reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem().Interface().(starlark.Value)
	return inner
}

func (c *census) add(value starlark.Value) {
	var identity any
	switch value := value.(type) {
	case *starlark.List, *starlark.Dict, *starlark.Set, *starlark.Function, *object:
		identity = value
	case starlark.Tuple:
		identity = unsafe.SliceData(value)
	case starlark.String:
		if len(value) > tableBytes {
			identity = unsafe.StringData(string(value))
		}
	}
	if identity != nil {
		if c.seen[identity] {
			return
		}
		c.seen[identity] = true
		c.pending = append(c.pending, value)
	}
	c.bytes += shallowBytes(value)
}

func (c *census) addElements(value starlark.Value) {
	switch value := value.(type) {
	case *starlark.Dict:
		for key, element := range value.Entries() {
			c.add(key)
			c.add(element)
		}
	case *object:
		c.add(starlark.Tuple(value.opened))
		c.bytes += value.ownText
		if value.dict != nil {
			c.add(value.dict)
		}
	case *starlark.Function:
		for i := range value.NumFreeVars() {
			_, captured := value.FreeVar(i)
			c.add(captured)
		}
	case starlark.Iterable:
		for element := range starlark.Elements(value) {
			c.add(element)
		}
	}
}

// textBytes estimates the size of a value written out, in which a shared element counts
// each time. It gives up once that is past the memory limit.
func textBytes(value starlark.Value) (int, error) {
	bytes := 0
	err := addTextBytes(&bytes, value, 0)
	return bytes, err
}

func addTextBytes(bytes *int, value starlark.Value, depth int) error {
	if depth > maxNesting {
		return errNesting
	}
	if *bytes += slotBytes; *bytes > maxMemory {
		return errMemory
	}
	switch value := value.(type) {
	case *starlark.Dict, *object:
		for _, pair := range value.(starlark.IterableMapping).Items() {
			if err := addTextBytes(bytes, pair, depth); err != nil {
				return err
			}
		}
	case *starlark.List, starlark.Tuple, *starlark.Set:
		for element := range starlark.Elements(value.(starlark.Iterable)) {
			if err := addTextBytes(bytes, element, depth+1); err != nil {
				return err
			}
		}
	default:
		*bytes += shallowBytes(value)
	}
	return nil
}
