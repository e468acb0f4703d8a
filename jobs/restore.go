package jobs

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"

	"trawl.example/trawl/exporter/storage"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/access"
	"trawl.example/trawl/model/store"
)

// Restore fills a new installation from a backup of either database. It replaces nothing,
// and puts the database in place last, so a restore that fails can be tried again.
func Restore(ctx context.Context, settings Settings, backup io.Reader) error {
	if err := checkNew(ctx, settings); err != nil {
		return err
	}
	own, err := storage.OpenOwn(ctx, settings.Folder, settings.Storage)
	if err != nil {
		return err
	}
	defer own.Close()
	scratch, err := os.MkdirTemp(settings.Folder, ".restore-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if err := unpack(ctx, backup, scratch, own); err != nil {
		return err
	}
	// Opening upgrades an older database, and refuses a newer one.
	restored, err := store.Open(ctx, store.Config{Folder: scratch})
	if err != nil {
		return err
	}
	if err = placeKey(scratch, settings.Folder); err == nil && settings.Database != "" {
		err = copyToPostgres(ctx, restored, settings)
	}
	if err = errors.Join(err, restored.Close()); err != nil || settings.Database != "" {
		return err
	}
	return os.Rename(filepath.Join(scratch, store.Filename), filepath.Join(settings.Folder, store.Filename))
}

func checkNew(ctx context.Context, settings Settings) error {
	if settings.Database != "" {
		target, err := store.Open(ctx, store.Config{Folder: settings.Folder, Postgres: settings.Database})
		if err != nil {
			return err
		}
		return errors.Join(target.CheckEmpty(ctx), target.Close())
	}
	// A log left by another database would be played into the restored one.
	for _, name := range []string{store.Filename, store.Filename + "-wal"} {
		if _, err := os.Stat(filepath.Join(settings.Folder, name)); err == nil {
			return model.Refuse(model.ErrConflict, "%s already holds a database; restore into a new folder with --data, or move this one away", settings.Folder)
		}
	}
	return nil
}

func placeKey(from, to string) error {
	key, err := os.ReadFile(filepath.Join(from, access.KeyFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	path := filepath.Join(to, access.KeyFile)
	if present, err := os.ReadFile(path); err == nil && string(present) != string(key) {
		return model.Refuse(model.ErrConflict, "%s is not the backup's key; move it away, or restore into a new folder", path)
	}
	return os.Rename(filepath.Join(from, access.KeyFile), path)
}

func unpack(ctx context.Context, backup io.Reader, scratch string, own *storage.Own) error {
	plain, err := gzip.NewReader(backup)
	if err != nil {
		return notABackup(err)
	}
	archive := tar.NewReader(plain)
	for first := true; ; first = false {
		entry, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF) && !first:
			// The checksum comes after the end of the archive.
			_, err = io.Copy(io.Discard, plain)
			return notABackup(err)
		case err != nil:
			return notABackup(err)
		case first && entry.Name != store.Filename:
			return notABackup(errors.New("it does not start with " + store.Filename))
		}
		if err := unpackEntry(ctx, entry.Name, archive, scratch, own); errors.Is(err, io.ErrUnexpectedEOF) {
			return notABackup(err)
		} else if err != nil {
			return fmt.Errorf("restore %s: %w", entry.Name, err)
		}
	}
}

func notABackup(cause error) error {
	if cause == nil {
		return nil
	}
	return model.Refuse(model.ErrBadInput, "the file is not a whole Trawl backup: %v", cause)
}

func unpackEntry(ctx context.Context, name string, content io.Reader, scratch string, own *storage.Own) error {
	if key, stored := strings.CutPrefix(name, filesFolder+"/"); stored && filepath.IsLocal(key) {
		return putStored(ctx, own, key, content)
	}
	if name != store.Filename && name != access.KeyFile {
		return notABackup(errors.New("no backup holds such a file"))
	}
	file, err := os.OpenFile(filepath.Join(scratch, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close())
}

func putStored(ctx context.Context, own *storage.Own, key string, content io.Reader) error {
	draft, err := own.Create(ctx, key)
	if err != nil {
		return err
	}
	defer draft.Abort()
	if _, err = io.Copy(draft, content); err == nil {
		_, err = draft.Commit()
	}
	return err
}
