package script

import (
	"context"
	"fmt"
	"slices"

	"go.starlark.net/starlark"
)

// Func is an expression or a function of the script. It is safe for concurrent use.
type Func struct {
	module   *Module
	fn       starlark.Value
	used     []string
	filter   bool
	patience patience
}

// Call runs the function within the limits. Its errors give the script's line.
func (f *Func) Call(ctx context.Context, args ...starlark.Value) (result starlark.Value, err error) {
	err = f.module.run(ctx, f, func(thread *starlark.Thread) error {
		result, err = starlark.Call(thread, f.fn, args, nil)
		return err
	})
	if err != nil {
		return nil, callError(err)
	}
	return result, nil
}

// Test calls the function and gives the truth of its result.
func (f *Func) Test(ctx context.Context, args ...starlark.Value) (bool, error) {
	result, err := f.Call(ctx, args...)
	return err == nil && bool(result.Truth()), err
}

// Uses reports whether an expression mentions one of its names.
func (f *Func) Uses(name string) bool { return slices.Contains(f.used, name) }

// Context gives a built-in function the context of the call that reached it.
func Context(thread *starlark.Thread) context.Context { return callOf(thread).ctx }

func (m *Module) run(ctx context.Context, f *Func, body func(*starlark.Thread) error) (err error) {
	c := m.calls.Get().(*call)
	c.begin(ctx, f)
	defer func() {
		// A fault in a built-in function fails one call, not the server and its other runs.
		if fault := recover(); fault != nil {
			err = fmt.Errorf("internal error in a script: %v", fault)
		}
		c.end()
		m.calls.Put(c)
	}()
	if err = body(&c.thread); err != nil && c.stopped != nil {
		return &lineError{stack: stackOf(err), cause: c.stopped}
	}
	return err
}
