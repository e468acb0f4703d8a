// Package storage puts finished files where users want them, and keeps Trawl's own.
// No half-written file ever bears its final name.
package storage

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"net"
	"path"
	"path/filepath"
	"time"

	"trawl.example/trawl/model"
)

// DialFunc opens every connection that a storage makes, so that it can refuse addresses.
type DialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// Targets reaches the storages that URIs name.
type Targets struct {
	// Folder is where relative paths start. Empty is the working folder.
	Folder string
	// Confined keeps paths inside Folder, and refuses options that name local files.
	Confined bool
	// Dial defaults to a dialler that refuses nothing.
	Dial    DialFunc
	Secrets model.Secrets
	// Stdout receives what is published to stdout:. Without it, that is an error.
	Stdout io.Writer
}

// destination is an open storage. The name of a file is its path or key.
type destination interface {
	io.Closer
	// put fails with ErrExists if the name is taken and overwrite is false.
	put(ctx context.Context, name string, file File, overwrite bool) error
}

// shelf is a destination whose files can be read back.
type shelf interface {
	destination
	// stat and open fail with fs.ErrNotExist when there is no such file.
	stat(ctx context.Context, name string) (entry, error)
	open(ctx context.Context, name string) (io.ReadCloser, error)
	remove(ctx context.Context, name string) error
	// find visits every file that matches.
	find(ctx context.Context, p pattern, visit func(entry)) error
}

// stream is a destination that keeps nothing to read back.
type stream interface {
	destination
	// probe tests the way there, and sends no file.
	probe(ctx context.Context) error
}

type entry struct {
	name     string
	bytes    int64
	modified time.Time
	folder   bool
	// sha256 is empty unless the storage keeps it beside the file.
	sha256 string
}

type scheme struct {
	open func(context.Context, Targets, address) (destination, error)
	// check finds faults in the shape of an address, without I/O.
	check func(address) error
	// host is where the address leads, when that is not the URI's host.
	host   func(address) string
	stream bool
}

var schemes = map[string]scheme{
	"file":   {open: openFolder, check: checkPath},
	"stdout": {open: openStdout, check: checkStdout, stream: true},
	"s3":     {open: openS3, check: checkS3, host: endpointHost("s3.amazonaws.com")},
	"gs":     {open: openGCS, check: checkGCS, host: endpointHost("storage.googleapis.com")},
	"azblob": {open: openAzure, check: checkAzure, host: azureHost},
	"ftp":    {open: openFTP, check: checkFTP},
	"ftps":   {open: openFTP, check: checkFTP},
	"sftp":   {open: openSFTP, check: checkSFTP},
	"http":   {open: openPost, check: checkPost, stream: true},
	"https":  {open: openPost, check: checkPost, stream: true},
}

// Publish makes one attempt to put the file at uri. A file already there with the same
// content is success. Any other is replaced if overwrite is set, and else gives ErrExists.
func (t Targets) Publish(ctx context.Context, uri string, file File, overwrite bool) error {
	return t.with(ctx, uri, func(d destination, name string) error {
		if s, ok := d.(shelf); ok {
			return shelve(ctx, s, name, file, overwrite)
		}
		return d.put(ctx, name, file, overwrite)
	})
}

func shelve(ctx context.Context, s shelf, name string, file File, overwrite bool) error {
	same, err := holds(ctx, s, name, file)
	switch {
	case same:
		if local, ok := s.(folder); ok {
			local.tidy(name)
		}
		return nil
	case err == nil && !overwrite:
		return ErrExists
	case unlessAbsent(err) != nil && !Permanent(err):
		return err
	}
	// An account that may write but not read fails the look, and the write must still be tried.
	err = s.put(ctx, name, file, overwrite)
	if errors.Is(err, ErrExists) {
		if same, lookErr := holds(ctx, s, name, file); same || lookErr != nil && !Permanent(lookErr) {
			return lookErr
		}
	}
	return err
}

// holds reports whether the file of that name has the same content.
func holds(ctx context.Context, s shelf, name string, file File) (bool, error) {
	found, err := s.stat(ctx, name)
	if err != nil || found.folder || found.bytes != file.Bytes {
		return false, err
	}
	if found.sha256 != "" {
		return found.sha256 == file.SHA256, nil
	}
	body, err := s.open(ctx, name)
	if err != nil {
		return false, err
	}
	defer body.Close()
	sum, err := sumOf(body)
	return sum == file.SHA256 && err == nil, err
}

// Allows finds, without I/O, what would bar every delivery to uri: a secret that may not go
// there, a path out of the confined folder, or a standard output that there is not.
func (t Targets) Allows(ctx context.Context, uri string) error {
	at, err := t.resolve(uri)
	switch {
	case err != nil:
	case at.scheme == "stdout":
		_, err = openStdout(ctx, t, at)
	case at.scheme == "file" && t.Confined:
		base, _ := filepath.Abs(t.Folder) // a failure shows in the delivery
		_, _, err = folder{base, true}.locate(filepath.FromSlash(at.name))
	}
	return t.explain(ctx, uri, at, err)
}

// Exists reports whether something has the name already. That is never so for stdout and POST.
func (t Targets) Exists(ctx context.Context, uri string) (bool, error) {
	if IsStream(uri) {
		return false, nil
	}
	err := t.with(ctx, uri, func(d destination, name string) error {
		s, ok := d.(shelf)
		if !ok {
			return fs.ErrNotExist // a secret held the scheme
		}
		_, err := s.stat(ctx, name)
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// CheckFolder refuses a path whose folder can neither be written nor made. Any other URI passes.
func (t Targets) CheckFolder(ctx context.Context, uri string) error {
	if Scheme(uri) != "file" {
		return nil
	}
	return t.with(ctx, uri, func(d destination, name string) error {
		if local, ok := d.(folder); ok {
			return local.checkWritable(name)
		}
		return nil // a secret held the scheme
	})
}

// Probe tests that a file could be published at uri: it writes a small hidden file
// beside that name, and removes it. To stdout and POST it sends no file.
func (t Targets) Probe(ctx context.Context, uri string) error {
	return t.with(ctx, uri, func(d destination, name string) error {
		s, ok := d.(shelf)
		if !ok {
			return d.(stream).probe(ctx)
		}
		name = path.Join(path.Dir(name), ".trawl-test-"+rand.Text())
		if err := s.put(ctx, name, FileOf([]byte("Trawl can write here.\n")), false); err != nil {
			return err
		}
		// Publishing needs no right to delete.
		if err := s.remove(ctx, name); !Permanent(err) {
			return err
		}
		return nil
	})
}

// with runs use on the storage that uri names, and keeps secrets out of its error.
func (t Targets) with(ctx context.Context, uri string, use func(d destination, name string) error) error {
	d, at, err := t.open(ctx, uri)
	if err == nil {
		defer d.Close()
		err = use(d, at.name)
	}
	return t.explain(ctx, uri, at, err)
}

func (t Targets) open(ctx context.Context, uri string) (destination, address, error) {
	at, err := t.resolve(uri)
	if err != nil {
		return nil, at, err
	}
	d, err := schemes[at.scheme].open(ctx, t, at)
	return d, at, err
}
