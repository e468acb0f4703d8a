package script

import (
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// returnsExisting names the methods whose result takes no new memory.
var returnsExisting = []string{"get", "setdefault", "pop"}

func (c *call) chargeOperation(op syntax.Token, x, y starlark.Value) error {
	left, leftIsInt := x.(starlark.Int)
	right, rightIsInt := y.(starlark.Int)
	switch {
	case leftIsInt && rightIsInt:
		if intBits(left)+intBits(right) > maxIntBits {
			return errBigInt
		}
		return nil
	case op == syntax.STAR && leftIsInt:
		return c.charge(repeatBytes(y, left))
	case op == syntax.STAR && rightIsInt:
		return c.charge(repeatBytes(x, right))
	case op == syntax.PERCENT:
		return c.chargeText(starlark.Tuple{x, y})
	}
	return c.charge(shallowBytes(x) + shallowBytes(y))
}

func repeatBytes(value starlark.Value, repeats starlark.Int) int {
	n, _ := starlark.AsInt32(repeats) // Starlark itself refuses a larger count.
	switch value.(type) {
	case *starlark.List, starlark.Tuple:
		return times(slotBytes*starlark.Len(value), n)
	}
	return times(starlark.Len(value), n)
}

// chargeBuiltin charges, before they run, the functions whose result can dwarf their arguments.
func (c *call) chargeBuiltin(builtin *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) error {
	text, isText := builtin.Receiver().(starlark.String)
	switch name := builtin.Name(); name {
	case "list", "tuple", "sorted", "reversed", "extend", "bytes", "min", "max", "sum", "any", "all":
		return c.charge(times(slotBytes, countAll(args)))
	case "set", "dict", "enumerate", "update", "union", "intersection", "difference", "symmetric_difference", "issubset", "issuperset":
		return c.charge(times(entryBytes, countAll(args)))
	case "zip":
		return c.charge(times(entryBytes, countShortest(args)))
	case "str", "repr", "print", "log", "fail", "format":
		for _, pair := range kwargs {
			args = append(args[:len(args):len(args)], pair[1])
		}
		return c.chargeText(args)
	case "int":
		if len(args) > 0 && starlark.Len(args[0]) > maxIntBits/4 {
			return errBigInt
		}
	case "join", "replace", "split", "rsplit", "splitlines":
		if isText {
			return c.charge(stringMethodBytes(name, string(text), args))
		}
	}
	return nil
}

func (c *call) chargeText(value starlark.Value) error {
	bytes, err := textBytes(value)
	if err != nil {
		return err
	}
	return c.charge(bytes)
}

func stringMethodBytes(name, text string, args starlark.Tuple) int {
	first := " "
	if len(args) > 0 {
		first, _ = starlark.AsString(args[0])
	}
	switch {
	case name == "join" && len(args) == 1:
		return joinBytes(text, args[0])
	case name == "replace" && len(args) > 1:
		return len(text) + times(occurrences(text, first, args[2:]), starlark.Len(args[1]))
	case name == "splitlines":
		return times(2*slotBytes, strings.Count(text, "\n"))
	case first == "":
		first = " "
	}
	return times(2*slotBytes, occurrences(text, first, args[min(1, len(args)):]))
}

// occurrences counts part in text, up to the limit that a method was given, if any.
func occurrences(text, part string, limit starlark.Tuple) int {
	if len(limit) > 0 {
		if n, err := starlark.AsInt32(limit[0]); err == nil && n >= 0 {
			return min(n, len(text)+1)
		}
	}
	return strings.Count(text, part)
}

func joinBytes(separator string, parts starlark.Value) (bytes int) {
	if iterable, ok := parts.(starlark.Iterable); ok {
		for part := range starlark.Elements(iterable) {
			text, ok := part.(starlark.String)
			if bytes += len(separator) + len(text); !ok || bytes > maxMemory {
				break
			}
		}
	}
	return bytes
}

// count is the number of elements that iterating over a value gives, or at least too many.
func count(value starlark.Value) int {
	iterable, ok := value.(starlark.Iterable)
	if !ok {
		return 0
	}
	if n := starlark.Len(value); n >= 0 {
		return min(n, maxMemory)
	}
	n := 0
	for range starlark.Elements(iterable) {
		if n++; n > maxMemory/slotBytes {
			break
		}
	}
	return n
}

func countAll(values starlark.Tuple) (n int) {
	for _, value := range values {
		n += count(value)
	}
	return n
}

func countShortest(values starlark.Tuple) int {
	n := countAll(values)
	for _, value := range values {
		n = min(n, count(value))
	}
	return n
}

// times multiplies sizes without overflow: any product past the limit is as good as another.
func times(a, b int) int {
	if a <= 0 || b <= 0 {
		return 0
	}
	if a > 2*maxMemory/b {
		return 2 * maxMemory
	}
	return a * b
}
