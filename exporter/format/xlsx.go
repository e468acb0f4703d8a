package format

import (
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/tidwall/gjson"
)

// Excel's limits. A cell's length counts UTF-16 units.
const (
	maxSheetRows    = 1 << 20
	maxSheetColumns = 1 << 14
	maxCellLength   = 1<<15 - 1
)

// Upper bounds on what a workbook, a sheet and a row take beside their cells.
const (
	workbookBytes = 2500
	sheetBytes    = 1000
	rowBytes      = len(`<row r="1048576"></row>`)
	longestPlace  = "XFD1048576"
)

// scientificFrom is the length from which Excel's general format shows 4.00638E+12.
const scientificFrom = 12

// xlsxDocument measures its sheets before compression, and writes them once the header is known.
// Text too long for a cell continues in the next columns, and rows continue on the next sheet.
type xlsxDocument struct {
	table
	w         io.Writer
	sheetRows int64
	xml       []byte

	// kept and tried give the cells that each column spreads over.
	kept, tried         []int
	keptSize, triedSize xlsxSize
}

type xlsxSize struct{ header, rows int64 }

func newXLSX(w io.Writer, f *Format) Document {
	return &xlsxDocument{table: newTable(f, maxSheetColumns), w: w, sheetRows: maxSheetRows - 1}
}

func (d *xlsxDocument) Try(row string) (Fit, error) {
	if err := d.place(row); err != nil {
		return Fit{}, err
	}
	var fit Fit
	d.tried, d.triedSize = append(d.tried[:0], d.kept...), d.keptSize
	d.triedSize.rows += int64(rowBytes)
	width := 0
	for column, cell := range d.cells {
		if column == len(d.tried) {
			d.tried = append(d.tried, 0)
		}
		parts := 0
		for part := range cellParts(cell) {
			parts++
			d.triedSize.rows += d.measure(part)
		}
		if parts > 1 {
			fit.Warning = fmt.Sprintf("an Excel cell holds %d characters, so the field %.60q continues in the next columns", maxCellLength, d.name(column))
		}
		if err := d.widen(column, parts); err != nil {
			return Fit{}, err
		}
		width += d.tried[column]
	}
	sheets := d.rows/d.sheetRows + 1
	if d.rows == d.sheetRows {
		fit.Warning = fmt.Sprintf("an Excel sheet holds %d rows, so the items continue on further sheets", maxSheetRows)
	}
	fit.Bytes = workbookBytes + sheets*(sheetBytes+d.triedSize.header) + d.triedSize.rows
	return fit, d.checkWidth(width)
}

func (d *xlsxDocument) widen(column, parts int) error {
	for ; d.tried[column] < parts; d.tried[column]++ {
		title := partTitle(d.name(column), d.tried[column])
		if cellEnd(title) < len(title) {
			return fmt.Errorf("the field name %.30q… is longer than an Excel cell", title)
		}
		d.triedSize.header += d.measure(textCell(title))
	}
	return nil
}

func (d *xlsxDocument) measure(cell gjson.Result) int64 {
	d.xml = appendSheetCell(d.xml[:0], longestPlace, "", cell)
	return int64(len(d.xml))
}

func (d *xlsxDocument) Keep() error {
	d.keep()
	d.kept, d.tried, d.keptSize = d.tried, d.kept, d.triedSize
	return nil
}

func (d *xlsxDocument) Close(kept Rows) error {
	var titles []string
	starts := make([]int, len(d.names))
	for column, name := range d.names {
		starts[column] = len(titles)
		titles = append(titles, name)
		for part := 1; column < len(d.kept) && part < d.kept[column]; part++ {
			titles = append(titles, partTitle(name, part))
		}
	}
	book := newWorkbook(d.w, titles, d.rows, d.sheetRows)
	err := d.each(kept, func() error {
		book.startRow()
		for column, cell := range d.cells {
			at := starts[column]
			for part := range cellParts(cell) {
				book.addCell(at, part)
				at++
			}
		}
		return book.endRow()
	})
	if err != nil {
		return err
	}
	return book.close()
}

func partTitle(name string, part int) string {
	if part == 0 {
		return name
	}
	return name + " (" + strconv.Itoa(part+1) + ")"
}

// cellParts yields a value as the cells that hold it. What Excel would round, or has no type for, is text.
func cellParts(value gjson.Result) func(yield func(gjson.Result) bool) {
	return func(yield func(gjson.Result) bool) {
		if value.Type == gjson.Null || value.IsBool() || value.Type == gjson.Number && fitsFloat(value) {
			yield(value)
			return
		}
		for text := cellText(value); ; {
			end := cellEnd(text)
			if !yield(textCell(text[:end])) || end == len(text) {
				return
			}
			text = text[end:]
		}
	}
}

// cellEnd gives how many bytes of text fit in one cell.
func cellEnd(text string) int {
	if len(text) <= maxCellLength {
		return len(text)
	}
	length := 0
	for at, r := range text {
		if length += utf16.RuneLen(r); length > maxCellLength {
			return at
		}
	}
	return len(text)
}

// officeEscape finds text that Excel would read as an escaped character.
var officeEscape = regexp.MustCompile(`_(x[0-9A-Fa-f]{4})`)

// appendSheetCell writes text as an inline string, which Excel never computes.
func appendSheetCell(dst []byte, column, row string, cell gjson.Result) []byte {
	if cell.Type == gjson.Null {
		return dst
	}
	dst = append(append(append(dst, `<c r="`...), column...), row...)
	switch cell.Type {
	case gjson.True:
		return append(dst, `" t="b"><v>1</v></c>`...)
	case gjson.False:
		return append(dst, `" t="b"><v>0</v></c>`...)
	case gjson.Number:
		if len(cell.Raw) >= scientificFrom && isInteger(cell) {
			dst = append(dst, `" s="`+wholeNumberStyle...)
		}
		return append(append(append(dst, `"><v>`...), cell.Raw...), `</v></c>`...)
	}
	text := cell.Str
	if strings.Contains(text, "_x") {
		text = officeEscape.ReplaceAllString(text, "_x005F_$1")
	}
	dst = append(dst, `" t="inlineStr"><is><t`...)
	if strings.TrimSpace(text) != text {
		dst = append(dst, ` xml:space="preserve"`...)
	}
	dst, _ = appendXMLText(append(dst, '>'), text, false)
	return append(dst, `</t></is></c>`...)
}
