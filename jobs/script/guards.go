package script

import (
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// native is a function of Go that scripts can call.
type native func(c *call, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error)

func (f native) builtin(name string) *starlark.Builtin {
	return starlark.NewBuiltin(name, func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		return f(callOf(thread), args, kwargs)
	})
}

// guards are what rewritten code calls.
var guards = map[string]native{
	"$+": arithmetic(syntax.PLUS), "$+=": augmented(syntax.PLUS),
	"$*": arithmetic(syntax.STAR), "$*=": augmented(syntax.STAR),
	"$%": arithmetic(syntax.PERCENT), "$%=": augmented(syntax.PERCENT),
	"$|": arithmetic(syntax.PIPE), "$|=": augmented(syntax.PIPE),
	"$<": ordering(syntax.LT), "$<=": ordering(syntax.LE),
	"$>": ordering(syntax.GT), "$>=": ordering(syntax.GE),
	"$==": equality(true), "$!=": equality(false),
	"$in": membership(true), "$not in": membership(false),
	"$call": invoke, "$method": method, "$spread": spread, "$made": made,
	"$building": building, "$element": element, "$built": built,
}

func arithmetic(op syntax.Token) native {
	return func(c *call, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
		if err := c.chargeOperation(op, args[0], args[1]); err != nil {
			return nil, err
		}
		return starlark.Binary(op, args[0], args[1])
	}
}

// augmented only charges, and leaves the assignment to Starlark, which extends lists in place.
func augmented(op syntax.Token) native {
	return func(c *call, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
		if _, isList := args[0].(*starlark.List); isList && op == syntax.PLUS {
			return spread(c, args[1:], nil)
		}
		return args[1], c.chargeOperation(op, args[0], args[1])
	}
}

func ordering(op syntax.Token) native {
	return func(c *call, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
		x, y := args[0], args[1]
		if c.filter && (x == starlark.None || y == starlark.None) {
			return starlark.False, nil
		}
		holds, err := starlark.Compare(op, likeFloat(x, y), likeFloat(y, x))
		return starlark.Bool(holds), err
	}
}

// likeFloat spares price < 20 the exact fractions through which Starlark compares a float with an int.
func likeFloat(x, other starlark.Value) starlark.Value {
	if _, ok := other.(starlark.Float); ok {
		if whole, ok := x.(starlark.Int); ok {
			if small, ok := whole.Int64(); ok && small == int64(int32(small)) {
				return starlark.Float(small)
			}
		}
	}
	return x
}

func equality(want bool) native {
	return func(_ *call, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
		same, err := equal(args[0], args[1], starlark.CompareLimit)
		return starlark.Bool(same == want), err
	}
}

func membership(want bool) native {
	return func(c *call, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
		found, err := contains(c, args[1], args[0])
		return starlark.Bool(found == want), err
	}
}

func contains(c *call, container, wanted starlark.Value) (bool, error) {
	switch container := container.(type) {
	case *object:
		_, found, err := container.lookup(wanted)
		return found, err
	case *starlark.List:
		for i := range container.Len() {
			c.work(bytesPerStep)
			if same, err := equal(container.Index(i), wanted, starlark.CompareLimit); same || err != nil {
				return same, err
			}
		}
		return false, nil
	case starlark.String:
		c.work(len(container) / 8)
	}
	found, err := starlark.Binary(syntax.IN, wanted, container)
	return found == starlark.True, err
}

func invoke(c *call, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	callee, args := args[0], args[1:]
	// Each call in a script takes two frames: its own and this guard's.
	if c.thread.CallStackDepth() > 2*maxCallDepth {
		return nil, errDepth
	}
	builtin, ok := callee.(*starlark.Builtin)
	if !ok {
		return starlark.Call(&c.thread, callee, args, kwargs)
	}
	if err := c.chargeBuiltin(builtin, args, kwargs); err != nil {
		return nil, err
	}
	result, err := starlark.Call(&c.thread, builtin, args, kwargs)
	if err != nil || slices.Contains(returnsExisting, builtin.Name()) {
		return result, err
	}
	return made(c, starlark.Tuple{result}, nil)
}

func spread(c *call, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
	return args[0], c.charge(times(slotBytes, count(args[0])))
}

// made charges for a value that exists already. It is at most a few times the size of its sources.
func made(c *call, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
	return args[0], c.charge(shallowBytes(args[0]))
}

func building(c *call, _ starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
	return starlark.MakeInt(len(c.building)), nil
}

func element(c *call, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
	c.building = append(c.building, args[0])
	return args[0], nil
}

func built(c *call, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
	start, err := starlark.AsInt32(args[0])
	c.building = slices.Delete(c.building, start, len(c.building))
	return args[1], err
}
