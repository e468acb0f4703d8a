// Package exportertest reads exported files back, with other code than wrote them.
package exportertest

import (
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"
	"github.com/xuri/excelize/v2"
)

// Row is an item as text: lists and objects as JSON, and no empty or null value.
type Row map[string]string

var unpackers = map[string]func(io.Reader) (io.Reader, error){
	".gz":   func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) },
	".bz2":  func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil },
	".xz":   func(r io.Reader) (io.Reader, error) { return xz.NewReader(r) },
	".lzma": func(r io.Reader) (io.Reader, error) { return lzma.NewReader(r) },
	".zst":  func(r io.Reader) (io.Reader, error) { return zstd.NewReader(r, zstd.WithDecoderConcurrency(1)) },
}

// Unpack undoes each compression that the name ends with, and gives the name that is left.
func Unpack(name string, data []byte) (string, []byte, error) {
	unpack, ok := unpackers[path.Ext(name)]
	if !ok {
		return name, data, nil
	}
	r, err := unpack(bytes.NewReader(data))
	if err == nil {
		data, err = io.ReadAll(r)
	}
	if err != nil {
		return "", nil, fmt.Errorf("unpack %s: %w", name, err)
	}
	return Unpack(strings.TrimSuffix(name, path.Ext(name)), data)
}

var readers = map[string]func([]byte) ([]Row, error){
	".jsonl": readJSONLines, ".json": readJSON, ".csv": readCSV, ".xml": readXML, ".xlsx": readXLSX, ".parquet": readParquet,
}

// Read gives the rows of a file, going by its name. XML and Parquet must hold no list or object.
func Read(name string, data []byte) ([]Row, error) {
	name, data, err := Unpack(name, data)
	if err != nil {
		return nil, err
	}
	read, ok := readers[path.Ext(name)]
	if !ok {
		return nil, fmt.Errorf("%s has no known extension", name)
	}
	return read(data)
}

func (r Row) set(name, text string) {
	if text != "" {
		r[name] = text
	}
}

func (r Row) setJSON(name string, raw []byte) {
	var text string
	if json.Unmarshal(raw, &text) != nil {
		text = string(raw)
	}
	r.set(name, text)
}

func readJSONLines(data []byte) ([]Row, error) {
	if len(data) > 0 && data[len(data)-1] != '\n' {
		return nil, errors.New("the last line has no end")
	}
	return readJSON(fmt.Appendf(nil, "[%s]", bytes.ReplaceAll(bytes.TrimSuffix(data, []byte("\n")), []byte("\n"), []byte(","))))
}

func readJSON(data []byte) (rows []Row, err error) {
	var items []map[string]json.RawMessage
	err = json.Unmarshal(data, &items)
	for _, item := range items {
		row := Row{}
		for name, raw := range item {
			row.setJSON(name, raw)
		}
		rows = append(rows, row)
	}
	return rows, err
}

func readCSV(data []byte) ([]Row, error) {
	lines, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
	return underHeader(lines), err
}

func underHeader(lines [][]string) (rows []Row) {
	for i := 1; i < len(lines); i++ {
		row := Row{}
		for column, cell := range lines[i] {
			row.set(lines[0][column], cell)
		}
		rows = append(rows, row)
	}
	return rows
}

func readXML(data []byte) (rows []Row, err error) {
	var root struct {
		Items []struct {
			Fields []struct {
				XMLName xml.Name
				Name    *string `xml:"name,attr"`
				Text    string  `xml:",chardata"`
			} `xml:",any"`
		} `xml:",any"`
	}
	err = xml.Unmarshal(data, &root)
	for _, item := range root.Items {
		row := Row{}
		for _, field := range item.Fields {
			if field.Name == nil {
				field.Name = &field.XMLName.Local
			}
			row.set(*field.Name, field.Text)
		}
		rows = append(rows, row)
	}
	return rows, err
}

func readXLSX(data []byte) (rows []Row, err error) {
	book, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{RawCellValue: true})
	if err != nil {
		return nil, err
	}
	defer book.Close()
	for _, sheet := range book.GetSheetList() {
		lines, err := book.GetRows(sheet)
		if err != nil {
			return nil, err
		}
		rows = append(rows, underHeader(lines)...)
	}
	return rows, nil
}

func readParquet(data []byte) (rows []Row, err error) {
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	reader, fields := parquet.NewReader(file), file.Schema().Fields()
	defer reader.Close()
	for range file.NumRows() {
		read := make([]parquet.Row, 1)
		if n, err := reader.ReadRows(read); n != 1 {
			return nil, fmt.Errorf("read row %d: %w", len(rows)+1, err)
		}
		row := Row{}
		for _, value := range read[0] {
			switch field := fields[value.Column()]; {
			case value.IsNull():
			case field.Type().String() == "JSON":
				row.setJSON(field.Name(), value.ByteArray())
			case value.Kind() == parquet.Double:
				row.set(field.Name(), fmt.Sprint(value.Double()))
			default:
				row.set(field.Name(), value.String())
			}
		}
		rows = append(rows, row)
	}
	return rows, nil
}
