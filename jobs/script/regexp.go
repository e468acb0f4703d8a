package script

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
)

var (
	lookaround    = regexp.MustCompile(`\(\?<?[=!]`)
	backreference = regexp.MustCompile(`^\\[1-9k]|^\(\?P=`)
)

// Regexp compiles an RE2 pattern. Its errors show how to do without what RE2 lacks.
func Regexp(pattern string) (*regexp.Regexp, error) {
	compiled, err := regexp.Compile(pattern)
	fault, ok := errors.AsType[*syntax.Error](err)
	switch {
	case !ok:
		return compiled, err
	case lookaround.MatchString(pattern):
		return nil, errors.New(`lookaround such as (?=, (?!, (?<= and (?<! is not supported; match the surrounding text too, ` +
			`and put a capture group around the part that you want: Price: (\d+) in place of (?<=Price: )\d+`)
	case backreference.MatchString(fault.Expr) || strings.Contains(pattern, "(?P="):
		return nil, errors.New(`a backreference such as \1 is not supported; write out the choices, ` +
			`and put a capture group around the part that you want: ["']([^"']*)["'] in place of (["'])(.*?)\1`)
	case fault.Expr == `\Z`:
		return nil, errors.New(`\Z is not supported; write \z for the end of the text`)
	case fault.Expr == `\u`:
		return nil, errors.New(`\u is not supported; write \x{00a0} in place of \u00a0`)
	}
	return nil, fmt.Errorf("the pattern does not parse: %s in `%s`", fault.Code, fault.Expr)
}
