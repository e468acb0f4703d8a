package extract

import (
	"fmt"

	"go.starlark.net/starlark"

	"trawl.example/trawl/jobs/script"
	"trawl.example/trawl/model"
)

// opaque is the part of starlark.Value that our own types share.
type opaque string

func (o opaque) Type() string          { return string(o) }
func (o opaque) String() string        { return "<" + string(o) + ">" }
func (opaque) Freeze()                 {}
func (opaque) Truth() starlark.Bool    { return true }
func (o opaque) Hash() (uint32, error) { return 0, fmt.Errorf("unhashable type: %s", o.Type()) }

// method is a method of a value of type T, called from a script.
type method[T any] func(receiver T, call arguments) (starlark.Value, error)

// arguments are those of one call.
type arguments struct {
	thread *starlark.Thread
	name   string
	args   starlark.Tuple
	kwargs []starlark.Tuple
}

func (a arguments) unpack(pairs ...any) error {
	return starlark.UnpackArgs(a.name, a.args, a.kwargs, pairs...)
}

// bind is nil for a nil method, which is how a value says that it has no such attribute.
func (m method[T]) bind(name string, receiver T) starlark.Value {
	if m == nil {
		return nil
	}
	return starlark.NewBuiltin(name, func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		return m(receiver, arguments{thread, name, args, kwargs})
	})
}

// objectArgument takes a dict.
type objectArgument struct {
	model.Object
	digits *script.Digits
}

func (p *pageValue) object() objectArgument { return objectArgument{digits: &p.digits} }

func (o *objectArgument) Unpack(value starlark.Value) error {
	converted, err := o.digits.ToValue(value)
	object, isObject := converted.(model.Object)
	if err == nil && !isObject {
		err = fmt.Errorf("got %s, want dict", value.Type())
	}
	o.Object = object
	return err
}
