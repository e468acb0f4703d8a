// Package schema checks items against a JSON Schema, and proposes one from good items.
package schema

import (
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/pretty"

	"trawl.example/trawl/jobs/pipeline/meeting"
	"trawl.example/trawl/model"
)

// meetingName is the name of the built-in schema for public meetings.
const meetingName = "meeting"

//go:embed meeting.json
var meetingSchema string

const location = "trawl:///schema"

// Schema is a compiled JSON Schema.
type Schema struct {
	root *jsonschema.Schema
	// ForMeetings marks the built-in schema, which refuses null as City Scrapers does.
	ForMeetings bool
}

// Compile takes a schema as an object or as JSON text, or the word meeting. It loads nothing.
func Compile(source any) (*Schema, error) {
	text := strings.TrimSpace(string(pretty.Spec([]byte(strings.TrimPrefix(model.Text(source), "\uFEFF")))))
	s := &Schema{ForMeetings: strings.EqualFold(text, meetingName)}
	if s.ForMeetings {
		text = meetingSchema
	}
	if !strings.HasPrefix(text, "{") {
		return nil, fmt.Errorf("%.40q is not a schema; write a JSON Schema here, or the word meeting", text)
	}
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("the schema is not valid JSON: %w", err)
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	compiler.RegisterFormat(&jsonschema.Format{Name: "meeting-time", Validate: checkMeetingTime})
	if err = compiler.AddResource(location, document); err == nil {
		s.root, err = compiler.Compile(location)
	}
	return s, explain(err)
}

func checkMeetingTime(value any) error {
	if !meeting.IsTime(value) {
		return errors.New("not a date and time")
	}
	return nil
}

func explain(err error) error {
	if err == nil {
		return nil
	}
	if outside, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return fmt.Errorf("the schema refers to %s, and other documents are never loaded; copy it under $defs", strings.TrimPrefix(outside.URL, "trawl:///"))
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		lines := strings.Split(invalid.Err.Error(), "\n")
		deepest := slices.MaxFunc(lines, func(a, b string) int { return strings.Index(a, "- at") - strings.Index(b, "- at") })
		return fmt.Errorf("the schema is not valid %s", strings.TrimLeft(deepest, " -"))
	}
	return errors.New(strings.ReplaceAll(err.Error(), location, ""))
}

// Fields names the top-level fields that the schema describes, and those that it requires.
func (s *Schema) Fields() (described, required []string) {
	for _, part := range parts(nil, s.root, false) {
		described = append(described, slices.Sorted(maps.Keys(part.Properties))...)
		required = append(required, part.Required...)
	}
	return described, required
}

// parts appends the schemas that apply to one value: s itself, and all that it refers to or combines.
func parts(found []*jsonschema.Schema, s *jsonschema.Schema, alternatives bool) []*jsonschema.Schema {
	if s == nil || slices.Contains(found, s) {
		return found
	}
	found = parts(append(found, s), s.Ref, alternatives)
	others := s.AllOf
	if alternatives {
		others = slices.Concat(s.AllOf, s.AnyOf, s.OneOf)
	}
	for _, other := range others {
		found = parts(found, other, alternatives)
	}
	return found
}

// plain converts a scraped value for the validator. A field that matched nothing is null,
// so a null member counts as absent, unless the rules for it mention null.
func (s *Schema) plain(value any, rules []*jsonschema.Schema) any {
	switch value := value.(type) {
	case model.Object:
		members := make(map[string]any, len(value))
		for _, member := range value {
			switch member.Value.(type) {
			case nil:
				if s.ForMeetings || slices.ContainsFunc(propertyRules(rules, member.Name), admitsNull) {
					members[member.Name] = nil
				}
			case model.Object, []any:
				members[member.Name] = s.plain(member.Value, propertyRules(rules, member.Name))
			default:
				members[member.Name] = member.Value
			}
		}
		return members
	case []any:
		elements, inner := make([]any, len(value)), elementRules(rules)
		for i, element := range value {
			elements[i] = s.plain(element, inner)
		}
		return elements
	}
	return value
}

func propertyRules(rules []*jsonschema.Schema, name string) (inner []*jsonschema.Schema) {
	for _, rule := range rules {
		inner = parts(inner, rule.Properties[name], true)
	}
	return inner
}

func elementRules(rules []*jsonschema.Schema) (inner []*jsonschema.Schema) {
	for _, rule := range rules {
		older, _ := rule.Items.(*jsonschema.Schema)
		inner = parts(parts(inner, rule.Items2020, true), older, true)
	}
	return inner
}

func admitsNull(rule *jsonschema.Schema) bool {
	return rule.Types != nil && slices.Contains(rule.Types.ToStrings(), "null") ||
		rule.Enum != nil && slices.Contains(rule.Enum.Values, nil) ||
		rule.Const != nil && *rule.Const == nil
}
