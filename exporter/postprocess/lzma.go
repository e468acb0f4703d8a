package postprocess

import (
	"cmp"
	"context"
	"io"
	"maps"
	"math/bits"
	"slices"
	"strings"

	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"
)

// presetWindows are the dictionary sizes of the xz program's presets, up to 8 MiB:
// the encoder needs five times its dictionary, which a larger one would take too near 250 MB.
var presetWindows = [...]int{256 << 10, 1 << 20, 2 << 20, 4 << 20, 4 << 20, 8 << 20, 8 << 20, 8 << 20, 8 << 20, 8 << 20}

var checks = map[string]byte{"none": xz.None, "crc32": xz.CRC32, "crc64": xz.CRC64, "sha256": xz.SHA256}

func compileLZMA(s setup) step {
	window := presetWindows[s.level("preset", s.Preset, 0, len(presetWindows)-1, 6)]
	check := strings.ReplaceAll(strings.ToLower(s.Check), "-", "")
	s.problems.OneOf(s.path+".format", s.Format, "xz", "alone")
	s.problems.OneOf(s.path+".check", check, slices.Sorted(maps.Keys(checks))...)
	if s.Format != "alone" {
		config := xz.WriterConfig{CheckSum: checks[cmp.Or(check, "crc64")], NoCheckSum: check == "none"}
		return fitted(".xz", "application/x-xz", window, func(w io.Writer, window int) (io.WriteCloser, error) {
			config := config
			config.DictCap = window
			return config.NewWriter(w)
		})
	}
	if check != "" && check != "none" {
		s.problems.Add(s.path+".check", "the alone format has no check; remove it, or use the format xz")
	}
	return fitted(".lzma", "application/x-lzma", window, func(w io.Writer, window int) (io.WriteCloser, error) {
		return lzma.WriterConfig{DictCap: window}.NewWriter(w)
	})
}

func fitted(extension, contentType string, window int, create func(io.Writer, int) (io.WriteCloser, error)) step {
	return step{extension, contentType, func(_ context.Context, w io.Writer, _ string) (io.WriteCloser, error) {
		return &fittedWriter{to: w, window: window, create: create}, nil
	}}
}

// smallFile is the size up to which a file gets a dictionary no larger than itself.
const smallFile = 256 << 10

// fittedWriter starts its encoder late. One cannot be used again, and a
// full dictionary for each of many small batches would cost more than they do.
type fittedWriter struct {
	to      io.Writer
	window  int
	create  func(w io.Writer, window int) (io.WriteCloser, error)
	waiting []byte
	encoder io.WriteCloser
}

func (f *fittedWriter) Write(p []byte) (int, error) {
	if f.encoder != nil {
		return f.encoder.Write(p)
	}
	if f.waiting = append(f.waiting, p...); len(f.waiting) < smallFile {
		return len(p), nil
	}
	return len(p), f.start(f.window)
}

func (f *fittedWriter) start(window int) error {
	encoder, err := f.create(f.to, window)
	if err != nil {
		return err
	}
	f.encoder = encoder
	_, err = encoder.Write(f.waiting)
	f.waiting = nil
	return err
}

func (f *fittedWriter) Close() error {
	if f.encoder == nil {
		// The encoder needs room for a whole uncompressed chunk of LZMA2.
		if err := f.start(max(1<<bits.Len(uint(len(f.waiting))), 128<<10)); err != nil {
			return err
		}
	}
	return f.encoder.Close()
}
