package format

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// table gathers the columns of a batch, in the order that they first appear.
type table struct {
	names  []string
	places map[string]int
	limit  int
	rows   int64

	// cells is the row last placed, by column, and added the names that it would add.
	cells []gjson.Result
	added []string
}

func newTable(f *Format, limit int) table {
	t := table{places: map[string]int{}, limit: limit, added: slices.Clone(f.fields.titles)}
	t.addColumns()
	return t
}

// place spreads a row over the columns, with its new ones last.
func (t *table) place(row string) error {
	t.added = t.added[:0]
	t.cells = append(t.cells[:0], make([]gjson.Result, len(t.names))...)
	var fresh map[string]int
	next := 0
	for key, value := range gjson.Parse(row).ForEach {
		// Most rows have their keys in the order of the columns.
		place, known := next, next < len(t.names) && t.names[next] == key.Str
		if !known {
			place, known = t.places[key.Str]
		}
		if !known {
			place, known = fresh[key.Str]
		}
		if !known {
			if fresh == nil {
				fresh = map[string]int{}
			}
			place, fresh[key.Str] = len(t.cells), len(t.cells)
			t.cells, t.added = append(t.cells, value), append(t.added, key.Str)
		}
		t.cells[place], next = value, place+1
	}
	return t.checkWidth(len(t.cells))
}

func (t *table) checkWidth(columns int) error {
	if columns > t.limit {
		return fmt.Errorf("the file would need %d columns, and the format takes %d; pick some with fields, or use jsonl", columns, t.limit)
	}
	return nil
}

// name gives the name of a column of the row last placed.
func (t *table) name(column int) string {
	if column < len(t.names) {
		return t.names[column]
	}
	return t.added[column-len(t.names)]
}

func (t *table) keep() {
	t.rows++
	t.addColumns()
}

func (t *table) addColumns() {
	for _, name := range t.added {
		// A name shares memory with a whole chunk of items.
		name = strings.Clone(name)
		t.places[name] = len(t.names)
		t.names = append(t.names, name)
	}
}

// each places every kept row in turn, and calls write for it.
func (t *table) each(kept Rows, write func() error) error {
	for row, err := range kept {
		if err == nil {
			err = t.place(row)
		}
		if err == nil {
			err = write()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// cellText is text as it is, null as nothing, and anything else as JSON.
func cellText(value gjson.Result) string {
	switch value.Type {
	case gjson.Null:
		return ""
	case gjson.String:
		return value.Str
	}
	return value.Raw
}

// floatDigits is how many digits a float64 always keeps, and all that Excel shows.
const floatDigits = 15

func isInteger(number gjson.Result) bool { return !strings.ContainsAny(number.Raw, ".eE") }

// fitsFloat reports whether a number reads back from a float64 with the same digits.
func fitsFloat(number gjson.Result) bool {
	if isInteger(number) {
		return len(strings.TrimPrefix(number.Raw, "-")) <= floatDigits
	}
	if len(number.Raw) <= floatDigits && !strings.ContainsAny(number.Raw, "eE") {
		return true
	}
	return !math.IsInf(number.Num, 0) && digitsOf(number.Raw) == digitsOf(strconv.FormatFloat(number.Num, 'e', -1, 64))
}

func digitsOf(number string) string {
	mantissa, _, _ := strings.Cut(strings.ToLower(number), "e")
	return strings.Trim(strings.Replace(mantissa, ".", "", 1), "-0")
}
