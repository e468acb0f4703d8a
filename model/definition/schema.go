package definition

import (
	"encoding/json"
	"reflect"

	"trawl.example/trawl/model"
)

type schema = map[string]any

// Schema gives a JSON Schema of the definition for editors, with its shorthands.
func Schema() []byte {
	definitions := schemas{}
	root := definitions.ofStruct(reflect.TypeFor[model.Definition]())
	root["$schema"] = "https://json-schema.org/draft/2020-12/schema"
	root["title"] = "Trawl spider definition"
	root["required"] = []string{"name"}
	root["$defs"] = definitions
	text, _ := json.MarshalIndent(root, "", "  ") // It holds only maps, lists, text and numbers.
	return text
}

// schemas holds the schema of each struct, by name.
type schemas map[string]schema

func anyOf(choices ...schema) schema { return schema{"anyOf": choices} }

func (s schemas) of(t reflect.Type, key string) schema {
	switch t {
	case objectType:
		return schema{"type": "object"}
	case durationType:
		return anyOf(schema{"type": "string", "examples": []string{"500ms", "90s", "1h30m"}}, schema{"const": 0})
	case sizeType:
		return schema{"type": []string{"string", "integer"}, "examples": []string{"500kB", "10MB", "64MiB"}}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return s.of(t.Elem(), key)
	case reflect.Struct:
		return s.reference(t)
	case reflect.Slice:
		return s.ofList(t, key)
	case reflect.Map:
		return schema{"type": "object", "additionalProperties": s.of(t.Elem(), "")}
	case reflect.String:
		return schema{"type": []string{"string", "number", "boolean"}}
	case reflect.Bool:
		return schema{"type": "boolean"}
	case reflect.Float64:
		return schema{"type": "number", "minimum": 0}
	case reflect.Int, reflect.Int64:
		if lowest, bounded := least(key); bounded {
			return schema{"type": "integer", "minimum": lowest}
		}
		return schema{"type": "integer"}
	}
	return schema{}
}

func (s schemas) ofList(t reflect.Type, key string) schema {
	element := s.of(t.Elem(), key)
	choices := []schema{{"type": "array", "items": element}, element}
	if t == columnsType {
		choices = append(choices, s.of(reflect.TypeFor[map[string]string](), key))
	}
	return anyOf(choices...)
}

func (s schemas) reference(t reflect.Type) schema {
	if _, started := s[t.Name()]; !started {
		s[t.Name()] = nil // A field holds fields.
		s[t.Name()] = s.ofStruct(t)
	}
	reference := schema{"$ref": "#/$defs/" + t.Name()}
	if t == renderType {
		return anyOf(reference, schema{"type": "boolean"})
	}
	if short, ok := shorthands[t]; ok {
		return anyOf(reference, schema{"type": "string", "description": "Short for {" + short + ": …}."})
	}
	return reference
}

func (s schemas) ofStruct(t reflect.Type) schema {
	properties := schemas{}
	for _, k := range keysOf(t) {
		properties[k.name] = s.of(k.field.Type, k.name)
	}
	return schema{"type": "object", "properties": properties, "additionalProperties": false}
}
