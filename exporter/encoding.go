package exporter

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"sync"

	"trawl.example/trawl/exporter/format"
	"trawl.example/trawl/exporter/postprocess"
	"trawl.example/trawl/jobs/script"
	"trawl.example/trawl/model"
)

// encoding is all that turns rows into the bytes of a file.
type encoding struct {
	format *format.Format
	chain  postprocess.Chain
}

func newEncoding(at string, f model.Feed, module *script.Module) (encoding, model.Problems) {
	f.Format = cmp.Or(f.Format, "jsonl")
	shape, problems := format.Compile(at, f)
	chain, more := postprocess.Compile(at+".postprocess", f.Postprocess, shape.Text(), module)
	return encoding{shape, chain}, append(problems, more...)
}

func (e encoding) extension() string   { return "." + e.format.Name + e.chain.Extension() }
func (e encoding) contentType() string { return e.chain.ContentType(e.format.ContentType()) }

var buffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 256<<10) }}

// output is one file on its way through the format and the plugins.
type output struct {
	format.Document
	plugins io.Closer
	buffer  *bufio.Writer
}

func (e encoding) open(ctx context.Context, w io.Writer, filename string) (*output, error) {
	buffer := buffers.Get().(*bufio.Writer)
	buffer.Reset(w)
	plugins, err := e.chain.Open(ctx, buffer, filename, e.format.Encode)
	if err != nil {
		return nil, err
	}
	return &output{e.format.Open(plugins), plugins, buffer}, nil
}

// finish closes the document, and then each plugin in order. An output may be dropped without it.
func (o *output) finish(kept format.Rows) error {
	if err := o.Close(kept); err != nil {
		return err
	}
	if err := o.plugins.Close(); err != nil {
		return err
	}
	defer buffers.Put(o.buffer)
	return o.buffer.Flush()
}
