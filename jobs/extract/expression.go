package extract

import (
	"fmt"
	"regexp"
	"slices"

	"go.starlark.net/starlark"

	"trawl.example/trawl/jobs/script"
	"trawl.example/trawl/model"
)

// expression is an expr or a where.
type expression struct {
	path string
	fn   *script.Func
	// names are its arguments. Those that it never mentions are "", and are not built.
	names []string
}

// expression is nil for no source. Besides the given names, every expression can read page.
func (c *compiler) expression(path, source string, names ...string) *expression {
	return c.compileWith(c.module.Expr, path, source, names)
}

func (c *compiler) filter(path, source string, names ...string) *expression {
	return c.compileWith(c.module.Filter, path, source, names)
}

var (
	pageName = regexp.MustCompile(`\bpage\b`)
	// aboutPage finds the uses of page that do not read its body.
	aboutPage = regexp.MustCompile(`\bpage\.(url|status|headers|data|depth)\b`)
)

func (c *compiler) compileWith(compile func(string, ...string) (*script.Func, error), path, source string, names []string) *expression {
	if source == "" {
		return nil
	}
	names = slices.Concat(names, []string{"page"})
	fn, err := compile(source, names...)
	if !c.Check(path, err) {
		return nil
	}
	if fn.Uses("page") && pageName.MatchString(aboutPage.ReplaceAllString(source, "")) {
		c.current.readsWhole = true
	}
	for i, name := range names {
		if !fn.Uses(name) {
			names[i] = ""
		}
	}
	return &expression{path, fn, names}
}

func (e *expression) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", e.path, err)
}

// evaluate gives None once the page has failed. The fields are item, or a follow rule's data.
func (r *reader) evaluate(e *expression, fields model.Object, value any) starlark.Value {
	if r.err != nil {
		return starlark.None
	}
	args := make([]starlark.Value, len(e.names))
	for i, name := range e.names {
		switch name {
		case "item", "data":
			args[i] = script.FromValue(fields)
		case "value":
			args[i] = script.FromValue(value)
		case "page":
			args[i] = r.pageValue()
		default:
			args[i] = starlark.None
		}
	}
	result, err := e.fn.Call(r.pageValue().ctx, args...)
	if err != nil {
		r.fail(e.wrap(err))
		return starlark.None
	}
	return result
}

func (r *reader) passes(where *expression, fields model.Object) bool {
	return where == nil || bool(r.evaluate(where, fields, nil).Truth())
}
