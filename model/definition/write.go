package definition

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"trawl.example/trawl/model"
)

// JSON gives a definition as JSON with no shorthands, which Parse reads back equal.
// Its error is model.Problems.
func JSON(source []byte) ([]byte, error) {
	def, problems := Parse(source)
	if problems != nil {
		return nil, problems
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(def)
	return bytes.TrimSpace(out.Bytes()), err
}

// YAML writes a definition as a person would, in text that Parse reads back equal.
func YAML(def *model.Definition) (string, error) {
	var out strings.Builder
	writeBlock(&out, encode(reflect.ValueOf(def)), 0)
	if out.Len() > MaxSize {
		return "", model.Refuse(model.ErrBadInput, "the definition is larger than %v", model.Size(MaxSize))
	}
	return out.String(), nil
}

func textNode(text string) *node { return &node{kind: scalarNode, text: text, quoted: true} }

func encode(value reflect.Value) *node {
	if !value.IsValid() {
		return &node{}
	}
	switch value := value.Interface().(type) {
	case string:
		return textNode(value)
	case model.Object:
		object := &node{kind: objectNode}
		for _, member := range value {
			object.entries = append(object.entries, entry{key: member.Name, value: encode(reflect.ValueOf(member.Value))})
		}
		return object
	case map[string]string:
		object := &node{kind: objectNode}
		for _, name := range slices.Sorted(maps.Keys(value)) {
			object.entries = append(object.entries, entry{key: name, value: textNode(value[name])})
		}
		return object
	}
	switch value.Kind() {
	case reflect.Pointer, reflect.Interface:
		return encode(value.Elem())
	case reflect.Struct:
		return encodeStruct(value)
	case reflect.Slice:
		list := &node{kind: listNode}
		for _, element := range value.Seq2() {
			list.entries = append(list.entries, entry{value: encode(element)})
		}
		return list
	}
	return &node{kind: scalarNode, text: fmt.Sprint(value.Interface())}
}

func encodeStruct(value reflect.Value) *node {
	object := &node{kind: objectNode}
	for _, k := range keysOf(value.Type()) {
		if field := value.FieldByIndex(k.field.Index); !field.IsZero() {
			object.entries = append(object.entries, entry{key: k.name, value: encode(field)})
		}
	}
	switch short := shorthands[value.Type()]; {
	case value.Type() == renderType && len(object.entries) == 0:
		return &node{kind: scalarNode, text: "true"}
	case (short == "url" || short == "name") && len(object.entries) == 1 && object.entries[0].key == short:
		// The other shorthands read better with their key.
		return object.entries[0].value
	}
	return object
}
