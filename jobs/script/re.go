package script

import (
	"fmt"
	"regexp"
	"sync"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
)

// The flags have Python's values.
const (
	ignoreCase = 2
	multiline  = 8
	dotAll     = 16
	ascii      = 256

	maxPatternsKept = 512
	// patternCost is how much slower a pattern reads text than a copy does.
	patternCost = 16
)

// patternCall is a function of re with its arguments.
type patternCall struct {
	*call
	pattern     *regexp.Regexp
	text        string
	replacement starlark.Value
	// count is the most replacements or splits; 0 is no limit.
	count int
}

type patternFunction struct {
	run func(patternCall) (starlark.Value, error)
	// frame wraps the pattern, to anchor it.
	frame string
	// count names the optional argument that limits the matches.
	count string
}

var patternFunctions = map[string]patternFunction{
	"search":    {run: search, frame: `%s`},
	"match":     {run: search, frame: `\A(?:%s)`},
	"fullmatch": {run: search, frame: `\A(?:%s)\z`},
	"findall":   {run: findAll, frame: `%s`},
	"finditer":  {run: findIter, frame: `%s`},
	"split":     {run: split, frame: `%s`, count: "maxsplit?"},
	"sub":       {run: substitute, frame: `%s`, count: "count?"},
}

// patterns keeps a module's compiled patterns.
type patterns struct {
	mu       sync.RWMutex
	compiled map[patternKey]*regexp.Regexp
}

type patternKey struct {
	source, frame string
	flags         int
}

func (p *patterns) get(key patternKey) (*regexp.Regexp, error) {
	p.mu.RLock()
	pattern := p.compiled[key]
	p.mu.RUnlock()
	if pattern != nil {
		return pattern, nil
	}
	pattern, err := key.compile()
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.compiled == nil || len(p.compiled) >= maxPatternsKept {
		p.compiled = map[patternKey]*regexp.Regexp{}
	}
	p.compiled[key] = pattern
	return pattern, nil
}

func (k patternKey) compile() (*regexp.Regexp, error) {
	// The pattern is tried alone first, so that an error quotes what the user wrote.
	if _, err := Regexp(k.source); err != nil {
		return nil, err
	}
	source := k.source
	if k.flags&ascii == 0 {
		source = withUnicodeClasses(source)
	}
	for flag, prefix := range map[int]string{ignoreCase: "(?i)", multiline: "(?m)", dotAll: "(?s)"} {
		if k.flags&flag != 0 {
			source = prefix + source
		}
	}
	return Regexp(fmt.Sprintf(k.frame, source))
}

func reModule() starlark.Value {
	functions := map[string]native{"compile": compilePattern, "escape": escapePattern}
	for name, function := range patternFunctions {
		functions[name] = function.native("re." + name)
	}
	module := newModule("re", functions)
	for name, flag := range map[string]int{
		"I": ignoreCase, "IGNORECASE": ignoreCase, "M": multiline, "MULTILINE": multiline, "S": dotAll, "DOTALL": dotAll, "A": ascii, "ASCII": ascii,
	} {
		module.Members[name] = starlark.MakeInt(flag)
	}
	return module
}

func (f patternFunction) native(name string) native {
	return func(c *call, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		p, key := patternCall{call: c}, patternKey{frame: f.frame}
		var source starlark.Value
		params := []any{"pattern", &source}
		if name == "re.sub" {
			params = append(params, "repl", &p.replacement)
		}
		if params = append(params, "string", &p.text); f.count != "" {
			params = append(params, f.count, &p.count)
		}
		err := starlark.UnpackArgs(name, args, kwargs, append(params, "flags?", &key.flags)...)
		if err != nil {
			return nil, err
		}
		if p.pattern, err = c.pattern(source, key); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		c.work(patternCost * len(p.text))
		return f.run(p)
	}
}

func (c *call) pattern(source starlark.Value, key patternKey) (*regexp.Regexp, error) {
	switch source := source.(type) {
	case starlark.String:
		key.source = string(source)
	case compiledPattern:
		key.source, key.flags = source.key.source, source.key.flags
	default:
		return nil, fmt.Errorf("got %s, want a pattern", source.Type())
	}
	return c.module.patterns.get(key)
}

// compiledPattern is the result of re.compile, whose methods are the module's functions.
type compiledPattern struct {
	*starlarkstruct.Module
	key patternKey
}

func (compiledPattern) Type() string { return "pattern" }

func compilePattern(c *call, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	p := compiledPattern{Module: newModule("pattern", nil), key: patternKey{frame: `%s`}}
	if err := starlark.UnpackArgs("re.compile", args, kwargs, "pattern", &p.key.source, "flags?", &p.key.flags); err != nil {
		return nil, err
	}
	p.Members["pattern"] = starlark.String(p.key.source)
	for name, function := range patternFunctions {
		p.Members[name] = function.native("re." + name).boundTo(p).builtin(name)
	}
	_, err := c.module.patterns.get(p.key)
	return p, err
}

func escapePattern(_ *call, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var text string
	err := starlark.UnpackPositionalArgs("re.escape", args, kwargs, 1, &text)
	return starlark.String(regexp.QuoteMeta(text)), err
}
