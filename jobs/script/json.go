package script

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"go.starlark.net/starlark"

	"trawl.example/trawl/model"
)

func jsonModule() starlark.Value {
	return newModule("json", map[string]native{"decode": decodeJSON, "loads": decodeJSON, "encode": encodeJSON, "dumps": encodeJSON})
}

func decodeJSON(c *call, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var text string
	var fallback starlark.Value
	if err := starlark.UnpackArgs("json.decode", args, kwargs, "text", &text, "default?", &fallback); err != nil {
		return nil, err
	}
	size := 2 * slotBytes * (strings.Count(text, ",") + strings.Count(text, "[") + strings.Count(text, "{"))
	if err := c.charge(size + len(text)); err != nil {
		return nil, err
	}
	// The standard library says where a fault is, and bounds the nesting.
	if err := json.Unmarshal([]byte(text), new(json.RawMessage)); err != nil {
		if fallback != nil {
			return fallback, nil
		}
		return nil, fmt.Errorf("json.decode: %w, in %.40q", err, text)
	}
	value := Give(&c.thread, model.FromJSON(gjson.Parse(text)))
	shareOut(value, size)
	return value, nil
}

// shareOut lays the memory of decoded JSON on its outermost objects, whose insides are not measured.
func shareOut(value starlark.Value, bytes int) {
	switch value := value.(type) {
	case *object:
		value.ownText = bytes
	case *starlark.List:
		for element := range value.Elements() {
			shareOut(element, bytes/value.Len())
		}
	}
}

func encodeJSON(c *call, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var value starlark.Value
	var indent int
	var sortKeys, escape bool
	err := starlark.UnpackArgs("json.encode", args, kwargs, "value", &value, "indent??", &indent, "sort_keys?", &sortKeys, "ensure_ascii?", &escape)
	if err != nil {
		return nil, err
	}
	if escape {
		return nil, fmt.Errorf("json.encode: the result is always UTF-8; leave out ensure_ascii")
	}
	if err := c.chargeText(value); err != nil {
		return nil, err
	}
	converted, err := ToValue(value)
	if err != nil {
		return nil, fmt.Errorf("json.encode: %w", err)
	}
	if sortKeys {
		converted = withSortedKeys(converted)
	}
	text := model.AppendJSON(nil, converted)
	if indent <= 0 {
		return starlark.String(text), nil
	}
	var indented bytes.Buffer
	err = json.Indent(&indented, text, "", strings.Repeat(" ", min(indent, 8)))
	return starlark.String(indented.String()), err
}

func withSortedKeys(value any) any {
	switch value := value.(type) {
	case []any:
		list := slices.Clone(value)
		for i := range list {
			list[i] = withSortedKeys(list[i])
		}
		return list
	case model.Object:
		sorted := slices.SortedFunc(slices.Values(value), func(a, b model.Member) int { return strings.Compare(a.Name, b.Name) })
		for i := range sorted {
			sorted[i].Value = withSortedKeys(sorted[i].Value)
		}
		return model.Object(sorted)
	}
	return value
}
