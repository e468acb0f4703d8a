package storage

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"
)

// fileServer is FTP or SFTP.
type fileServer interface {
	shelf
	makeFolder(name string) error
	upload(name string, body io.Reader) error
	// rename replaces a file if overwrite is set. Otherwise it may or may not.
	rename(from, to string, overwrite bool) error
}

// putByRenaming uploads under a hidden name, and renames the whole file. Without locks, the
// hidden name carries the sum: writers of different files cannot mix, and a retry leaves nothing behind.
func putByRenaming(ctx context.Context, s fileServer, name string, file File, overwrite bool) error {
	folder, base := path.Split(name)
	hidden := folder + "." + base + "." + file.SHA256[:min(8, len(file.SHA256))] + partSuffix
	if err := s.makeFolder(path.Clean(folder)); err != nil {
		return err
	}
	err := uploadWhole(ctx, s, hidden, file)
	if err == nil && overwrite {
		err = file.confirm(ctx)
	} else if err == nil {
		err = refuseTaken(ctx, s, name)
	}
	if err == nil {
		err = s.rename(hidden, name, overwrite)
		if err != nil && !overwrite {
			err = cmp.Or(refuseTaken(ctx, s, name), err) // servers do not say why a rename failed
		}
	}
	if err != nil {
		_ = s.remove(ctx, hidden) // the connection may be gone, and then the next attempt replaces it
	}
	return err
}

func uploadWhole(ctx context.Context, s fileServer, name string, file File) error {
	body, err := file.Open(ctx)
	if err != nil {
		return err
	}
	defer body.Close()
	if err := s.upload(name, body); err != nil {
		return err
	}
	stored, err := s.stat(ctx, name)
	if err != nil {
		return err
	}
	return file.checkLength(stored.bytes)
}

func refuseTaken(ctx context.Context, s shelf, name string) error {
	_, err := s.stat(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return ErrExists
}

// fromHome makes a path that starts with /~/ relative, so that the server starts it in the user's folder.
func fromHome(name string) string { return strings.TrimPrefix(name, "/~/") }

// fingerprint gives the option of that name. A + in base64 reads as a space in a query.
func (at address) fingerprint() string {
	return strings.ReplaceAll(at.options.Get("fingerprint"), " ", "+")
}

// refuseLocalFiles keeps the author of a definition from reading the server's files.
func (t Targets) refuseLocalFiles(at address, options ...string) error {
	for _, key := range options {
		if t.Confined && at.options.Has(key) {
			return badURI("the option %s names a file on the server, so only trawl run takes it", key)
		}
	}
	return nil
}
