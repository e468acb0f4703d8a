package format

import "io"

// frame is the text around the records of a document.
type frame struct{ start, between, end, empty string }

// stream is a document whose records do not depend on each other, so each is written when kept.
type stream struct {
	frame
	w    io.Writer
	text *textWriter
	// record appends a row, and escape a character that the encoding lacks.
	record func(dst []byte, row string) (_ []byte, warning string)
	escape func([]byte, rune) []byte

	tried      []byte
	triedBytes int64
	// bytes already counts the end.
	bytes   int64
	started bool
}

func newStream(w io.Writer, f *Format, around frame, escape func([]byte, rune) []byte) *stream {
	s := &stream{frame: around, w: w, text: f.charset.writer(), escape: escape}
	s.bytes = int64(len(f.charset.mark)) + s.text.size([]byte(s.end))
	return s
}

func (s *stream) Try(row string) (Fit, error) {
	lead := s.start
	if s.started {
		lead = s.between
	}
	record, warning := s.record(append(s.tried[:0], lead...), row)
	s.tried, _ = s.text.escape(record, s.escape)
	s.triedBytes = s.bytes + s.text.size(s.tried)
	return Fit{Bytes: s.triedBytes, Warning: warning}, nil
}

func (s *stream) Keep() error {
	s.started, s.bytes = true, s.triedBytes
	_, err := s.w.Write(s.tried)
	return err
}

func (s *stream) Close(Rows) error {
	last := s.empty
	if s.started {
		last = s.end
	}
	if last == "" {
		return nil
	}
	_, err := io.WriteString(s.w, last)
	return err
}
