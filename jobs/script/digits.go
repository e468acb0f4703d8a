package script

import (
	"context"
	"encoding/json"

	"go.starlark.net/starlark"

	"trawl.example/trawl/model"
)

const mostDigits = 1 << 18

// Digits remembers how decimals were written. In a script they are floats, so one that is
// copied to another place would otherwise lose its trailing zeros, or all past its 17th digit.
// It belongs to one goroutine. The zero value is ready, and nil remembers nothing.
type Digits struct {
	unread []any
	// known holds "" for a float that was written in more than one way.
	known map[starlark.Float]json.Number
}

type digitsKey struct{}

// Within gives a context for the calls whose numbers d is to remember.
func (d *Digits) Within(ctx context.Context) context.Context {
	return context.WithValue(ctx, digitsKey{}, d)
}

// Note remembers the decimals in a scraped value. It is read only once a float is converted.
func (d *Digits) Note(value any) { d.unread = append(d.unread, value) }

// Give is FromValue for the result of a built-in function.
func Give(thread *starlark.Thread, value any) starlark.Value {
	if d, ok := Context(thread).Value(digitsKey{}).(*Digits); ok {
		d.read(value)
	}
	return FromValue(value)
}

// ToValue is the function of that name, with the digits of the nearer values and then of those noted.
func (d *Digits) ToValue(value starlark.Value, nearer ...any) (any, error) {
	c := converter{near: Digits{unread: nearer}, far: d}
	return c.convert(value, nil)
}

func (d *Digits) of(value starlark.Float) json.Number {
	if d == nil {
		return ""
	}
	for _, source := range d.unread {
		d.read(source)
	}
	d.unread = nil
	return d.known[value]
}

func (d *Digits) read(value any) {
	switch value := value.(type) {
	case json.Number:
		d.readNumber(value)
	case []any:
		for _, element := range value {
			d.read(element)
		}
	case model.Object:
		for _, member := range value {
			d.read(member.Value)
		}
	}
}

func (d *Digits) readNumber(digits json.Number) {
	float, isFloat := fromNumber(string(digits)).(starlark.Float)
	if !isFloat {
		return
	}
	if d.known == nil {
		d.known = map[starlark.Float]json.Number{}
	}
	if earlier, found := d.known[float]; found && earlier != digits {
		d.known[float] = ""
	} else if len(d.known) < mostDigits {
		d.known[float] = digits
	}
}
