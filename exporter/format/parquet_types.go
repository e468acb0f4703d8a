package format

import (
	"strconv"

	"github.com/parquet-go/parquet-go"
	"github.com/tidwall/gjson"
)

// valueKinds is a set of the kinds of value that a column has held.
type valueKinds uint8

const (
	kindText valueKinds = 1 << iota
	kindBoolean
	// kindInteger fits both an int64 and a float64; kindLongInteger fits only the first.
	kindInteger
	kindLongInteger
	kindFloat
	kindList
	kindOther
)

func kindOf(value gjson.Result) valueKinds {
	switch {
	case value.Type == gjson.Null:
		return 0
	case value.Type == gjson.String:
		return kindText
	case value.IsBool():
		return kindBoolean
	case value.IsArray():
		return kindList
	case value.Type == gjson.Number:
		return kindOfNumber(value)
	}
	return kindOther
}

func kindOfNumber(number gjson.Result) valueKinds {
	if fitsFloat(number) {
		if isInteger(number) {
			return kindInteger
		}
		return kindFloat
	}
	if _, err := strconv.ParseInt(number.Raw, 10, 64); err == nil {
		return kindLongInteger
	}
	return kindOther
}

// scalar gives the one plain kind that holds every kind in the set exactly, or kindOther.
func (k valueKinds) scalar() valueKinds {
	switch {
	case k&^kindText == 0:
		return kindText
	case k == kindBoolean:
		return kindBoolean
	case k&^(kindInteger|kindLongInteger) == 0:
		return kindInteger
	case k&^(kindInteger|kindFloat) == 0:
		return kindFloat
	}
	return kindOther
}

// columnType is a plain type, a list of one, or else JSON, which holds anything.
type columnType struct{ values, elements valueKinds }

func (c *columnType) observe(value gjson.Result) {
	kind := kindOf(value)
	if c.values |= kind; kind == kindList {
		for _, element := range value.ForEach {
			c.elements |= kindOf(element)
		}
	}
}

func (c columnType) isList() bool { return c.values == kindList && c.elements.scalar() != kindOther }

func (c columnType) leaf() valueKinds {
	if c.isList() {
		return c.elements.scalar()
	}
	return c.values.scalar()
}

func (c columnType) holdsText() bool { return c.leaf()&(kindText|kindOther) != 0 }

func (c columnType) path(name string) []string {
	if c.isList() {
		return []string{name, "list", "element"}
	}
	return []string{name}
}

func (c columnType) node() parquet.Node {
	node := parquet.JSON()
	switch c.leaf() {
	case kindText:
		node = parquet.String()
	case kindBoolean:
		node = parquet.Leaf(parquet.BooleanType)
	case kindInteger:
		node = parquet.Int(64)
	case kindFloat:
		node = parquet.Leaf(parquet.DoubleType)
	}
	if c.isList() {
		node = parquet.List(parquet.Optional(node))
	}
	return parquet.Optional(node)
}

// Parquet's definition levels: how much of a column's path exists.
const (
	levelNull = iota
	levelValue
	levelNullElement
	levelElement
)

func (c columnType) appendValues(row parquet.Row, column int, cell gjson.Result) parquet.Row {
	switch {
	case cell.Type == gjson.Null:
		return append(row, parquet.NullValue().Level(0, levelNull, column))
	case !c.isList():
		return append(row, c.value(cell).Level(0, levelValue, column))
	}
	repeated := 0
	for _, element := range cell.ForEach {
		if element.Type == gjson.Null {
			row = append(row, parquet.NullValue().Level(repeated, levelNullElement, column))
		} else {
			row = append(row, c.value(element).Level(repeated, levelElement, column))
		}
		repeated = 1
	}
	if repeated == 0 {
		row = append(row, parquet.NullValue().Level(0, levelValue, column))
	}
	return row
}

func (c columnType) value(cell gjson.Result) parquet.Value {
	switch c.leaf() {
	case kindText:
		return parquet.ByteArrayValue([]byte(cell.Str))
	case kindBoolean:
		return parquet.BooleanValue(cell.Bool())
	case kindInteger:
		return parquet.Int64Value(cell.Int())
	case kindFloat:
		return parquet.DoubleValue(cell.Num)
	}
	return parquet.ByteArrayValue([]byte(cell.Raw))
}
