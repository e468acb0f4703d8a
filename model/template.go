package model

import (
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Template is text with placeholders in Scrapy's form: %(NAME)s, or %(NAME)05d to pad.
// Only %( starts a placeholder.
type Template struct{ parts []templatePart }

type templatePart struct {
	literal string
	name    string
	// verb is the placeholder as a Go format, such as %05d.
	verb string
}

var placeholder = regexp.MustCompile(`^%\(([^()]+)\)(0?\d{0,2}d|s)`)

// ParseTemplate reads a template whose placeholders may use the given names, or secret.KEY.
// A name that ends in a dot, such as "data.", allows every name that it starts.
func ParseTemplate(text string, names []string) (Template, error) {
	var t Template
	for text != "" {
		before, _, found := strings.Cut(text, "%(")
		if before != "" {
			t.parts = append(t.parts, templatePart{literal: before})
		}
		if !found {
			break
		}
		text = text[len(before):]
		match := placeholder.FindStringSubmatch(text)
		if match == nil {
			return Template{}, fmt.Errorf("%.30q is not a whole placeholder; write %%(NAME)s, or %%(NAME)05d to pad a number", text)
		}
		if err := checkName(match[1], names); err != nil {
			return Template{}, err
		}
		t.parts = append(t.parts, templatePart{name: match[1], verb: "%" + match[2]})
		text = text[len(match[0]):]
	}
	return t, nil
}

func checkName(name string, names []string) error {
	if key, ok := strings.CutPrefix(name, secretPrefix); ok {
		return CheckSecretName(key)
	}
	if slices.ContainsFunc(names, func(known string) bool {
		return known == name || strings.HasSuffix(known, ".") && strings.HasPrefix(name, known)
	}) {
		return nil
	}
	return fmt.Errorf("the placeholder %q names no param; %s", name, Suggest(name, names))
}

// Uses reports whether a placeholder has this name.
func (t Template) Uses(name string) bool {
	return slices.ContainsFunc(t.parts, func(p templatePart) bool { return p.name == name })
}

// Escaper makes a value safe to stand after the text expanded so far.
type Escaper func(before, value string) (string, error)

// InURL takes a value at the very start as it is, and escapes any other.
func InURL(before, value string) (string, error) {
	if before == "" {
		return value, nil
	}
	return EscapeURLPart(value), nil
}

// EscapeURLPart escapes text for any part of a URL.
func EscapeURLPart(text string) string {
	return strings.ReplaceAll(url.QueryEscape(text), "+", "%20")
}

// Expand fills the placeholders from vars; an absent name gives no text. A secret
// becomes its marker, which Secrets.Reveal replaces at the moment of sending.
// A nil escape takes every value as it is.
func (t Template) Expand(vars Object, escape Escaper) (string, error) {
	var out strings.Builder
	for _, part := range t.parts {
		text, err := part.text(vars)
		if err == nil && part.name != "" && escape != nil {
			text, err = escape(out.String(), text)
		}
		if err != nil {
			return "", fmt.Errorf("%%(%s): %w", part.name, err)
		}
		out.WriteString(text)
	}
	return out.String(), nil
}

func (p templatePart) text(vars Object) (string, error) {
	if p.name == "" {
		return p.literal, nil
	}
	if key, ok := strings.CutPrefix(p.name, secretPrefix); ok {
		return SecretMarker(key), nil
	}
	text := Text(vars.Get(p.name))
	if p.verb == "%s" {
		return text, nil
	}
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return "", fmt.Errorf("%q is not a whole number", text)
	}
	return fmt.Sprintf(p.verb, number), nil
}

// Expand parses text as a template over the names of vars, and fills it.
func Expand(text string, vars Object, escape Escaper) (string, error) {
	t, err := ParseTemplate(text, vars.Names())
	if err != nil {
		return "", err
	}
	return t.Expand(vars, escape)
}

// timeLayout is how %(time)s is written: Scrapy's form, which is safe in file names.
const timeLayout = "2006-01-02T15-04-05+00-00"

// Vars gives the values that every template of the run may name. A param wins over a built-in name.
func (r *Run) Vars() Object {
	start := time.Now()
	if r.StartedAt != nil {
		start = *r.StartedAt
	}
	start = start.UTC()
	return append(slices.Clone(r.Params),
		Member{"name", r.Spider},
		Member{"run", json.Number(strconv.FormatInt(r.ID, 10))},
		Member{"time", start.Format(timeLayout)},
		Member{"year", start.Format("2006")},
		Member{"month", start.Format("01")},
		Member{"day", start.Format("02")},
		Member{"hour_min", start.Format("1504")},
	)
}
