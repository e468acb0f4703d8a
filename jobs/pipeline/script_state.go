package pipeline

import (
	"errors"
	"fmt"
	"iter"
	"math/big"
	"slices"
	"strconv"
	"time"

	startime "go.starlark.net/lib/time"
	"go.starlark.net/starlark"

	"trawl.example/trawl/jobs/script"
	"trawl.example/trawl/model"
)

// A script's state is saved with each checkpoint, so it must stay small.
const (
	stateValues = 2_000_000
	stateDepth  = 100
)

// stateEncoder saves each value under the name of its type. Plain JSON would turn
// number keys into text and sets into lists, and a resumed script would go wrong.
type stateEncoder struct{ values int }

func encodeState(state *starlark.Dict) (model.Object, error) {
	saved, err := new(stateEncoder).encode(state, 0)
	if err != nil {
		return nil, err
	}
	return saved.(model.Object), nil
}

func (e *stateEncoder) encode(value starlark.Value, depth int) (saved any, err error) {
	if e.values++; e.values > stateValues || depth > stateDepth {
		return nil, fmt.Errorf("it holds more than %d values or %d levels; the unique stage can remember any number of keys", stateValues, stateDepth)
	}
	if number, ok := value.(starlark.Int); ok {
		if _, small := number.Int64(); small {
			return script.ToValue(value)
		}
	}
	switch value := value.(type) {
	case starlark.NoneType, starlark.Bool, starlark.String:
		return script.ToValue(value)
	case starlark.Int, starlark.Float, startime.Duration:
		saved = value.String()
	case startime.Time:
		saved = []any{time.Time(value).Format(time.RFC3339Nano), time.Time(value).Location().String()}
	case *starlark.Dict:
		saved, err = e.encodeAll(slices.Values(slices.Concat(value.Items()...)), depth)
	case *starlark.List, starlark.Tuple, *starlark.Set:
		saved, err = e.encodeAll(starlark.Elements(value.(starlark.Iterable)), depth)
	default:
		saved, err = script.ToValue(value)
	}
	return model.Object{{Name: value.Type(), Value: saved}}, err
}

func (e *stateEncoder) encodeAll(values iter.Seq[starlark.Value], depth int) ([]any, error) {
	list := []any{}
	for value := range values {
		saved, err := e.encode(value, depth+1)
		if err != nil {
			return nil, err
		}
		list = append(list, saved)
	}
	return list, nil
}

func decodeState(saved model.Object) (*starlark.Dict, error) {
	if len(saved) == 0 {
		return starlark.NewDict(0), nil
	}
	value, err := decode(saved)
	state, _ := value.(*starlark.Dict)
	return state, err
}

func decode(saved any) (starlark.Value, error) {
	tagged, ok := saved.(model.Object)
	if !ok {
		return script.FromValue(saved), nil
	}
	content := tagged[0].Value
	switch kind := tagged[0].Name; kind {
	case "int":
		number, _ := new(big.Int).SetString(model.Text(content), 10)
		return starlark.MakeBigInt(number), nil
	case "float":
		number, err := strconv.ParseFloat(model.Text(content), 64)
		return starlark.Float(number), err
	case "time.duration":
		length, err := time.ParseDuration(model.Text(content))
		return startime.Duration(length), err
	case "time.time":
		return decodeTime(content.([]any))
	case "dict", "list", "tuple", "set":
		return decodeCollection(kind, content.([]any))
	}
	return script.FromValue(content), nil
}

func decodeTime(parts []any) (starlark.Value, error) {
	t, err := time.Parse(time.RFC3339Nano, model.Text(parts[0]))
	if zone, unknown := time.LoadLocation(model.Text(parts[1])); unknown == nil && parts[1] != "" {
		t = t.In(zone)
	}
	return startime.Time(t), err
}

func decodeCollection(kind string, saved []any) (_ starlark.Value, err error) {
	values := make([]starlark.Value, len(saved))
	for i := range saved {
		if values[i], err = decode(saved[i]); err != nil {
			return nil, err
		}
	}
	switch kind {
	case "dict":
		dict := starlark.NewDict(len(values) / 2)
		for pair := range slices.Chunk(values, 2) {
			err = errors.Join(err, dict.SetKey(pair[0], pair[1]))
		}
		return dict, err
	case "set":
		set := starlark.NewSet(len(values))
		for _, value := range values {
			err = errors.Join(err, set.Insert(value))
		}
		return set, err
	case "tuple":
		return starlark.Tuple(values), nil
	}
	return starlark.NewList(values), nil
}
