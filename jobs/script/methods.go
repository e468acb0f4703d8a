package script

import (
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// addedMethods are methods of Python that Starlark's own types lack.
var addedMethods = map[string]struct {
	types []string
	run   native
}{
	"strftime":  {[]string{"time.time"}, strftime},
	"isoformat": {[]string{"time.time"}, isoformat},
	"copy":      {[]string{"dict", "object", "list"}, shallowCopy},
	"zfill":     {[]string{"string"}, zeroFill},
}

func needsMethodGuard(name string) bool {
	ofDict, _ := new(starlark.Dict).Attr(name)
	return ofDict != nil || addedMethods[name].run != nil
}

// method finds x.name where it is called. So item.items() is the method, and item.items the field.
func method(_ *call, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
	receiver, name := args[0], string(args[1].(starlark.String))
	if owner, ok := plain(receiver).(starlark.HasAttrs); ok {
		if found, err := owner.Attr(name); found != nil && err == nil {
			return found, nil
		}
	}
	if added := addedMethods[name]; slices.Contains(added.types, receiver.Type()) {
		return added.run.boundTo(receiver).builtin(name), nil
	}
	return nil, fmt.Errorf("%s has no .%s method", receiver.Type(), name)
}

// boundTo gives the function with its first argument filled in.
func (f native) boundTo(first starlark.Value) native {
	return func(c *call, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		return f(c, append(starlark.Tuple{first}, args...), kwargs)
	}
}

func shallowCopy(_ *call, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
	if list, ok := args[0].(*starlark.List); ok {
		return list.Slice(0, list.Len(), 1), nil
	}
	return starlark.Binary(syntax.PIPE, args[0], new(starlark.Dict))
}

func zeroFill(c *call, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var text string
	var width int
	if err := starlark.UnpackPositionalArgs("zfill", args, kwargs, 2, &text, &width); err != nil {
		return nil, err
	}
	zeros := times(1, max(width, 0)-len(text))
	if err := c.charge(zeros); err != nil {
		return nil, err
	}
	sign := min(1, len(text)-len(strings.TrimLeft(text, "+-")))
	return starlark.String(text[:sign] + strings.Repeat("0", zeros) + text[sign:]), nil
}
