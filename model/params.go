package model

import (
	"encoding/json"
	"strconv"

	"github.com/tidwall/gjson"
)

// ResolveParams applies a run's overrides to the spider's defaults. Typed text takes the
// type of its default, so that -a pages=3 is a number where the default is one.
func ResolveParams(defaults, overrides Object) (Object, error) {
	params := append(Object{}, defaults...)
	for _, override := range overrides {
		preset, known := defaults.Lookup(override.Name)
		if !known {
			return nil, Refuse(ErrBadInput, "the spider has no param %q; %s", override.Name, Suggest(override.Name, defaults.Names()))
		}
		params = params.With(override.Name, likePreset(override.Value, preset))
	}
	return params, nil
}

// likePreset leaves text that does not fit the preset's type as text: consume: 0 may become all.
func likePreset(value, preset any) any {
	text, ok := value.(string)
	if !ok {
		return value
	}
	switch preset.(type) {
	case bool:
		if flag, err := strconv.ParseBool(text); err == nil {
			return flag
		}
	case json.Number, []any, Object:
		if gjson.Valid(text) {
			return FromJSON(gjson.Parse(text))
		}
	}
	return text
}
