package model

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Problem is one fault in a definition.
type Problem struct {
	// Path names the key, as in pages[0].follow[1].css.
	Path string `json:"path"`
	// Line counts from 1 in the definition's text. Compilers leave it to definition.Locate.
	Line int `json:"line"`
	// Offset is the line within a value of several lines, such as the script, from 1.
	Offset int `json:"-"`
	// Message says what is wrong, then the likely fix.
	Message string `json:"message"`
}

func (p Problem) String() string {
	text := p.Message
	if p.Path != "" {
		text = p.Path + ": " + text
	}
	if p.Line > 0 {
		text = fmt.Sprintf("line %d: %s", p.Line, text)
	}
	return text
}

// Problems is every fault found in a definition.
type Problems []Problem

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// Err is nil when there is no problem.
func (ps Problems) Err() error {
	if len(ps) == 0 {
		return nil
	}
	return ps
}

// Add records a problem at path.
func (ps *Problems) Add(path, format string, args ...any) {
	*ps = append(*ps, Problem{Path: path, Message: fmt.Sprintf(format, args...)})
}

// Check records err, if any, at path, and reports whether there was none.
func (ps *Problems) Check(path string, err error) bool {
	if err != nil {
		ps.Add(path, "%v", err)
	}
	return err == nil
}

// OneOf records a problem unless value is empty or among the choices.
func (ps *Problems) OneOf(path, value string, choices ...string) {
	if value != "" && !slices.Contains(choices, value) {
		ps.Add(path, "%q is not known; %s", value, Suggest(value, choices))
	}
}

// OnlyKeys records a problem for each key set in the struct options that is not allowed.
// It serves types such as Stage and Plugin, where one key decides which others apply.
func (ps *Problems) OnlyKeys(path, owner string, options any, allowed ...string) {
	value := reflect.ValueOf(options)
	for field, set := range value.Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if !set.IsZero() && !slices.Contains(allowed, key) {
			ps.Add(path+"."+key, "%s has no option %q; it takes %s", owner, key, strings.Join(allowed, ", "))
		}
	}
}
