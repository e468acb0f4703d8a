package storage

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"trawl.example/trawl/model"
)

// Own is Trawl's own storage: a folder, or a bucket that several machines share.
// Keys are relative paths with slashes. It is safe for concurrent use.
type Own struct {
	disk folder
	// files is disk, or else the bucket, for which disk holds only drafts.
	files  ownShelf
	prefix string
}

type ownShelf interface {
	shelf
	// usage and removeAll take the file of that name, or those under it.
	removeAll(ctx context.Context, name string) error
	usage(ctx context.Context, name string) (int64, error)
}

// OpenOwn keeps files in the bucket that the URI names, or without one in <dataFolder>/files.
func OpenOwn(ctx context.Context, dataFolder, bucketURI string) (*Own, error) {
	base, err := filepath.Abs(filepath.Join(dataFolder, "files"))
	if err == nil {
		err = os.MkdirAll(base, 0o700)
	}
	if err != nil {
		return nil, err
	}
	disk := folder{base, true}
	own := &Own{disk: disk, files: disk}
	if bucketURI != "" {
		if own.files, own.prefix, err = openShared(ctx, bucketURI); err != nil {
			return nil, err
		}
		own.removeDeadDrafts(ctx)
	}
	return own, nil
}

// draftsFolder holds the files on their way into shared storage. Nobody else
// can tidy this machine's disk, so they get no folder for each run.
const draftsFolder = "drafts"

func (o *Own) shared() bool { return o.files != ownShelf(o.disk) }

// removeDeadDrafts removes those that a killed process left.
func (o *Own) removeDeadDrafts(ctx context.Context) {
	drafts, _ := o.disk.list(ctx, draftsFolder) // the folder may not exist yet
	for _, draft := range drafts {
		if IsPart(draft.name) {
			o.disk.tidy(path.Join(draftsFolder, strings.TrimSuffix(draft.name[1:], partSuffix)))
		}
	}
}

// openShared opens a bucket or folder that the operator named, and so trusts its address.
func openShared(ctx context.Context, uri string) (ownShelf, string, error) {
	var t Targets
	at, err := parseFolder(uri)
	if err != nil {
		return nil, "", t.explain(ctx, uri, at, err)
	}
	if at.scheme == "file" {
		base, err := filepath.Abs(at.name)
		return folder{base, true}, "", err
	}
	// The clients keep this context for renewing credentials.
	d, err := schemes[at.scheme].open(context.WithoutCancel(ctx), t, at)
	if err != nil {
		return nil, "", t.explain(ctx, uri, at, err)
	}
	files, ok := d.(ownShelf)
	if !ok {
		d.Close()
		return nil, "", t.explain(ctx, uri, at, badURI("Trawl's own storage must be a bucket or a folder"))
	}
	return files, at.name, nil
}

// RunKey is the folder of keys that holds all the files of a run.
func RunKey(runID int64) string { return fmt.Sprintf("runs/%d", runID) }

// PartKey names what a crash may leave of a draft with this key.
func PartKey(key string) string { return path.Join(path.Dir(key), "."+path.Base(key)+partSuffix) }

// Close releases the storage's connections.
func (o *Own) Close() error { return o.files.Close() }

// name keeps any key inside the storage.
func (o *Own) name(key string) string { return path.Join(o.prefix, path.Clean("/" + key)[1:]) }

// Open reads a file. For an absent one the error is both model.ErrNotFound and fs.ErrNotExist.
func (o *Own) Open(ctx context.Context, key string) (io.ReadCloser, error) {
	body, err := o.files.open(ctx, o.name(key))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, failure{fmt.Sprintf("the file %s is no longer stored", key), []error{model.ErrNotFound, err}}
	}
	return body, err
}

// Remove deletes the file with this key, or all files under this folder of keys.
func (o *Own) Remove(ctx context.Context, prefix string) error {
	if o.name(prefix) == o.name("") {
		return errors.New("remove files: no key was given")
	}
	return errors.Join(unlessAbsent(o.files.removeAll(ctx, o.name(prefix))), o.disk.removeAll(ctx, path.Clean("/" + prefix)[1:]))
}

// Usage gives the bytes that Remove would free. An empty prefix gives those of all files.
func (o *Own) Usage(ctx context.Context, prefix string) (int64, error) {
	total, err := o.files.usage(ctx, o.name(prefix))
	return total, unlessAbsent(err)
}

// Draft is a file being written. It does not buffer.
type Draft struct {
	ctx   context.Context
	own   *Own
	key   string
	part  *part
	hash  hash.Hash
	bytes int64
}

// Create starts a file, which replaces any other with its key when it is committed.
func (o *Own) Create(ctx context.Context, key string) (*Draft, error) {
	name := key
	if o.shared() {
		name = path.Join(draftsFolder, rand.Text())
	}
	p, err := o.disk.begin(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("create %s: %w", key, err)
	}
	return &Draft{ctx: ctx, own: o, key: key, part: p, hash: sha256.New()}, nil
}

func (d *Draft) Write(p []byte) (int, error) {
	n, err := d.part.Write(p)
	d.hash.Write(p[:n])
	d.bytes += int64(n)
	return n, err
}

// Commit stores the file durably; only then does its key exist.
func (d *Draft) Commit() (File, error) {
	defer d.Abort()
	file := d.File()
	var err error
	if !d.own.shared() {
		err = d.part.commit(true)
	} else if err = d.own.files.put(d.ctx, d.own.name(d.key), file, true); err != nil && !Permanent(err) {
		err = model.Unavailable(err)
	}
	if err != nil {
		return File{}, fmt.Errorf("store %s: %w", d.key, err)
	}
	own, key := d.own, d.key
	file.Open = func(ctx context.Context) (io.ReadCloser, error) { return own.Open(ctx, key) }
	return file, nil
}

// File gives what has been written so far. It can be opened until Commit or Abort.
func (d *Draft) File() File {
	return File{
		Open:   func(context.Context) (io.ReadCloser, error) { return d.part.root.Open(d.part.name) },
		Bytes:  d.bytes,
		SHA256: hex.EncodeToString(d.hash.Sum(nil)),
	}
}

// Abort drops the draft. After Commit it does nothing.
func (d *Draft) Abort() { d.part.close() }
