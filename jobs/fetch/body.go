package fetch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"trawl.example/trawl/model"
)

const (
	// maxFile bounds a download, unless max_body is larger.
	maxFile = model.Size(4 << 30)
	// A file gets the whole timeout for each stretch of this many bytes.
	fileStretch = 1 << 20
	// The body of a redirect is read only so that its connection can be used again.
	maxRedirectBody = 64 << 10
	largestPooled   = 4 << 20
)

var bodies = sync.Pool{New: func() any { return new(make([]byte, 0, 4<<10)) }}

// Recycle lets a later response use the memory of this one's Body, which it sets to nil.
func Recycle(resp *model.Response) {
	if resp == nil {
		return
	}
	if size := cap(resp.Body); size > 0 && size <= largestPooled {
		bodies.Put(new(resp.Body[:0]))
	}
	resp.Body = nil
}

// receive reads a response's body as its hop needs it. A large one is left in aside.
func (c *Client) receive(ctx context.Context, h hop, wire *http.Response, deadline *time.Timer, aside *spill) (*model.Response, error) {
	resp := &model.Response{URL: h.URL, Status: wire.StatusCode, Header: wire.Header}
	if isRedirect(resp.Status, resp.Header) && !h.lists(resp.Status) {
		_, _ = io.CopyN(io.Discard, wire.Body, maxRedirectBody)
		return resp, nil
	}
	if resp.Status < http.StatusOK {
		// What follows is no body, and net/http would let it outlast the timeout.
		return nil, StatusError(resp.Status)
	}
	most, streamed := c.crawl.MaxBody, h.into != nil && isSuccess(resp.Status)
	if streamed {
		most = max(most, maxFile)
	}
	body := newDecoder(wire.Body, wire.Header["Content-Encoding"], most)
	defer body.release()
	source := &wireReader{source: limit(body, most)}
	var err error
	switch {
	case h.purpose == forRobots:
		source.source = body
		resp.Body, err = readAll(io.LimitReader(source, maxRobots), 0)
	case wire.ContentLength > int64(most) && len(body.layers) == 0 && h.Method != http.MethodHead:
		return nil, tooLarge(most)
	case streamed:
		source.progress = func() { deadline.Reset(c.crawl.Timeout.Std()) }
		err = h.into(resp, source)
	default:
		resp.Body, err = readAll(io.LimitReader(source, largePage+1), min(wire.ContentLength, largePage))
		if err == nil && len(resp.Body) > largePage {
			err = aside.fill(c.scratch, resp.Body, source)
			Recycle(resp)
		}
	}
	if source.err != nil {
		Recycle(resp)
		return nil, networkError(ctx, source.err)
	}
	return resp, err
}

func readAll(source io.Reader, expected int64) ([]byte, error) {
	buffer := bytes.NewBuffer(*bodies.Get().(*[]byte))
	buffer.Grow(int(max(expected, 0)) + bytes.MinRead)
	_, err := buffer.ReadFrom(source)
	return buffer.Bytes(), err
}

// limitedReader fails past its limit, where io.LimitedReader would cut in silence.
type limitedReader struct {
	source     io.Reader
	read, most model.Size
}

func limit(source io.Reader, most model.Size) io.Reader {
	return &limitedReader{source: source, most: most}
}

func (l *limitedReader) Read(p []byte) (int, error) {
	n, err := l.source.Read(p)
	if l.read += model.Size(n); l.read > l.most {
		return 0, tooLarge(l.most)
	}
	return n, err
}

func tooLarge(most model.Size) error {
	return fmt.Errorf("the response is %w: over %s; raise crawl.max_body to read it", errTooLarge, most)
}

// wireReader tells a fault of the network from one of its reader, and reports a file's progress.
type wireReader struct {
	source   io.Reader
	progress func()
	stretch  int
	err      error
}

func (w *wireReader) Read(p []byte) (int, error) {
	n, err := w.source.Read(p)
	if w.stretch += n; w.stretch >= fileStretch && w.progress != nil {
		w.stretch = 0
		w.progress()
	}
	if err != nil && !errors.Is(err, io.EOF) {
		w.err = err
	}
	return n, err
}
