package script

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/starlark"
)

// match is Python's match object.
type match struct {
	pattern *regexp.Regexp
	text    string
	spans   []int
}

var (
	_ starlark.HasAttrs = (*match)(nil)
	_ starlark.Mapping  = (*match)(nil)
)

func (m *match) String() string        { return fmt.Sprintf("<match %s>", m.group(0, starlark.None)) }
func (m *match) Type() string          { return "match" }
func (m *match) Freeze()               {}
func (m *match) Truth() starlark.Bool  { return true }
func (m *match) Hash() (uint32, error) { return 0, fmt.Errorf("unhashable type: %s", m.Type()) }
func (m *match) AttrNames() []string {
	return []string{"end", "group", "groupdict", "groups", "span", "start"}
}

func (m *match) group(i int, absent starlark.Value) starlark.Value {
	if m.spans[2*i] < 0 {
		return absent
	}
	return starlark.String(m.text[m.spans[2*i]:m.spans[2*i+1]])
}

func (m *match) groups(absent starlark.Value) starlark.Tuple {
	groups := make(starlark.Tuple, m.pattern.NumSubexp())
	for i := range groups {
		groups[i] = m.group(i+1, absent)
	}
	return groups
}

func (m *match) index(name string) (int, error) {
	i, err := strconv.Atoi(name)
	if err != nil {
		i = m.pattern.SubexpIndex(name)
	}
	if i < 0 || i > m.pattern.NumSubexp() {
		return 0, fmt.Errorf("the pattern has no group %s", name)
	}
	return i, nil
}

func (m *match) Get(key starlark.Value) (starlark.Value, bool, error) {
	i, err := m.index(plainText(key))
	return m.group(i, starlark.None), err == nil, err
}

func (m *match) Attr(name string) (starlark.Value, error) {
	if !slices.Contains(m.AttrNames(), name) {
		return nil, nil
	}
	return native(func(_ *call, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		var absent starlark.Value = starlark.None
		if name != "groups" && name != "groupdict" {
			return m.ofGroups(name, args)
		}
		if err := starlark.UnpackArgs(name, args, kwargs, "default?", &absent); err != nil || name == "groups" {
			return m.groups(absent), err
		}
		return m.named(absent), nil
	}).builtin(name), nil
}

func (m *match) named(absent starlark.Value) starlark.Value {
	dict := new(starlark.Dict)
	for i, name := range m.pattern.SubexpNames() {
		if name != "" {
			_ = dict.SetKey(starlark.String(name), m.group(i, absent)) // A new dict takes any text key.
		}
	}
	return dict
}

func (m *match) ofGroups(method string, keys starlark.Tuple) (starlark.Value, error) {
	if len(keys) == 0 {
		keys = starlark.Tuple{starlark.MakeInt(0)}
	}
	var results starlark.Tuple
	for _, key := range keys {
		i, err := m.index(plainText(key))
		if err != nil {
			return nil, err
		}
		span := starlark.Tuple{starlark.MakeInt(m.spans[2*i]), starlark.MakeInt(m.spans[2*i+1])}
		results = append(results, map[string]starlark.Value{"group": m.group(i, starlark.None), "span": span, "start": span[0], "end": span[1]}[method])
	}
	if len(results) == 1 {
		return results[0], nil
	}
	return results, nil
}

func search(p patternCall) (starlark.Value, error) {
	if spans := p.pattern.FindStringSubmatchIndex(p.text); spans != nil {
		return &match{p.pattern, p.text, spans}, nil
	}
	return starlark.None, nil
}

// each visits the matches, after charging for them.
func (p patternCall) each(visit func(*match) error) error {
	perMatch := entryBytes + 2*slotBytes*p.pattern.NumSubexp()
	most := maxMemory/perMatch + 1
	if p.count > 0 {
		most = min(most, p.count)
	}
	all := p.pattern.FindAllStringSubmatchIndex(p.text, most)
	err := p.charge(len(all) * perMatch)
	for i := 0; i < len(all) && err == nil; i++ {
		err = visit(&match{p.pattern, p.text, all[i]})
	}
	return err
}

func (p patternCall) list(element func(*match) starlark.Value) (starlark.Value, error) {
	list := new(starlark.List)
	return list, p.each(func(m *match) error { return list.Append(element(m)) })
}

func findIter(p patternCall) (starlark.Value, error) {
	return p.list(func(m *match) starlark.Value { return m })
}

func findAll(p patternCall) (starlark.Value, error) {
	return p.list(func(m *match) starlark.Value {
		if groups := m.pattern.NumSubexp(); groups <= 1 {
			return m.group(groups, starlark.String(""))
		}
		return m.groups(starlark.String(""))
	})
}

func split(p patternCall) (starlark.Value, error) {
	var parts []starlark.Value
	end := 0
	err := p.each(func(m *match) error {
		parts = append(append(parts, starlark.String(p.text[end:m.spans[0]])), m.groups(starlark.None)...)
		end = m.spans[1]
		return nil
	})
	return starlark.NewList(append(parts, starlark.String(p.text[end:]))), err
}

func substitute(p patternCall) (starlark.Value, error) {
	var out strings.Builder
	end := 0
	err := p.each(func(m *match) error {
		replacement, err := p.replace(m)
		if err != nil {
			return err
		}
		if out.Len()+len(replacement) > maxMemory {
			return errMemory
		}
		out.WriteString(p.text[end:m.spans[0]])
		out.WriteString(replacement)
		end = m.spans[1]
		return p.poll()
	})
	if err != nil {
		return nil, err
	}
	return starlark.String(out.String() + p.text[end:]), nil
}

var (
	templateEscape = regexp.MustCompile(`\\(\d{1,2}|g<\w+>|[nrt\\])`)
	escapedText    = map[string]string{`\n`: "\n", `\r`: "\r", `\t`: "\t", `\\`: `\`}
)

// replace asks a function for the replacement, or fills in \1 and \g<name>.
func (p patternCall) replace(m *match) (_ string, err error) {
	template, isText := starlark.AsString(p.replacement)
	if !isText {
		result, err := starlark.Call(&p.thread, p.replacement, starlark.Tuple{m}, nil)
		if text, ok := starlark.AsString(result); ok || err != nil {
			return text, err
		}
		return "", fmt.Errorf("re.sub: the function gave %s, want text", result.Type())
	}
	filled := templateEscape.ReplaceAllStringFunc(template, func(escape string) string {
		if text, ok := escapedText[escape]; ok {
			return text
		}
		i, missing := m.index(strings.Trim(strings.TrimPrefix(escape[1:], "g"), "<>"))
		if missing != nil {
			err = missing
		}
		return plainText(m.group(i, starlark.String("")))
	})
	return filled, err
}
