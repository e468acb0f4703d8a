package format

import (
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"trawl.example/trawl/model"
)

const (
	maxCSVColumns = 100_000
	lineEnd       = "\r\n"
	// blankLine stands for a row of one empty cell, since readers skip an empty line.
	blankLine = `""`
)

func csvDelimiter(feed model.Feed, c charset) (string, error) {
	typed := feed.CSV.Delimiter
	switch {
	case typed == `\t`, strings.EqualFold(typed, "tab"), typed == "" && strings.EqualFold(feed.Format, "tsv"):
		return "\t", nil
	case typed == "":
		return ",", nil
	}
	r, size := utf8.DecodeRuneInString(typed)
	if size != len(typed) || strings.ContainsRune("\"\r\n", r) || unicode.IsLetter(r) || unicode.IsDigit(r) || c.writer().lacks(r) {
		return ",", fmt.Errorf(`%q cannot separate cells; use one character, such as ";", "|" or "\t"`, typed)
	}
	return typed, nil
}

// csvDocument measures its rows as they come, and writes them once the header is known.
type csvDocument struct {
	table
	*Format
	w    io.Writer
	text *textWriter
	line []byte
	// quoted marks the bytes that put a cell in quotes.
	quoted [256]bool

	// These are the sizes in the feed's encoding of what stands around the cells.
	delimiterBytes, endBytes, blankBytes int64
	kept, tried                          csvSize
}

// csvSize counts cells apart from their delimiters, because a new column lengthens every line.
type csvSize struct{ header, cells, blankRows int64 }

func newCSV(w io.Writer, f *Format) Document {
	d := &csvDocument{table: newTable(f, maxCSVColumns), Format: f, w: w, text: f.charset.writer()}
	for _, c := range []byte{'"', '\r', '\n', f.delimiter[len(f.delimiter)-1]} {
		d.quoted[c] = true
	}
	d.delimiterBytes, d.endBytes, d.blankBytes = d.text.size([]byte(f.delimiter)), d.text.size([]byte(lineEnd)), d.text.size([]byte(blankLine))
	return d
}

func (d *csvDocument) Try(row string) (Fit, error) {
	if err := d.place(row); err != nil {
		return Fit{}, err
	}
	var fit Fit
	d.tried = d.kept
	if d.header {
		from := len(d.names)
		if d.rows == 0 {
			from = 0
		}
		for column := from; column < len(d.cells); column++ {
			d.tried.header += d.measure(&fit, column, textCell(d.name(column)))
		}
	}
	for column, cell := range d.cells {
		d.tried.cells += d.measure(&fit, column, cell)
	}
	if d.tried.cells == d.kept.cells {
		d.tried.blankRows++
	}
	fit.Bytes = d.size(d.tried, d.rows+1, int64(len(d.cells)))
	return fit, nil
}

func (d *csvDocument) measure(fit *Fit, column int, cell gjson.Result) int64 {
	var lacking rune
	if d.line, lacking = d.appendCell(d.line[:0], cell); lacking != 0 && !fit.Garbled {
		fit.Garbled = true
		fit.Warning = fmt.Sprintf("%s lacks the character %q in the field %q, so it is written as %s; use the encoding utf-8 or utf-8-sig",
			d.charset.name, lacking, d.name(column), appendReference(nil, lacking))
	}
	return d.text.size(d.line)
}

func (d *csvDocument) size(s csvSize, lines, columns int64) int64 {
	if d.header {
		lines++
		if s.header == 0 {
			s.blankRows++
		}
	}
	size := int64(len(d.charset.mark)) + s.header + s.cells + lines*d.endBytes
	if columns <= 1 {
		return size + s.blankRows*d.blankBytes
	}
	return size + lines*(columns-1)*d.delimiterBytes
}

func (d *csvDocument) Keep() error {
	d.keep()
	d.kept = d.tried
	return nil
}

func (d *csvDocument) Close(kept Rows) error {
	if d.header && (d.rows > 0 || len(d.names) > 0) {
		d.cells = d.cells[:0]
		for _, name := range d.names {
			d.cells = append(d.cells, textCell(name))
		}
		if err := d.writeLine(); err != nil {
			return err
		}
	}
	return d.each(kept, d.writeLine)
}

func (d *csvDocument) writeLine() error {
	d.line = d.line[:0]
	for column, cell := range d.cells {
		if column > 0 {
			d.line = append(d.line, d.delimiter...)
		}
		d.line, _ = d.appendCell(d.line, cell)
	}
	if len(d.line) == 0 {
		d.line = append(d.line, blankLine...)
	}
	d.line = append(d.line, lineEnd...)
	_, err := d.w.Write(d.line)
	return err
}

func textCell(text string) gjson.Result { return gjson.Result{Type: gjson.String, Str: text} }

// appendCell also gives the first character that the encoding lacks, or 0.
func (d *csvDocument) appendCell(dst []byte, cell gjson.Result) (_ []byte, lacking rune) {
	text := cellText(cell)
	if cell.Type == gjson.String && isFormula(text) {
		text = "'" + text
	}
	if d.text.encoder != nil {
		var escaped []byte
		escaped, lacking = d.text.escape([]byte(text), appendReference)
		text = string(escaped)
	}
	for i := range len(text) {
		if d.quoted[text[i]] {
			return appendQuoted(dst, text), lacking
		}
	}
	return append(dst, text...), lacking
}

func appendQuoted(dst []byte, text string) []byte {
	for part := range strings.SplitAfterSeq(text, `"`) {
		dst = append(append(dst, '"'), part...)
	}
	return append(dst, '"')
}

// isFormula reports whether a spreadsheet would compute text. A signed number is only a number.
func isFormula(text string) bool {
	if text = strings.TrimLeftFunc(text, unicode.IsSpace); text == "" {
		return false
	}
	switch text[0] {
	case '=', '@':
		return true
	case '+', '-':
		plain := strings.Trim(strings.TrimSuffix(text[1:], "%"), "0123456789.,") == ""
		return !plain && !gjson.Valid(text)
	}
	return false
}
