package format

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zip"
	"github.com/tidwall/gjson"
)

const (
	xmlDeclaration = `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>` + "\n"
	schemas        = "http://schemas.openxmlformats.org/"
	sheetSchema    = schemas + "spreadsheetml/2006/main"
	linkSchema     = schemas + "officeDocument/2006/relationships"
	partType       = "application/vnd.openxmlformats-officedocument.spreadsheetml."

	// wholeNumberStyle is the place in styles of the number format "0".
	wholeNumberStyle = "1"
	styles           = `<styleSheet xmlns="` + sheetSchema + `"><fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>` +
		`<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>` +
		`<borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs>` +
		`<cellXfs count="2"><xf xfId="0"/><xf numFmtId="1" xfId="0" applyNumberFormat="1"/></cellXfs>` +
		`<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`
	frozenHeader = `<sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>`
)

// workbook streams an xlsx file. Spreadsheet libraries build the archive in memory,
// which a batch of any size cannot afford. The first error stops all writing.
type workbook struct {
	archive *zip.Writer
	part    io.Writer
	err     error

	titles, letters []string
	// left counts the rows to come, and sheetRows those that a sheet takes under its header.
	left, sheetRows int64
	sheets          int
	row             int64
	rowName         string
	xml             []byte
}

func newWorkbook(w io.Writer, titles []string, rows, sheetRows int64) *workbook {
	b := &workbook{archive: zip.NewWriter(w), titles: titles, left: rows, sheetRows: sheetRows}
	for column := range max(len(titles), 1) {
		b.letters = append(b.letters, columnLetters(column))
	}
	b.writeIndex(int(max(rows-1, 0)/sheetRows) + 1)
	b.startSheet()
	return b
}

func columnLetters(column int) string {
	letter := string(rune('A' + column%26))
	if column < 26 {
		return letter
	}
	return columnLetters(column/26-1) + letter
}

func (b *workbook) writeIndex(sheets int) {
	var types, names, links strings.Builder
	for n := 1; n <= sheets; n++ {
		fmt.Fprintf(&types, `<Override PartName="/xl/worksheets/sheet%d.xml" ContentType="%sworksheet+xml"/>`, n, partType)
		fmt.Fprintf(&names, `<sheet name="Sheet%d" sheetId="%[1]d" r:id="rId%[1]d"/>`, n)
		links.WriteString(link(n, "worksheet", fmt.Sprintf("worksheets/sheet%d.xml", n)))
	}
	b.startPart("[Content_Types].xml", `<Types xmlns="`+schemas+`package/2006/content-types">`+
		`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>`+
		`<Default Extension="xml" ContentType="application/xml"/>`+
		`<Override PartName="/xl/workbook.xml" ContentType="`+partType+`sheet.main+xml"/>`+
		`<Override PartName="/xl/styles.xml" ContentType="`+partType+`styles+xml"/>`+types.String()+`</Types>`)
	b.startPart("_rels/.rels", linkList(link(1, "officeDocument", "xl/workbook.xml")))
	b.startPart("xl/workbook.xml", `<workbook xmlns="`+sheetSchema+`" xmlns:r="`+linkSchema+`">`+
		`<bookViews><workbookView/></bookViews><sheets>`+names.String()+`</sheets></workbook>`)
	b.startPart("xl/_rels/workbook.xml.rels", linkList(links.String()+link(sheets+1, "styles", "styles.xml")))
	b.startPart("xl/styles.xml", styles)
}

func link(id int, kind, target string) string {
	return fmt.Sprintf(`<Relationship Id="rId%d" Type="%s/%s" Target="%s"/>`, id, linkSchema, kind, target)
}

func linkList(links string) string {
	return `<Relationships xmlns="` + schemas + `package/2006/relationships">` + links + `</Relationships>`
}

func (b *workbook) startPart(name, text string) {
	if b.err == nil {
		// The date is the first that a zip can hold, so that the same rows give the same file.
		b.part, b.err = b.archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, ModifiedDate: 1<<5 | 1}) //nolint:staticcheck // Modified adds an extra field
	}
	b.write([]byte(xmlDeclaration + text))
}

func (b *workbook) write(xml []byte) {
	if b.err == nil {
		_, b.err = b.part.Write(xml)
	}
}

func (b *workbook) startSheet() {
	rows := min(b.left, b.sheetRows)
	b.sheets, b.row, b.left = b.sheets+1, 0, b.left-rows
	b.startPart(fmt.Sprintf("xl/worksheets/sheet%d.xml", b.sheets), fmt.Sprintf(
		`<worksheet xmlns="%s"><dimension ref="A1:%s%d"/>%s<sheetData>`, sheetSchema, b.letters[len(b.letters)-1], rows+1, frozenHeader))
	b.startRow()
	for column, title := range b.titles {
		b.addCell(column, textCell(title))
	}
	b.err = b.endRow()
}

func (b *workbook) endSheet() { b.write([]byte(`</sheetData></worksheet>`)) }

func (b *workbook) startRow() {
	if b.row > b.sheetRows {
		b.endSheet()
		b.startSheet()
	}
	b.row++
	b.rowName = strconv.FormatInt(b.row, 10)
	b.xml = append(append(append(b.xml[:0], `<row r="`...), b.rowName...), `">`...)
}

func (b *workbook) addCell(column int, cell gjson.Result) {
	b.xml = appendSheetCell(b.xml, b.letters[column], b.rowName, cell)
}

func (b *workbook) endRow() error {
	b.write(append(b.xml, `</row>`...))
	return b.err
}

func (b *workbook) close() error {
	if b.endSheet(); b.err != nil {
		return b.err
	}
	return b.archive.Close()
}
