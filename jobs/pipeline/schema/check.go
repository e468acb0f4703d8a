package schema

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"trawl.example/trawl/model"
)

// Missing is the kind of violation of a required field that has no value.
const Missing = "is missing"

// Violation is one rule that an item breaks.
type Violation struct {
	// Field is the top-level field, however deep the fault, or else model.WholeItem.
	Field string
	// Kind never quotes the value, so that like faults can be counted.
	Kind string
}

// Check lists the rules that an item breaks, each once.
func (s *Schema) Check(fields model.Object) []Violation {
	var rules [4]*jsonschema.Schema
	failure, failed := errors.AsType[*jsonschema.ValidationError](s.root.Validate(s.plain(fields, parts(rules[:0], s.root, true))))
	if !failed {
		return nil
	}
	found := collect(nil, failure)
	slices.SortFunc(found, func(a, b Violation) int { return strings.Compare(a.Field+a.Kind, b.Field+b.Kind) })
	return slices.Compact(found)
}

func collect(found []Violation, failure *jsonschema.ValidationError) []Violation {
	members := func(names []string, text string) []Violation {
		for _, name := range names {
			found = append(found, violation(append(slices.Clip(failure.InstanceLocation), name), text))
		}
		return found
	}
	switch k := failure.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range failure.Causes {
			found = collect(found, cause)
		}
		return found
	case *kind.Required:
		return members(k.Missing, Missing)
	case *kind.DependentRequired:
		return members(k.Missing, Missing)
	case *kind.Dependency:
		return members(k.Missing, Missing)
	case *kind.AdditionalProperties:
		return members(k.Properties, "is not allowed")
	}
	return append(found, violation(failure.InstanceLocation, describe(failure.ErrorKind)))
}

func violation(path []string, text string) Violation {
	if len(path) == 0 {
		return Violation{model.WholeItem, text}
	}
	var inner strings.Builder
	for _, step := range path[1:] {
		if _, err := strconv.Atoi(step); err == nil {
			inner.WriteString("[]")
		} else {
			inner.WriteString("." + step)
		}
	}
	if inner.Len() > 0 {
		text = path[0] + inner.String() + " " + text
	}
	return Violation{path[0], text}
}

func describe(fault jsonschema.ErrorKind) string {
	switch k := fault.(type) {
	case *kind.Type:
		return fmt.Sprintf("is %s, not %s", k.Got, strings.Join(k.Want, " or "))
	case *kind.Format:
		return "is not a valid " + strings.TrimPrefix(k.Want, "meeting-")
	case *kind.Pattern:
		return "does not match " + k.Want
	case *kind.Enum, *kind.Const:
		return "is not an allowed value"
	case *kind.FalseSchema:
		return "is not allowed"
	case *kind.AnyOf, *kind.OneOf:
		return "does not fit one of the alternatives"
	case *kind.MinLength:
		return fmt.Sprintf("is shorter than %d", k.Want)
	case *kind.MaxLength:
		return fmt.Sprintf("is longer than %d", k.Want)
	case *kind.MinItems:
		return fmt.Sprintf("has fewer than %d entries", k.Want)
	case *kind.MaxItems:
		return fmt.Sprintf("has more than %d entries", k.Want)
	case *kind.Minimum:
		return "is below " + decimal(k.Want)
	case *kind.Maximum:
		return "is above " + decimal(k.Want)
	case *kind.ExclusiveMinimum:
		return "is not above " + decimal(k.Want)
	case *kind.ExclusiveMaximum:
		return "is not below " + decimal(k.Want)
	case *kind.Not:
		return "fits what the schema rules out"
	}
	return "breaks the rule " + strings.Join(fault.KeywordPath(), "/")
}

func decimal(number *big.Rat) string {
	digits, _ := number.FloatPrec()
	return number.FloatString(digits)
}
