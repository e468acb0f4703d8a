package format

import (
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
)

const (
	// maxParquetColumns bounds the writer's memory, of which each column takes about 20 kB.
	maxParquetColumns = 10_000
	// groupBytes bounds the row group that the writer holds in memory.
	groupBytes = 16 << 20

	// Upper bounds on the file's own bytes, and on those of one column in one row group.
	parquetFileBytes   = 400
	parquetColumnBytes = 300
)

// parquetDocument learns each column's type from all the rows, and then writes them.
type parquetDocument struct {
	table
	w     io.Writer
	types []columnType

	// valueBytes and columnBytes count the kept rows; the others count the tried one too.
	valueBytes, columnBytes   int64
	triedValues, triedColumns int64
}

func newParquet(w io.Writer, f *Format) Document {
	return &parquetDocument{table: newTable(f, maxParquetColumns), w: w}
}

func (d *parquetDocument) Try(row string) (Fit, error) {
	if err := d.place(row); err != nil {
		return Fit{}, err
	}
	d.triedValues, d.triedColumns = d.valueBytes+d.plainBytes(), d.columnBytes
	for column := len(d.types); column < len(d.cells); column++ {
		d.triedColumns += parquetColumnBytes + 2*int64(len(d.name(column)))
		// The earlier rows gain a null.
		d.triedValues += d.rows
	}
	// An eighth covers page headers, and compression that gains nothing.
	return Fit{Bytes: parquetFileBytes + d.triedValues + d.triedValues/8 + d.triedColumns*(d.triedValues/groupBytes+1)}, nil
}

// plainBytes bounds what the placed row takes before compression, whichever types its columns get.
func (d *parquetDocument) plainBytes() int64 {
	size := len(d.cells)
	for _, cell := range d.cells {
		if cell.Raw != "" {
			size += max(len(cell.Raw)+4, 8)
		}
		if cell.IsArray() {
			for range cell.ForEach {
				size += 8
			}
		}
	}
	return int64(size)
}

func (d *parquetDocument) Keep() error {
	d.keep()
	d.valueBytes, d.columnBytes = d.triedValues, d.triedColumns
	d.types = append(d.types, make([]columnType, len(d.cells)-len(d.types))...)
	for column, cell := range d.cells {
		d.types[column].observe(cell)
	}
	return nil
}

func (d *parquetDocument) Close(kept Rows) error {
	if len(d.names) == 0 {
		// Readers refuse a file without columns.
		d.added = []string{"item"}
		d.addColumns()
	}
	d.types = append(d.types, make([]columnType, len(d.names)-len(d.types))...)
	writer := parquet.NewWriter(d.w, d.options()...)
	row, grouped := make([]parquet.Row, 1), int64(0)
	err := d.each(kept, func() error {
		row[0] = row[0][:0]
		for column, cell := range d.cells {
			row[0] = d.types[column].appendValues(row[0], column, cell)
		}
		if _, err := writer.WriteRows(row); err != nil {
			return err
		}
		if grouped += d.plainBytes(); grouped < groupBytes {
			return nil
		}
		grouped = 0
		return writer.Flush()
	})
	if err != nil {
		return err
	}
	return writer.Close()
}

func (d *parquetDocument) options() []parquet.WriterOption {
	options := []parquet.WriterOption{
		parquet.Compression(&parquet.Snappy),
		parquet.DefaultEncoding(&parquet.Plain),
		parquet.DataPageVersion(1),
		parquet.ColumnPageBuffers(parquet.NewChunkBufferPool(2 << 10)),
		parquet.PageBufferSize(min(max(groupBytes/len(d.names), 2<<10), parquet.DefaultPageBufferSize)),
	}
	root := orderedGroup{Group: parquet.Group{}, places: d.places}
	for column, name := range d.names {
		root.Group[name] = d.types[column].node()
		if d.types[column].holdsText() {
			// The least and greatest text would be copied whole into the footer.
			path := d.types[column].path(name)
			options = append(options, parquet.SkipPageBounds(path...), parquet.SkipPageStatistics(path...))
		}
	}
	return append(options, parquet.NewSchema("item", root))
}

// orderedGroup keeps the columns in the items' order, where a parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	places map[string]int
}

func (g orderedGroup) Fields() []parquet.Field {
	fields := g.Group.Fields()
	slices.SortFunc(fields, func(a, b parquet.Field) int { return g.places[a.Name()] - g.places[b.Name()] })
	return fields
}
