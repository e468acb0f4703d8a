package postprocess

import (
	"context"
	"io"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// pool keeps compressors between files, because making one costs more than a small batch does.
type pool[T io.WriteCloser] struct{ idle sync.Pool }

func (p *pool[T]) get(create func() (T, error)) (T, error) {
	if used, ok := p.idle.Get().(T); ok {
		return used, nil
	}
	return create()
}

// lend gives a writer that returns to the pool when it is closed.
func (p *pool[T]) lend(w T) io.WriteCloser { return lent{w, &p.idle} }

type lent struct {
	io.WriteCloser
	home *sync.Pool
}

func (l lent) Close() error {
	defer l.home.Put(l.WriteCloser)
	return l.WriteCloser.Close()
}

func compileGzip(s setup) step {
	level := s.level("level", s.Level, gzip.NoCompression, gzip.BestCompression, 6)
	// Zero means no time, so that the same items give the same file.
	var mtime int64
	if s.Mtime != nil {
		mtime = *s.Mtime
	}
	if mtime < 0 || mtime > math.MaxUint32 {
		s.problems.Add(s.path+".mtime", "mtime is in seconds since 1970, from 0 to %d", int64(math.MaxUint32))
	}
	if !fitsGzipHeader(s.Filename) {
		s.problems.Add(s.path+".filename", "a gzip header holds only Latin-1 characters")
	}
	var writers pool[*gzip.Writer]
	return step{".gz", "application/gzip", func(_ context.Context, w io.Writer, name string) (io.WriteCloser, error) {
		z, err := writers.get(func() (*gzip.Writer, error) { return gzip.NewWriterLevel(w, level) })
		if err != nil {
			return nil, err
		}
		z.Reset(w)
		z.ModTime, z.Name = time.Unix(mtime, 0), s.Filename
		if z.Name == "" && fitsGzipHeader(name) {
			z.Name = name
		}
		return writers.lend(z), nil
	}}
}

func fitsGzipHeader(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool { return r == 0 || r > 0xFF })
}

func compileBzip2(s setup) step {
	config := &bzip2.WriterConfig{Level: s.level("level", s.Level, bzip2.BestSpeed, bzip2.BestCompression, 9)}
	var writers pool[*bzip2.Writer]
	return step{".bz2", "application/x-bzip2", func(_ context.Context, w io.Writer, _ string) (io.WriteCloser, error) {
		z, err := writers.get(func() (*bzip2.Writer, error) { return bzip2.NewWriter(w, config) })
		if err != nil {
			return nil, err
		}
		return writers.lend(z), z.Reset(w)
	}}
}

func compileZstd(s setup) step {
	options := []zstd.EOption{
		zstd.WithEncoderLevel(zstd.EncoderLevelFromZstd(s.level("level", s.Level, 1, 22, 3))),
		// One goroutine owns a feed, so an abandoned file leaves nothing running.
		zstd.WithEncoderConcurrency(1),
		// Without this, no input gives no bytes, which is not a zstd file.
		zstd.WithZeroFrames(true),
	}
	var writers pool[*zstd.Encoder]
	return step{".zst", "application/zstd", func(_ context.Context, w io.Writer, _ string) (io.WriteCloser, error) {
		z, err := writers.get(func() (*zstd.Encoder, error) { return zstd.NewWriter(w, options...) })
		if err != nil {
			return nil, err
		}
		z.Reset(w)
		return writers.lend(z), nil
	}}
}
