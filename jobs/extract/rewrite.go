package extract

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"trawl.example/trawl/model"
)

// rewrites are the steps regex, replace and map.
type rewrites struct {
	regex    *regexp.Regexp
	replace  []replacement
	mappings []mapping
}

type replacement struct {
	pattern *regexp.Regexp
	with    string
}

type mapping struct {
	pattern *regexp.Regexp
	value   any
}

func (c *compiler) rewrites(path string, source model.Field) rewrites {
	return rewrites{
		regex:   c.pattern(path+".regex", source.Regex),
		replace: compileEach(path+".replace", source.Replace, c.replacement),
		mappings: compileEach(path+".map", source.Map, func(path string, entry model.Mapping) mapping {
			return mapping{c.pattern(path+".match", entry.Match), entry.Value}
		}),
	}
}

var groupReference = regexp.MustCompile(`\$\$|[$\\](\d\d?)|\$\{(\w+)\}|\$`)

// replacement spells out the groups, because Go would read $1st as a group named 1st, and drop the $ of $USD.
func (c *compiler) replacement(path string, source model.Replace) replacement {
	pattern := c.pattern(path+".pattern", source.Pattern)
	if source.Pattern == "" {
		c.Add(path, "replace needs a pattern")
	}
	with := groupReference.ReplaceAllStringFunc(source.With, func(reference string) string {
		group := strings.Trim(reference, `$\{}`)
		if group == "" {
			return "$$"
		}
		if pattern != nil {
			c.Check(path+".with", checkGroup(pattern, group))
		}
		return "${" + group + "}"
	})
	return replacement{pattern, with}
}

func checkGroup(pattern *regexp.Regexp, group string) error {
	if number, err := strconv.Atoi(group); err == nil && number <= pattern.NumSubexp() || pattern.SubexpIndex(group) >= 0 {
		return nil
	}
	return fmt.Errorf("the pattern has no group %s; for a dollar sign, write $$", group)
}

func (w *rewrites) any() bool { return w.regex != nil || w.replace != nil || w.mappings != nil }

// apply appends what becomes of one match: nothing if regex does not fit it, and with many, each part that fits.
func (w *rewrites) apply(values []any, value any, many bool) []any {
	if !w.any() || value == nil {
		return append(values, value)
	}
	if list, isList := value.([]any); isList {
		rewritten := []any{}
		for _, element := range list {
			rewritten = w.apply(rewritten, element, many)
		}
		return append(values, rewritten)
	}
	if w.regex == nil {
		return w.appendRewritten(values, value, many)
	}
	for _, groups := range w.matches(model.Text(value), many) {
		if part := strings.TrimSpace(firstGroup(groups)); part != "" {
			values = w.appendRewritten(values, part, many)
		}
	}
	return values
}

func (w *rewrites) matches(text string, many bool) [][]string {
	if many {
		return w.regex.FindAllStringSubmatch(text, -1)
	}
	return w.regex.FindAllStringSubmatch(text, 1)
}

// firstGroup is the first that took part, so that (\d+) EUR|EUR (\d+) works both ways round.
func firstGroup(groups []string) string {
	if len(groups) == 1 {
		return groups[0]
	}
	return groups[1+max(0, slices.IndexFunc(groups[1:], func(group string) bool { return group != "" }))]
}

// appendRewritten runs replace and map. A value that they empty is left out of a list. Alone it
// stays, as null, so that the field does not move on to its next match.
func (w *rewrites) appendRewritten(values []any, value any, many bool) []any {
	text := model.Text(value)
	if len(w.replace) > 0 {
		for _, r := range w.replace {
			text = r.pattern.ReplaceAllString(text, r.with)
		}
		text = strings.TrimSpace(text)
		if value = text; text == "" {
			value = nil
		}
	}
	if i := slices.IndexFunc(w.mappings, func(m mapping) bool { return m.pattern == nil || m.pattern.MatchString(text) }); i >= 0 {
		value = w.mappings[i].value
	}
	if value == nil && many {
		return values
	}
	return append(values, value)
}
