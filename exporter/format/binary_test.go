package format

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"trawl.example/trawl/exporter/exportertest"
	"trawl.example/trawl/model"
)

func openBook(t *testing.T, file []byte) *excelize.File {
	t.Helper()
	book, err := excelize.OpenReader(bytes.NewReader(file))
	must(t, err)
	t.Cleanup(func() { must(t, book.Close()) })
	return book
}

func TestExcelCellsKeepTheirValues(t *testing.T) {
	for _, c := range []struct {
		value, shown string
		text         bool
	}{
		{`-5.25`, "-5.25", false},
		{`4006381333931`, "4006381333931", false},
		{`true`, "TRUE", false},
		{`1234567890123456789`, "1234567890123456789", true},
		{`0.12345678901234567891`, "0.12345678901234567891", true},
		{`1e400`, "1e400", true},
		{`"007"`, "007", true},
		{`"=1+1"`, "=1+1", true},
		{`" <a>\n"`, " <a>\n", true},
		{`"\u0001 _x0041_"`, "\x01 _x0041_", true},
		{`["a",1]`, `["a",1]`, true},
	} {
		file, _ := write(t, model.Feed{Format: "xlsx"}, `{"v":`+c.value+`}`)
		book := openBook(t, file)
		shown, err := book.GetCellValue("Sheet1", "A2")
		must(t, err)
		kind, err := book.GetCellType("Sheet1", "A2")
		must(t, err)
		if shown != c.shown || c.text != (kind == excelize.CellTypeInlineString) {
			t.Errorf("%s is shown as %q, of type %d", c.value, shown, kind)
		}
	}
}

func TestLongTextContinuesInTheNextColumns(t *testing.T) {
	long := strings.Repeat("😀", 20_000) + strings.Repeat("x", 30_000)
	file, fit := write(t, model.Feed{Format: "xlsx"}, `{"body":"short","id":1}`, `{"body":"`+long+`","id":2}`)
	rows, err := exportertest.Read("f.xlsx", file)
	must(t, err)
	if got := rows[1]["body"] + rows[1]["body (2)"] + rows[1]["body (3)"]; got != long || rows[0]["id"] != "1" || rows[1]["id"] != "2" {
		t.Errorf("read %d of %d bytes, beside the ids %q and %q", len(got), len(long), rows[0]["id"], rows[1]["id"])
	}
	if first := rows[1]["body"]; first != strings.Repeat("😀", maxCellLength/2) || !strings.Contains(fit.Warning, `"body" continues`) {
		t.Errorf("the first cell has %d bytes, and the warning is %q", len(first), fit.Warning)
	}
}

func TestRowsContinueOnTheNextSheet(t *testing.T) {
	for count, sheets := range map[int]int{0: 1, 2: 1, 3: 2, 4: 2, 5: 3} {
		var file bytes.Buffer
		var items []string
		var want []exportertest.Row
		for i := range count {
			items, want = append(items, fmt.Sprintf(`{"n":%d}`, i)), append(want, exportertest.Row{"n": fmt.Sprint(i)})
		}
		f := compiled(t, model.Feed{Format: "xlsx"})
		d := f.Open(&file).(*xlsxDocument)
		d.sheetRows = 2
		fit := fill(t, f, d, items)
		got, err := exportertest.Read("f.xlsx", file.Bytes())
		must(t, err)
		if !reflect.DeepEqual(got, want) || openBook(t, file.Bytes()).SheetCount != sheets || (count == 3) != (fit.Warning != "") {
			t.Errorf("%d items: read %v, with the warning %q", count, got, fit.Warning)
		}
	}
}

func TestParquetColumnsTakeATypeThatLosesNothing(t *testing.T) {
	for _, c := range []struct{ first, second, kind, values string }{
		{`"a"`, `null`, "STRING", "a <null>"},
		{`null`, `null`, "STRING", "<null> <null>"},
		{`true`, `false`, "BOOLEAN", "true false"},
		{`1`, `9007199254740993`, "INT(64,true)", "1 9007199254740993"},
		{`1`, `2.5`, "DOUBLE", "1 2.5"},
		{`9007199254740993`, `2.5`, "JSON", "9007199254740993 2.5"},
		{`1`, `99999999999999999999`, "JSON", "1 99999999999999999999"},
		{`1`, `"1"`, "JSON", `1 "1"`},
		{`["a",null,"b"]`, `[]`, "LIST", "a <null> b <null>"},
		{`[1]`, `["a"]`, "JSON", `[1] ["a"]`},
		{`{"k":1}`, `null`, "JSON", `{"k":1} <null>`},
	} {
		data, _ := write(t, model.Feed{Format: "parquet"}, `{"z":`+c.first+`}`, `{"z":`+c.second+`,"a":1}`)
		reader := parquet.NewReader(bytes.NewReader(data))
		rows := make([]parquet.Row, 2)
		if n, err := reader.ReadRows(rows); n != 2 {
			t.Fatal(n, err)
		}
		var values []string
		for _, row := range rows {
			for _, value := range row[:len(row)-1] {
				values = append(values, value.String())
			}
		}
		column := reader.Schema().Fields()[0]
		if got := strings.Join(values, " "); column.Name() != "z" || column.Type().String() != c.kind || got != c.values {
			t.Errorf("%s and %s: the first column is %s %s, and holds %s", c.first, c.second, column.Name(), column.Type(), got)
		}
	}
}

func TestParquetWithoutColumnsIsReadable(t *testing.T) {
	for _, items := range [][]string{nil, {`{}`, `{}`}} {
		data, _ := write(t, model.Feed{Format: "parquet"}, items...)
		if rows, err := exportertest.Read("f.parquet", data); err != nil || len(rows) != len(items) {
			t.Errorf("read %d of %d rows: %v", len(rows), len(items), err)
		}
	}
}
