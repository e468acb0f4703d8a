package format

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrEncoding means that text reached a file whose encoding lacks one of its characters.
var ErrEncoding = errors.New("the text holds a character that the feed's encoding lacks")

// charset is an encoding for output. A nil encoding is plain UTF-8.
type charset struct {
	name     string
	encoding encoding.Encoding
	// mark is the byte order mark that starts a file, if any.
	mark string
}

// pythonNames are the spellings that a Scrapy user brings, where IANA has another.
var pythonNames = map[string]string{
	"latin-1": "latin1", "ascii": "us-ascii", "utf-16-le": "utf-16le", "utf-16-be": "utf-16be",
	"shift-jis": "shift_jis", "cp932": "shift_jis",
}

func charsetNamed(typed string) (charset, error) {
	name := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(typed)), "_", "-")
	if known, ok := pythonNames[name]; ok {
		name = known
	}
	switch name {
	case "", "utf-8", "utf8":
		return charset{name: "utf-8"}, nil
	case "utf-8-sig":
		return charset{"utf-8", unicode.UTF8, "\xef\xbb\xbf"}, nil
	case "utf-16", "utf16":
		return charset{"utf-16", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "\xff\xfe"}, nil
	}
	// IANA comes first, because the web's labels read latin1 and ascii as windows-1252.
	found, _ := ianaindex.MIME.Encoding(name)
	if found == nil {
		found, _ = htmlindex.Get(name)
	}
	official, err := ianaindex.MIME.Name(found)
	// An encoding with shift states gives a record no size of its own.
	if err != nil || official == "ISO-2022-JP" || official == "HZ-GB-2312" || found == encoding.Replacement {
		return charset{}, fmt.Errorf("%q is not an encoding that feeds can write; use one like utf-8, utf-8-sig, utf-16, windows-1252 or shift_jis", typed)
	}
	return charset{name: official, encoding: found}, nil
}

// textWriter measures and encodes text for one document.
type textWriter struct {
	encoder *encoding.Encoder
	lacking map[rune]bool
	scratch []byte
}

func (c charset) writer() *textWriter {
	if c.encoding == nil {
		return &textWriter{}
	}
	return &textWriter{encoder: c.encoding.NewEncoder(), lacking: map[rune]bool{}}
}

// encode gives bytes that last until the next call.
func (t *textWriter) encode(text []byte) (encoded []byte, err error) {
	t.scratch, _, err = transform.Append(t.encoder, t.scratch[:0], text)
	return t.scratch, err
}

// size is the length, once encoded, of text that has been through escape.
func (t *textWriter) size(text []byte) int64 {
	if t.encoder != nil {
		text, _ = t.encode(text)
	}
	return int64(len(text))
}

func (t *textWriter) lacks(r rune) bool {
	if r < utf8.RuneSelf || t.encoder == nil {
		return false
	}
	lacking, known := t.lacking[r]
	if !known {
		_, err := t.encode(utf8.AppendRune(nil, r))
		lacking = err != nil
		t.lacking[r] = lacking
	}
	return lacking
}

// escape rewrites each character that the encoding lacks, and gives the first, or 0.
func (t *textWriter) escape(text []byte, as func([]byte, rune) []byte) (escaped []byte, first rune) {
	if t.encoder == nil {
		return text, 0
	}
	for _, r := range string(text) {
		if !t.lacks(r) {
			escaped = utf8.AppendRune(escaped, r)
			continue
		}
		if escaped = as(escaped, r); first == 0 {
			first = r
		}
	}
	return escaped, first
}

func appendReference(dst []byte, r rune) []byte { return fmt.Appendf(dst, "&#%d;", r) }

type encodingWriter struct {
	to   io.Writer
	text *textWriter
	mark string
}

func (w *encodingWriter) Write(text []byte) (int, error) {
	encoded, err := w.text.encode(text)
	if err != nil {
		return 0, ErrEncoding
	}
	if w.mark != "" {
		encoded, w.mark = append([]byte(w.mark), encoded...), ""
	}
	_, err = w.to.Write(encoded)
	return len(text), err
}
