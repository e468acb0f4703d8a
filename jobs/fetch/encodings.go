package fetch

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"trawl.example/trawl/model"
)

const (
	maxEncodings  = 4
	maxZstdWindow = 128 << 20
)

// encodings opens each Content-Encoding. Like browsers, we take any other for plain bytes.
var encodings = map[string]func(*layer) (io.Reader, error){
	"gzip":    (*layer).openGzip,
	"x-gzip":  (*layer).openGzip,
	"deflate": (*layer).openDeflate,
	"br":      (*layer).openBrotli,
	"zstd":    (*layer).openZstd,
}

// decoder reads a body through each of its encodings.
type decoder struct {
	io.Reader
	layers []*layer
}

// newDecoder lets no encoding unpack to more than most bytes for the next.
func newDecoder(body io.Reader, contentEncoding []string, most model.Size) *decoder {
	d := &decoder{Reader: body}
	for _, name := range slices.Backward(strings.Split(strings.Join(contentEncoding, ","), ",")) {
		name = strings.ToLower(strings.TrimSpace(name))
		if encodings[name] == nil {
			continue
		}
		if len(d.layers) == maxEncodings {
			d.Reader = failingReader{fmt.Errorf("the response has more than %d encodings", maxEncodings)}
			break
		}
		if len(d.layers) > 0 {
			d.Reader = limit(d.Reader, most)
		}
		l := layers.Get().(*layer)
		l.name, l.plain = name, nil
		l.packed.Reset(d.Reader)
		d.Reader, d.layers = l, append(d.layers, l)
	}
	return d
}

func (d *decoder) release() {
	for _, l := range d.layers {
		l.packed.Reset(nil)
		l.plain = nil
		layers.Put(l)
	}
}

type failingReader struct{ err error }

func (f failingReader) Read([]byte) (int, error) { return 0, f.err }

// layer undoes one encoding. Decompressors are costly to make, so it keeps them for its next use.
type layer struct {
	name   string
	packed *bufio.Reader
	plain  io.Reader

	gzip   gzip.Reader
	brotli *brotli.Reader
	zstd   *zstd.Decoder
}

var layers = sync.Pool{New: func() any { return &layer{packed: bufio.NewReaderSize(nil, 32<<10)} }}

func (l *layer) Read(p []byte) (n int, err error) {
	if l.plain == nil {
		// An empty body is not encoded, whatever its header says.
		if _, err := l.packed.Peek(1); err != nil {
			return 0, err
		}
		if l.plain, err = encodings[l.name](l); err != nil {
			l.plain = failingReader{err}
		}
	}
	switch n, err = l.plain.Read(p); {
	case errors.Is(err, io.EOF):
		err = l.finish()
	case err != nil:
		err = fmt.Errorf("read the %s body: %w", l.name, err)
	}
	return n, err
}

// finish goes on to a further gzip member. Otherwise it skips stray bytes at the end, as
// browsers do, and so learns whether the body came whole.
func (l *layer) finish() error {
	if l.plain == &l.gzip && isGzip(l.packed) {
		l.plain = nil
		return nil
	}
	l.plain = failingReader{io.EOF}
	_, err := l.packed.Discard(1 << 20)
	if err == nil {
		return fmt.Errorf("the body goes on after the end of its %s data", l.name)
	}
	return err
}

func isGzip(source *bufio.Reader) bool {
	start, _ := source.Peek(2)
	return bytes.Equal(start, []byte{0x1f, 0x8b})
}

func (l *layer) openGzip() (io.Reader, error) {
	err := l.gzip.Reset(l.packed)
	l.gzip.Multistream(false)
	return &l.gzip, err
}

// openDeflate reads zlib data, as the standard says, or the bare stream that some servers send.
func (l *layer) openDeflate() (io.Reader, error) {
	if start, _ := l.packed.Peek(2); len(start) == 2 && start[0]&0x0f == 8 && (int(start[0])<<8|int(start[1]))%31 == 0 {
		return zlib.NewReader(l.packed)
	}
	return flate.NewReader(l.packed), nil
}

func (l *layer) openBrotli() (io.Reader, error) {
	if l.brotli == nil {
		l.brotli = brotli.NewReader(nil)
	}
	return l.brotli, l.brotli.Reset(l.packed)
}

func (l *layer) openZstd() (_ io.Reader, err error) {
	if l.zstd == nil {
		// With a concurrency of one it starts no goroutine, and needs no closing.
		if l.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow)); err != nil {
			return nil, err
		}
	}
	return l.zstd, l.zstd.Reset(l.packed)
}
