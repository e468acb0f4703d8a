package storage

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
)

// File is a finished file that can be read any number of times.
type File struct {
	Open  func(ctx context.Context) (io.ReadCloser, error)
	Bytes int64
	// SHA256 is in lower-case hex.
	SHA256      string
	ContentType string
	// IdempotencyKey lets the receiver of a POST see a repeat. It defaults to SHA256.
	IdempotencyKey string
	// Confirm, if set, is asked whether the file is still wanted before it replaces another.
	// A bucket or a folder then lets no newer file be replaced, however late the write comes.
	Confirm func(ctx context.Context) error
}

func (f File) confirm(ctx context.Context) error {
	if f.Confirm == nil {
		return nil
	}
	return f.Confirm(ctx)
}

// FileOf makes a file of bytes in memory.
func FileOf(content []byte) File {
	sum := sha256.Sum256(content)
	return File{
		Open:   func(context.Context) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil },
		Bytes:  int64(len(content)),
		SHA256: hex.EncodeToString(sum[:]),
	}
}

// copyTo fails unless the whole file was copied. Between two local files the kernel does the work.
func (f File) copyTo(ctx context.Context, w io.Writer) error {
	body, err := f.Open(ctx)
	if err != nil {
		return err
	}
	defer body.Close()
	n, err := io.Copy(w, body)
	if err != nil {
		return err
	}
	return f.checkLength(n)
}

func (f File) checkLength(n int64) error {
	if n != f.Bytes {
		return fmt.Errorf("%d bytes were copied of a file of %d", n, f.Bytes)
	}
	return nil
}

func (f File) contentType() string { return cmp.Or(f.ContentType, "application/octet-stream") }

func sumOf(r io.Reader) (string, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, r)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// readCloser is a body that has more to close than itself.
type readCloser struct {
	io.ReadCloser
	after io.Closer
}

func (r readCloser) Close() error {
	defer r.after.Close()
	return r.ReadCloser.Close()
}
