// Package script runs a spider's Starlark: its script and its one-line expressions.
// Every call is limited in steps, time and memory, and can be cancelled.
package script

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"trawl.example/trawl/model"
)

const (
	scriptFile     = "script"
	expressionFile = "expression"
)

var dialect = &syntax.FileOptions{Set: true, While: true, TopLevelControl: true, GlobalReassign: true, Recursion: true}

// Env is what a script can see of the world. Every field is optional.
type Env struct {
	Params model.Object
	// Now is the clock behind time.now(). Defaults to the real one.
	Now func() time.Time
	// Location is the spider's time zone. Defaults to UTC.
	Location *time.Location
	// Log receives the lines of log() and print().
	Log func(string)
	// Builtins are further names that the script and every expression can use.
	Builtins starlark.StringDict
}

func (e Env) withDefaults() Env {
	if e.Now == nil {
		e.Now = time.Now
	}
	if e.Location == nil {
		e.Location = time.UTC
	}
	if e.Log == nil {
		e.Log = func(string) {}
	}
	return e
}

// Module is a compiled script. It is safe for concurrent use.
type Module struct {
	env     Env
	globals starlark.StringDict
	// scope is the built-in names and the script's globals.
	scope starlark.StringDict
	// broken is the source of a script that did not compile. Its names are taken on
	// trust, so that one fault in it is not reported again at every use.
	broken   string
	calls    sync.Pool
	patterns patterns
	// heavy admits one call at a time to a large amount of memory.
	heavy chan struct{}
}

// Compile compiles a script and runs its top level. The module is never nil.
func Compile(source string, env Env) (*Module, model.Problems) {
	m := &Module{env: env.withDefaults(), heavy: make(chan struct{}, 1)}
	m.calls.New = func() any { return newCall(m) }
	m.scope = builtins(m.env)
	if err := m.load(source); err != nil {
		m.broken = source
		return m, scriptProblems(err, source, m.scope)
	}
	return m, nil
}

func (m *Module) load(source string) error {
	file, err := dialect.Parse(scriptFile, source, 0)
	if err != nil {
		return err
	}
	file.Stmts = guardStatements(file.Stmts)
	if m.globals, err = m.execute(file, m.scope.Has); err != nil {
		return err
	}
	m.globals.Freeze()
	m.scope = maps.Clone(m.scope)
	maps.Copy(m.scope, m.globals)
	return nil
}

func (m *Module) execute(file *syntax.File, known func(string) bool) (globals starlark.StringDict, err error) {
	program, err := starlark.FileProgram(file, known)
	if err != nil {
		return nil, err
	}
	err = m.run(context.Background(), new(Func), func(thread *starlark.Thread) error {
		globals, err = program.Init(thread, m.scope)
		return err
	})
	return globals, err
}

// Expr compiles an expression of the given names, which become the arguments of Call.
func (m *Module) Expr(source string, names ...string) (*Func, error) {
	source = strings.TrimSpace(source)
	body, err := parseExpression(source)
	if err != nil {
		return nil, expressionError(err, source, nil, nil)
	}
	lambda := &syntax.LambdaExpr{Lambda: syntax.Start(body), Body: guard(body)}
	for _, name := range names {
		lambda.Params = append(lambda.Params, identifier(name, lambda.Lambda))
	}
	file := &syntax.File{Path: expressionFile, Options: dialect, Stmts: []syntax.Stmt{assign(identifier("$", lambda.Lambda), lambda)}}
	globals, err := m.execute(file, func(name string) bool { return m.scope.Has(name) || mentions(m.broken, name) })
	if err != nil {
		return nil, expressionError(err, source, names, m.scope)
	}
	return &Func{module: m, fn: globals["$"], used: usedParams(lambda)}, nil
}

func parseExpression(source string) (syntax.Expr, error) {
	if strings.Contains(source, "\n") {
		source = "(" + source + "\n)"
	}
	return dialect.ParseExpr(expressionFile, source, 0)
}

func usedParams(lambda *syntax.LambdaExpr) (used []string) {
	syntax.Walk(lambda.Body, func(node syntax.Node) bool {
		if name, ok := node.(*syntax.Ident); ok {
			if binding, ok := name.Binding.(*resolve.Binding); ok && slices.Contains(lambda.Params, syntax.Expr(binding.First)) {
				used = append(used, name.Name)
			}
		}
		return true
	})
	return used
}

// Filter is Expr, but an ordering comparison with None is false, in the functions that it calls too.
func (m *Module) Filter(source string, names ...string) (*Func, error) {
	f, err := m.Expr(source, names...)
	if err == nil {
		f.filter = true
	}
	return f, err
}

// Func finds a function of the script that can be called with so many arguments.
func (m *Module) Func(name string, params int) (*Func, error) {
	if mentions(m.broken, name) {
		return &Func{module: m, fn: starlark.None}, nil
	}
	fn, ok := m.globals[name].(*starlark.Function)
	if !ok {
		return nil, fmt.Errorf("the script has no function %q; %s", name, m.suggestFunction(name))
	}
	if least, most := arity(fn); params < least || params > most && !fn.HasVarargs() {
		return nil, fmt.Errorf("the function %s takes %d arguments, but is called here with %d", name, most, params)
	}
	return &Func{module: m, fn: fn}, nil
}

func (m *Module) suggestFunction(name string) string {
	functions := slices.DeleteFunc(m.globals.Keys(), func(key string) bool { return m.globals[key].Type() != "function" })
	if len(functions) == 0 {
		return fmt.Sprintf("add def %s(...) under the key script", name)
	}
	return model.Suggest(name, functions)
}

func arity(fn *starlark.Function) (least, most int) {
	most = fn.NumParams() - fn.NumKwonlyParams()
	if fn.HasVarargs() {
		most--
	}
	if fn.HasKwargs() {
		most--
	}
	for least < most && fn.ParamDefault(least) == nil {
		least++
	}
	return least, most
}
