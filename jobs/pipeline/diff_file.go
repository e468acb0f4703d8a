package pipeline

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"trawl.example/trawl/model"
)

// unpackers are keyed by the first bytes of a format, since a feed's name need not show its post-processing.
var unpackers = map[string]func(io.Reader) (io.Reader, error){
	"\x1f\x8b":         func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) },
	"BZh":              func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil },
	"\xfd7zXZ":         func(r io.Reader) (io.Reader, error) { return xz.NewReader(r) },
	"\x5d\x00\x00":     func(r io.Reader) (io.Reader, error) { return lzma.NewReader(r) },
	"\x28\xb5\x2f\xfd": func(r io.Reader) (io.Reader, error) { return zstd.NewReader(r, zstd.WithDecoderConcurrency(1)) },
}

const mostLayers = 4

func unpack(body io.Reader, layers int) (io.Reader, error) {
	buffered := bufio.NewReader(body)
	head, err := buffered.Peek(8)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	for magic, open := range unpackers {
		if layers > 0 && bytes.HasPrefix(head, []byte(magic)) {
			inner, err := open(buffered)
			if err != nil {
				return nil, err
			}
			return unpack(inner, layers-1)
		}
	}
	return buffered, nil
}

// fileRecords reads JSON Lines, or a JSON array, one item at a time.
func fileRecords(body io.Reader) iter.Seq2[model.Record, error] {
	return func(yield func(model.Record, error) bool) {
		items, err := newItemReader(body)
		for number := 1; err == nil && items.More(); number++ {
			var raw json.RawMessage
			if raw, err = items.next(); err != nil {
				err = fmt.Errorf("item %d: %w; the file must be JSON Lines or a JSON array", number, err)
			} else if !yield(model.Record{JSON: string(raw)}, nil) {
				return
			}
		}
		if err == nil {
			err = items.end()
		}
		if err != nil {
			yield(model.Record{}, err)
		}
	}
}

type itemReader struct {
	*json.Decoder
	limit *io.LimitedReader
	array bool
}

func newItemReader(body io.Reader) (*itemReader, error) {
	plain, err := unpack(body, mostLayers)
	if err != nil {
		return nil, err
	}
	text := bufio.NewReader(transform.NewReader(plain, unicode.BOMOverride(transform.Nop)))
	head, err := text.Peek(512)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	r := &itemReader{limit: &io.LimitedReader{R: text, N: model.MaxItemSize}, array: bytes.HasPrefix(bytes.TrimSpace(head), []byte("["))}
	if r.Decoder = json.NewDecoder(r.limit); r.array {
		_, err = r.Token()
		return r, err
	}
	return r, nil
}

func (r *itemReader) next() (raw json.RawMessage, err error) {
	r.limit.N = model.MaxItemSize
	switch err = r.Decode(&raw); {
	case r.limit.N <= 0:
		return nil, fmt.Errorf("it is larger than %v", model.Size(model.MaxItemSize))
	case err == nil && raw[0] != '{':
		return nil, errors.New("it is not an object")
	}
	return raw, err
}

// end refuses a file that was cut short, whose missing items would all be called new.
func (r *itemReader) end() error {
	if r.array {
		if _, err := r.Token(); err != nil {
			return fmt.Errorf("the array is not closed: %w", err)
		}
	}
	_, err := r.Token()
	switch {
	case err == nil:
		return errors.New("more follows the last item")
	case !errors.Is(err, io.EOF):
		return err
	}
	return nil
}
