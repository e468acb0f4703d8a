package script

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"trawl.example/trawl/model"
)

// lineError is a failure at run time, with the place in the script if it lies there.
type lineError struct {
	stack starlark.CallStack
	cause error
}

func (e *lineError) Unwrap() error { return e.cause }

func (e *lineError) Error() string {
	if frame, ok := e.frame(); ok {
		return fmt.Sprintf("script line %d, in %s: %v", frame.Pos.Line, frame.Name, e.cause)
	}
	return e.cause.Error()
}

func (e *lineError) frame() (starlark.CallFrame, bool) {
	for _, frame := range slices.Backward(e.stack) {
		if frame.Pos.Filename() == scriptFile {
			return frame, true
		}
	}
	return starlark.CallFrame{}, false
}

func stackOf(err error) starlark.CallStack {
	if failure, ok := errors.AsType[*starlark.EvalError](err); ok {
		return failure.CallStack
	}
	return nil
}

func callError(err error) *lineError {
	if placed, ok := errors.AsType[*lineError](err); ok {
		return placed
	}
	return &lineError{stack: stackOf(err), cause: err}
}

func scriptProblems(err error, source string, scope starlark.StringDict) model.Problems {
	problems := compileProblems(err, source, word.FindAllString(source, -1), scope)
	if problems == nil {
		failure := callError(err)
		frame, _ := failure.frame()
		problems = model.Problems{{Offset: int(frame.Pos.Line), Message: failure.cause.Error()}}
	}
	for i := range problems {
		problems[i].Path = "script"
	}
	return problems
}

func expressionError(err error, source string, names []string, scope starlark.StringDict) error {
	var messages []string
	for _, problem := range compileProblems(err, source, names, scope) {
		messages = append(messages, problem.Message)
	}
	if messages == nil {
		return err
	}
	return errors.New(strings.Join(slices.Compact(messages), "; also, "))
}

func compileProblems(err error, source string, names []string, scope starlark.StringDict) (problems model.Problems) {
	if fault, ok := errors.AsType[syntax.Error](err); ok {
		return model.Problems{{Offset: int(fault.Pos.Line), Message: fault.Msg + syntaxHint(source, int(fault.Pos.Line))}}
	}
	faults, _ := errors.AsType[resolve.ErrorList](err)
	for _, fault := range faults {
		message := fault.Msg
		if rest, ok := strings.CutPrefix(message, "undefined: "); ok {
			name, _, _ := strings.Cut(rest, " ")
			message = fmt.Sprintf("the name %q is not known; %s", name, nameHint(name, names, scope))
		}
		problems = append(problems, model.Problem{Offset: int(fault.Pos.Line), Message: message})
	}
	return problems
}

var word = regexp.MustCompile(`[\pL_][\pL\d_]*`)

func mentions(source, name string) bool {
	return slices.Contains(word.FindAllString(source, -1), name)
}

var otherSpellings = map[string]string{
	"null": "None", "nil": "None", "response": "page", "datetime": "time", "urllib": "url",
	"urljoin": "url.urljoin", "map": "[f(x) for x in list]", "filter": "[x for x in list if f(x)]",
}

func nameHint(name string, names []string, scope starlark.StringDict) string {
	if spelling, ok := otherSpellings[name]; ok {
		return "write " + spelling
	}
	known := slices.Concat(names, scope.Keys(), starlark.Universe.Keys())
	known = slices.DeleteFunc(known, func(other string) bool { return other == name || strings.HasPrefix(other, "$") })
	hint := model.Suggest(name, known)
	if !strings.HasPrefix(hint, "did you mean") {
		hint = "define it in the script, or put text in quotes"
	}
	if slices.Contains(names, "item") {
		return "a field is read as item." + name + "; otherwise " + hint
	}
	return hint
}

// syntaxHints explain habits of Python and JavaScript that Starlark does not share.
var syntaxHints = []struct{ pattern, hint string }{
	{`^\s*(import|from)\s`, "there is no import: json, re, time and url are always there"},
	{`^\s*(try|except|raise)\b`, "there are no exceptions: test the value first, or call fail()"},
	{`^\s*yield\b`, "write emit(item) or follow(url) in place of yield"},
	{`\bis\s+(not\s+)?(None|True|False)`, "write == or != in place of is"},
	{`\bf["']`, `there are no f-strings: write "{}".format(x) or "%s" % x`},
	{`[\w)]\s*\*\*\s*[\w(]`, "write pow(x, y) in place of x ** y"},
	{`&&|\|\|`, "write and, or and not"},
	{`["'][^"']*\\[dDsSwW.(]`, `put r before a pattern's opening quote, as in r"\d+"`},
	{`\w\([^\[]*\sfor\s`, "put square brackets around x for x in list"},
	{`[<>]=?\s*[\w.]+\s*[<>]`, "write a < b and b < c in place of a < b < c"},
	{`^(\s*(if|elif|while)\s.*|\w+\.[\w.]+)\s*[^=!<>]=[^=]`, "compare with ==, not ="},
}

func syntaxHint(source string, line int) string {
	lines := strings.Split(source, "\n")
	text := lines[max(0, min(line, len(lines))-1)]
	for _, habit := range syntaxHints {
		if regexp.MustCompile(habit.pattern).MatchString(text) {
			return "; " + habit.hint
		}
	}
	return ""
}
