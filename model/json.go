package model

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math/bits"
	"strconv"

	"github.com/segmentio/asm/utf8"
	"github.com/tidwall/gjson"
)

// AppendJSON writes a scraped value as compact JSON. Every item passes through it,
// and encoding/json can neither keep key order nor work without reflection.
func AppendJSON(dst []byte, value any) []byte { return mended(appendValue(dst, value), len(dst)) }

// AppendJSON writes the object as compact JSON.
func (o Object) AppendJSON(dst []byte) []byte { return mended(appendObject(dst, o), len(dst)) }

// mended replaces each byte that is not UTF-8. One look at all the JSON costs a third of a look at each string.
func mended(text []byte, from int) []byte {
	if utf8.Valid(text[from:]) {
		return text
	}
	return append(text[:from], string([]rune(string(text[from:])))...)
}

func appendValue(dst []byte, value any) []byte {
	switch value := value.(type) {
	case nil:
		return append(dst, "null"...)
	case string:
		return appendString(dst, value)
	case json.Number:
		return append(dst, value...)
	case bool:
		return strconv.AppendBool(dst, value)
	case []any:
		dst = append(dst, '[')
		for i, element := range value {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = appendValue(dst, element)
		}
		return append(dst, ']')
	case Object:
		return appendObject(dst, value)
	}
	panic(fmt.Sprintf("%T is not a scraped value", value))
}

func appendObject(dst []byte, o Object) []byte {
	dst = append(dst, '{')
	for i := range o {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendValue(append(appendString(dst, o[i].Name), ':'), o[i].Value)
	}
	return append(dst, '}')
}

var escapes = func() (table [256]string) {
	for c := range 0x20 {
		table[c] = fmt.Sprintf(`\u%04x`, c)
	}
	table['"'], table['\\'], table['\n'], table['\r'], table['\t'] = `\"`, `\\`, `\n`, `\r`, `\t`
	return table
}()

func appendString(dst []byte, text string) []byte {
	dst = append(dst, '"')
	start := 0
	for i := nextEscape(text, 0); i < len(text); i = nextEscape(text, start) {
		dst = append(append(dst, text[start:i]...), escapes[text[i]]...)
		start = i + 1
	}
	return append(append(dst, text[start:]...), '"')
}

// nextEscape finds the next quote, backslash or control character, or else the end of the text.
// It looks at eight bytes at a time: subtracting from each sets the top bit of the first that is smaller.
func nextEscape(text string, at int) int {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	for ; at+8 <= len(text); at += 8 {
		word := binary.LittleEndian.Uint64([]byte(text[at : at+8]))
		if found := ((word - 0x20*ones) | (word ^ '"'*ones - ones) | (word ^ '\\'*ones - ones)) &^ word & tops; found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	for at < len(text) && escapes[text[at]] == "" {
		at++
	}
	return at
}

// FromJSON converts parsed, valid JSON to a scraped value. Numbers keep their digits.
// Strings share memory with the parsed text.
func FromJSON(result gjson.Result) any {
	switch {
	case result.Type == gjson.String:
		return result.Str
	case result.Type == gjson.Number:
		if result.Raw == "" {
			return json.Number(result.String())
		}
		return json.Number(result.Raw)
	case result.IsBool():
		return result.Bool()
	case result.IsArray():
		list := make([]any, 0, 4)
		result.ForEach(func(_, element gjson.Result) bool {
			list = append(list, FromJSON(element))
			return true
		})
		return list
	case result.IsObject():
		return objectFromJSON(result)
	}
	return nil
}

func objectFromJSON(result gjson.Result) Object {
	object := make(Object, 0, 8)
	result.ForEach(func(key, value gjson.Result) bool {
		object = append(object, Member{key.Str, FromJSON(value)})
		return true
	})
	return object
}

// MarshalJSON keeps the keys in order.
func (o Object) MarshalJSON() ([]byte, error) { return o.AppendJSON(nil), nil }

// UnmarshalJSON keeps the keys in order and the digits of numbers.
func (o *Object) UnmarshalJSON(data []byte) error {
	result := gjson.Parse(string(data))
	switch {
	case result.Type == gjson.Null:
		*o = nil
	case result.IsObject():
		*o = objectFromJSON(result)
	default:
		return errors.New("expected a JSON object")
	}
	return nil
}
