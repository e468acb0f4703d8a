package script

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	startime "go.starlark.net/lib/time"
	"go.starlark.net/starlark"

	"trawl.example/trawl/model"
)

// FromValue gives a scraped value to a script. Objects read as x.name and x["name"], an absent
// name is None, and they can be changed like dicts; the scraped value itself never changes.
// The result belongs to one goroutine until it is frozen.
func FromValue(value any) starlark.Value {
	switch value := value.(type) {
	case string:
		return starlark.String(value)
	case json.Number:
		return fromNumber(string(value))
	case bool:
		return starlark.Bool(value)
	case model.Object:
		return &object{source: value}
	case []any:
		elements := make([]starlark.Value, len(value))
		for i, element := range value {
			elements[i] = FromValue(element)
		}
		return starlark.NewList(elements)
	}
	return starlark.None
}

func fromNumber(digits string) starlark.Value {
	if !strings.ContainsAny(digits, ".eE") && len(digits) <= maxIntBits/4 {
		if small, err := strconv.ParseInt(digits, 10, 64); err == nil {
			return starlark.MakeInt64(small)
		}
		if large, ok := new(big.Int).SetString(digits, 10); ok {
			return starlark.MakeBigInt(large)
		}
	}
	float, _ := strconv.ParseFloat(digits, 64) // Out of range, it gives infinity.
	return starlark.Float(float)
}

// ToValue turns a script's value into a scraped value. A number that stayed in its
// place in an object keeps its digits. A time becomes RFC 3339 text.
func ToValue(value starlark.Value) (any, error) {
	var c converter
	return c.convert(value, nil)
}

// converter bounds its result, because a list that holds another many times over is small only in a script.
type converter struct {
	depth, bytes int
	near         Digits
	far          *Digits
}

// convert takes the scraped value that was in the same place before, if any.
func (c *converter) convert(value starlark.Value, before any) (any, error) {
	if c.bytes += slotBytes; c.bytes > maxMemory {
		return nil, errMemory
	}
	switch value := value.(type) {
	case nil, starlark.NoneType:
		return nil, nil
	case starlark.String:
		c.bytes += len(value)
		return string(value), nil
	case starlark.Bool:
		return bool(value), nil
	case starlark.Int:
		return json.Number(value.String()), nil
	case starlark.Float:
		return c.number(value, before)
	case startime.Time:
		return time.Time(value).Format(time.RFC3339Nano), nil
	case startime.Duration:
		return value.String(), nil
	case *object:
		if value.dict == nil && value.opened == nil {
			return value.source, nil
		}
		return c.object(value.asDict(), value.source)
	case starlark.IterableMapping:
		source, _ := before.(model.Object)
		return c.object(value, source)
	case *starlark.List, starlark.Tuple, *starlark.Set:
		source, _ := before.([]any)
		return c.list(value.(starlark.Sequence), source)
	}
	return nil, fmt.Errorf("a %s cannot be stored; use text, a number, a list or a dict", value.Type())
}

func (c *converter) number(value starlark.Float, before any) (any, error) {
	if digits, ok := before.(json.Number); ok && fromNumber(string(digits)) == starlark.Value(value) {
		return digits, nil
	}
	if digits := cmp.Or(c.near.of(value), c.far.of(value)); digits != "" {
		return digits, nil
	}
	if math.IsInf(float64(value), 0) || math.IsNaN(float64(value)) {
		return nil, fmt.Errorf("the number %v cannot be stored", value)
	}
	digits, err := json.Marshal(float64(value))
	if !strings.ContainsAny(string(digits), ".e") {
		digits = append(digits, ".0"...)
	}
	return json.Number(digits), err
}

func (c *converter) nested(value starlark.Value, before any) (any, error) {
	if c.depth++; c.depth > maxNesting {
		return nil, errNesting
	}
	converted, err := c.convert(value, before)
	c.depth--
	return converted, err
}

func (c *converter) list(values starlark.Sequence, source []any) (any, error) {
	list := make([]any, 0, values.Len())
	for value := range starlark.Elements(values) {
		var before any
		if len(list) < len(source) {
			before = source[len(list)]
		}
		converted, err := c.nested(value, before)
		if err != nil {
			return nil, err
		}
		list = append(list, converted)
	}
	return list, nil
}

func (c *converter) object(values starlark.IterableMapping, source model.Object) (any, error) {
	members := make(model.Object, 0, max(0, starlark.Len(values)))
	for key, value := range starlark.Entries(values) {
		name := plainText(key)
		var before any
		if i := len(members); i < len(source) && source[i].Name == name {
			before = source[i].Value
		} else if len(source) <= longestScanned*longestScanned {
			before = source.Get(name)
		}
		converted, err := c.nested(value, before)
		if err != nil {
			return nil, err
		}
		members = append(members, model.Member{Name: name, Value: converted})
	}
	return members, nil
}

// plainText is str(value).
func plainText(value starlark.Value) string {
	if text, ok := starlark.AsString(value); ok {
		return text
	}
	return value.String()
}
