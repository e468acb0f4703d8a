// Package format writes items as JSON Lines, JSON, CSV, XML, Excel or Parquet.
package format

import (
	"cmp"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"

	"trawl.example/trawl/model"
)

// Rows yields items, each as one compact JSON object.
type Rows = iter.Seq2[string, error]

// Document is one file in the making. A text format writes UTF-8, in whole records.
type Document interface {
	// Try tells what the document would be with one more row, and adds nothing.
	// An error means that the format cannot hold the row.
	Try(row string) (Fit, error)
	// Keep adds the row that was last tried.
	Keep() error
	// Close finishes the file. A format that must know every column before it
	// can write reads the kept rows again, so that it holds none in memory.
	Close(kept Rows) error
}

// Fit is what a row would do to a document.
type Fit struct {
	// Bytes is the finished file's size: exact for text, an upper bound for the others.
	Bytes int64
	// Warning says how a value has to change its shape.
	Warning string
	// Garbled means that a reader of the file would see a wrong value.
	Garbled bool
}

type kind struct {
	contentType string
	// options are the feed keys that apply. The text formats are those with an encoding.
	options []string
	open    func(io.Writer, *Format) Document
}

var kinds = map[string]kind{
	"jsonl":   {"application/x-ndjson", []string{"encoding"}, newJSONLines},
	"json":    {"application/json", []string{"encoding", "indent"}, newJSON},
	"csv":     {"text/csv", []string{"encoding", "csv"}, newCSV},
	"xml":     {"application/xml", []string{"encoding", "indent", "xml"}, newXML},
	"xlsx":    {"application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", nil, newXLSX},
	"parquet": {"application/vnd.apache.parquet", nil, newParquet},
}

var aliases = map[string]string{"jsonlines": "jsonl", "jl": "jsonl", "ndjson": "jsonl", "tsv": "csv"}

const maxIndent = 16

// Names lists the formats.
func Names() []string { return slices.Sorted(maps.Keys(kinds)) }

// Named gives the format that a name or a file extension stands for, or "".
func Named(name string) string {
	name = strings.ToLower(name)
	if _, ok := kinds[name]; ok {
		return name
	}
	return aliases[name]
}

// Format is a format with a feed's options. It is safe for concurrent use.
type Format struct {
	kind
	// Name is one of Names, and also the file extension.
	Name string

	fields     projection
	charset    charset
	indent     string
	delimiter  string
	header     bool
	root, item string
}

// Compile checks the keys of a feed that shape its files. The problems' paths start with path.
func Compile(path string, feed model.Feed) (*Format, model.Problems) {
	var problems model.Problems
	f := &Format{Name: Named(feed.Format), header: feed.CSV.Header == nil || *feed.CSV.Header}
	if f.Name == "" {
		problems.OneOf(path+".format", feed.Format, Names()...)
	}
	f.kind = kinds[cmp.Or(f.Name, "jsonl")]
	f.fields = newProjection(path+".fields", feed.Fields, &problems)

	var err error
	f.charset, err = charsetNamed(feed.Encoding)
	problems.Check(path+".encoding", err)
	f.delimiter, err = csvDelimiter(feed, f.charset)
	problems.Check(path+".csv.delimiter", err)
	f.root, f.item = cmp.Or(feed.XML.Root, "items"), cmp.Or(feed.XML.Item, "item")
	problems.Check(path+".xml.root", checkElement(f.root, f.charset.writer()))
	problems.Check(path+".xml.item", checkElement(f.item, f.charset.writer()))
	if feed.Indent != nil {
		if *feed.Indent > maxIndent {
			problems.Add(path+".indent", "an indent is at most %d spaces", maxIndent)
		}
		f.indent = strings.Repeat(" ", min(max(*feed.Indent, 0), maxIndent))
	}
	f.checkApplies(path, feed, &problems)
	return f, problems
}

func (f *Format) checkApplies(path string, feed model.Feed, problems *model.Problems) {
	check := func(key string, set bool) {
		if set && f.Name != "" && !slices.Contains(f.options, key) {
			problems.Add(path+"."+key, "the %s format has no option %q; remove it, or change the format", f.Name, key)
		}
	}
	check("encoding", f.charset.encoding != nil)
	check("indent", f.indent != "")
	check("csv", feed.CSV != model.CSVOptions{})
	check("xml", feed.XML != model.XMLOptions{})
}

// Text reports whether the format is text, which a script may rewrite.
func (f *Format) Text() bool { return slices.Contains(f.options, "encoding") }

// ContentType is the media type of the files.
func (f *Format) ContentType() string {
	if f.Name == "csv" || f.charset.encoding != nil {
		return f.contentType + "; charset=" + f.charset.name
	}
	return f.contentType
}

// Row picks and renames the fields of an item's JSON. Without fields it is the same text.
func (f *Format) Row(item string) string { return f.fields.apply(item) }

// Open starts a document, whose output must reach the file through Encode.
func (f *Format) Open(w io.Writer) Document { return f.open(w, f) }

// Encode turns whole records of UTF-8 into the feed's encoding.
func (f *Format) Encode(w io.Writer) io.Writer {
	if f.charset.encoding == nil {
		return w
	}
	return &encodingWriter{to: w, text: f.charset.writer(), mark: f.charset.mark}
}
