package script

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"strconv"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
	"go.starlark.net/syntax"
)

func builtins(env Env) starlark.StringDict {
	scope := members(guards)
	maps.Copy(scope, members(map[string]native{
		"log": logLine, "print": logLine, "fail": fail, "sum": sum, "round": round, "pow": pow, "type": typeName, "isinstance": isInstance, "ical": ical,
	}))
	scope["params"] = FromValue(env.Params)
	scope["params"].Freeze()
	scope["json"] = jsonModule()
	scope["time"] = timeModule()
	scope["re"] = reModule()
	scope["url"] = urlModule()
	maps.Copy(scope, env.Builtins)
	return scope
}

func members(functions map[string]native) starlark.StringDict {
	dict := make(starlark.StringDict, len(functions))
	for name, function := range functions {
		dict[name] = function.builtin(name)
	}
	return dict
}

func newModule(name string, functions map[string]native) *starlarkstruct.Module {
	return &starlarkstruct.Module{Name: name, Members: members(functions)}
}

func line(args starlark.Tuple) string {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = plainText(arg)
	}
	return strings.Join(words, " ")
}

func logLine(c *call, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
	// A line costs many steps, so that a loop cannot write millions.
	const stepsPerLine = 1000
	c.work(stepsPerLine * bytesPerStep)
	c.module.env.Log(line(args))
	return starlark.None, nil
}

func fail(_ *call, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
	if len(args) == 0 {
		return nil, errors.New("fail() was called")
	}
	return nil, errors.New(line(args))
}

func sum(c *call, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var values starlark.Iterable
	var total starlark.Value = starlark.MakeInt(0)
	err := starlark.UnpackArgs("sum", args, kwargs, "iterable", &values, "start?", &total)
	if err != nil {
		return nil, err
	}
	add := arithmetic(syntax.PLUS)
	for value := range starlark.Elements(values) {
		switch value {
		case starlark.True:
			value = starlark.MakeInt(1)
		case starlark.False:
			continue
		}
		if total, err = add(c, starlark.Tuple{total, value}, nil); err != nil {
			return nil, err
		}
		if err = c.poll(); err != nil {
			return nil, err
		}
	}
	return total, nil
}

// round rounds halves to even, as Python does.
func round(_ *call, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var number starlark.Value
	digits := math.MinInt
	if err := starlark.UnpackArgs("round", args, kwargs, "number", &number, "ndigits??", &digits); err != nil {
		return nil, err
	}
	float, ok := starlark.AsFloat(number)
	_, whole := number.(starlark.Int)
	switch {
	case !ok:
		return nil, fmt.Errorf("round: got %s, want a number", number.Type())
	case whole && (digits >= 0 || digits == math.MinInt):
		return number, nil
	case digits == math.MinInt:
		return starlark.NumberToInt(starlark.Float(math.RoundToEven(float)))
	case digits < 0:
		unit := math.Pow10(min(-digits, 308))
		return starlark.NumberToInt(starlark.Float(math.RoundToEven(float/unit) * unit))
	}
	rounded, err := strconv.ParseFloat(strconv.FormatFloat(float, 'f', min(digits, 400), 64), 64)
	return starlark.Float(rounded), err
}

func pow(_ *call, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var base, exponent starlark.Value
	if err := starlark.UnpackPositionalArgs("pow", args, kwargs, 2, &base, &exponent); err != nil {
		return nil, err
	}
	whole, isWhole := base.(starlark.Int)
	if power, err := starlark.AsInt32(exponent); isWhole && err == nil && power >= 0 {
		if times(whole.BigInt().BitLen(), power) > maxIntBits {
			return nil, errBigInt
		}
		return starlark.MakeBigInt(new(big.Int).Exp(whole.BigInt(), big.NewInt(int64(power)), nil)), nil
	}
	x, baseOK := starlark.AsFloat(base)
	y, exponentOK := starlark.AsFloat(exponent)
	if !baseOK || !exponentOK {
		return nil, fmt.Errorf("pow: got %s and %s, want numbers", base.Type(), exponent.Type())
	}
	return starlark.Float(math.Pow(x, y)), nil
}

// typeName calls an object a dict, which is how it behaves.
func typeName(_ *call, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var value starlark.Value
	if err := starlark.UnpackPositionalArgs("type", args, kwargs, 1, &value); err != nil {
		return nil, err
	}
	return starlark.String(plain(value).Type()), nil
}

func isInstance(_ *call, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var value, kind starlark.Value
	if err := starlark.UnpackPositionalArgs("isinstance", args, kwargs, 2, &value, &kind); err != nil {
		return nil, err
	}
	kinds, ok := kind.(starlark.Tuple)
	if !ok {
		kinds = starlark.Tuple{kind}
	}
	for _, kind := range kinds {
		constructor, ok := kind.(*starlark.Builtin)
		if !ok {
			return nil, fmt.Errorf("isinstance: got %s, want a type such as str, int, list or dict", kind.Type())
		}
		if name := plain(value).Type(); name == constructor.Name() || name == "string" && constructor.Name() == "str" {
			return starlark.True, nil
		}
	}
	return starlark.False, nil
}
