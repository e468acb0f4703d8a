package fetch

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"trawl.example/trawl/model"
)

func pack(text string, names ...string) string {
	for _, name := range names {
		var out bytes.Buffer
		var w io.WriteCloser
		switch name {
		case "gzip":
			w = gzip.NewWriter(&out)
		case "deflate":
			w = zlib.NewWriter(&out)
		case "raw":
			w, _ = flate.NewWriter(&out, 1)
		case "br":
			w = brotli.NewWriterLevel(&out, 1)
		case "zstd":
			w, _ = zstd.NewWriter(&out, zstd.WithEncoderConcurrency(1))
		}
		_, _ = io.WriteString(w, text)
		w.Close()
		text = out.String()
	}
	return text
}

func numbered(lines int) string {
	var text strings.Builder
	for i := range lines {
		fmt.Fprintf(&text, "<p>line %d</p>\n", i*i)
	}
	return text.String()
}

var once = model.Crawl{Robots: new(false), Retries: new(0)}

func TestEncodings(t *testing.T) {
	text := numbered(5000)
	c := newClient(t, Config{Crawl: once})
	for _, e := range [][2]string{
		{"gzip", pack(text, "gzip")}, {"X-GZIP", pack(text, "gzip")}, {"deflate", pack(text, "deflate")}, {"deflate", pack(text, "raw")},
		{"br", pack(text, "br")}, {"zstd", pack(text, "zstd")}, {"gzip, br,zstd", pack(text, "gzip", "br", "zstd")},
		{"gzip", pack(text[:99], "gzip") + pack(text[99:], "gzip")}, {"gzip", pack(text, "gzip") + "\n"},
		{"identity", text}, {"UTF-8", text},
	} {
		s := newSite(t, pages{"/": reply(200, e[1], "Content-Encoding", e[0]), "/empty": reply(200, "", "Content-Encoding", e[0])})
		for range 2 {
			resp := get(t, c, s.URL+"/")
			equal(t, e[0]+" gives the text", string(resp.Body) == text, true)
			Recycle(resp)
		}
		equal(t, e[0]+" when empty", len(get(t, c, s.URL+"/empty").Body), 0)
	}
	s := newSite(t, pages{"/": reply(200, "x", "Content-Encoding", strings.Repeat("gzip,", 5))})
	says(t, failure(t, c, s.URL+"/", Options{}), "more than 4 encodings")
}

func TestBrokenBodiesAreRetriedAndNeverReturned(t *testing.T) {
	text := numbered(5000)
	abort := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	faults := map[string]func(http.ResponseWriter, *http.Request){
		"no response":      abort,
		"short":            reply(200, "cut", "Content-Length", "5000"),
		"nothing":          reply(200, "", "Content-Length", "5000", "Content-Encoding", "gzip"),
		"short after gzip": reply(200, pack("cut", "gzip"), "Content-Length", "5000", "Content-Encoding", "gzip"),
		"large and short":  reply(200, strings.Repeat("x", 2*largePage), "Content-Length", "9000000"),
		"not gzip":         reply(200, text, "Content-Encoding", "gzip"),
		"chunks cut": func(w http.ResponseWriter, r *http.Request) {
			reply(200, text)(w, r)
			abort(w, r)
		},
	}
	for _, name := range []string{"gzip", "deflate", "br", "zstd"} {
		packed := pack(text, name)
		for _, length := range []int{1, 3, len(packed) / 2, len(packed) - 1} {
			faults[fmt.Sprint(name, " cut at ", length)] = reply(200, packed[:length], "Content-Encoding", name)
		}
	}
	c := newClient(t, Config{Crawl: model.Crawl{Robots: new(false)}})
	for name, fault := range faults {
		resp, err := c.Try(t.Context(), &model.Request{URL: newSite(t, pages{"/": fault}).URL + "/"}, Options{})
		if _, again := c.Retry(resp, err, 1, Options{}); resp != nil || !again {
			t.Errorf("%s: error %v, again %v", name, err, again)
		}
	}
	s := newSite(t, pages{"/": inTurn(faults["short"], reply(200, "whole"))})
	equal(t, "body", string(get(t, c, s.URL+"/").Body), "whole")
}

func TestMaxBody(t *testing.T) {
	large := strings.Repeat("x", 11<<20) + "<p>item"
	s := newSite(t, pages{"/plain": large, "/packed": reply(200, pack(large, "br"), "Content-Encoding", "br")})
	exact := newClient(t, Config{Crawl: model.Crawl{MaxBody: model.Size(len(large))}})
	small := newClient(t, Config{Crawl: model.Crawl{MaxBody: model.Size(len(large) - 1)}})
	for _, path := range []string{"/plain", "/packed"} {
		equal(t, "whole", string(get(t, exact, s.URL+path).Body) == large, true)
		says(t, failure(t, small, s.URL+path, Options{}), "max_body")
		equal(t, "requests", len(s.requests(path)), 2)
	}
}

func TestADeclaredLengthPastTheLimitIsRefusedUnread(t *testing.T) {
	s := newSite(t, pages{"/": func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Length", "99000000000")
		drip(w, r)
	}})
	says(t, failure(t, newClient(t, Config{}), s.URL+"/", Options{}), "max_body")
}

func TestLargePagesTakeTurnsInMemory(t *testing.T) {
	large := strings.Repeat("x", largePagesAtOnce/2+1)
	s := newSite(t, pages{"/large": reply(200, pack(large, "zstd"), "Content-Encoding", "zstd"), "/small": "small"})
	c := newClient(t, Config{Scratch: t.TempDir()})
	first, second := c.NewRoom(), c.NewRoom()
	try := func(ctx context.Context, path string, room *Room) error {
		resp, err := c.Try(ctx, &model.Request{URL: s.URL + path}, Options{Room: room})
		if err == nil && string(resp.Body) != large && string(resp.Body) != "small" {
			t.Errorf("%s came with %d bytes", path, len(resp.Body))
		}
		return err
	}
	equal(t, "the first", try(t.Context(), "/large", first), nil)
	equal(t, "a small one", try(t.Context(), "/small", second), nil)
	impatient, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	equal(t, "the second waits", errors.Is(try(impatient, "/large", second), context.DeadlineExceeded), true)
	first.Free()
	equal(t, "the second, in its turn", try(t.Context(), "/large", second), nil)
}

func drip(w http.ResponseWriter, r *http.Request) {
	for ; r.Context().Err() == nil; model.Sleep(r.Context(), 10*time.Millisecond) {
		_, _ = io.WriteString(w, "x")
		w.(http.Flusher).Flush()
	}
}

func TestTimeoutCoversTheWholeResponse(t *testing.T) {
	s := newSite(t, pages{"/hang": hang, "/drip": drip})
	crawl := once
	crawl.Timeout = model.Duration(100 * time.Millisecond)
	c := newClient(t, Config{Crawl: crawl})
	for _, path := range []string{"/hang", "/drip"} {
		says(t, failure(t, c, s.URL+path, Options{}), "timeout of 100ms")
		says(t, c.Download(t.Context(), s.URL+path, readInto(new(string))), "timeout of 100ms")
	}
}

func TestSwitchOfProtocolsIsAnError(t *testing.T) {
	origin := rawServer(t, func([]byte) []byte {
		return []byte("HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
	})
	is(t, failure(t, newClient(t, Config{Crawl: once}), origin+"/", Options{}), StatusError(101))
}

func readInto(text *string) func(*model.Response, io.Reader) error {
	return func(_ *model.Response, body io.Reader) error {
		data, err := io.ReadAll(body)
		*text = string(data)
		return err
	}
}

func TestDownload(t *testing.T) {
	s := newSite(t, pages{
		"/moved": redirectTo(302, "/file"),
		"/file":  inTurn(reply(200, "cut", "Content-Length", "99"), reply(500, "oops"), reply(200, "larger than max_body")),
	})
	c := newClient(t, Config{Crawl: model.Crawl{MaxBody: 19}})
	var text string
	is(t, c.Download(t.Context(), s.URL+"/moved", readInto(&text)), nil)
	equal(t, "file", text, "larger than max_body")
	is(t, c.Download(t.Context(), s.URL+"/absent", readInto(&text)), StatusError(404))

	full := errors.New("disk full")
	is(t, c.Download(t.Context(), s.URL+"/file", func(*model.Response, io.Reader) error { return full }), full)
	equal(t, "requests", len(s.requests("/file")), 4)
}
