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
	"time"

	"github.com/klauspost/compress/gzip"

	"trawl.example/trawl/exporter/storage"
	"trawl.example/trawl/model/access"
	"trawl.example/trawl/model/store"
)

const backupScratch = ".backup-"

// Backup writes the installation as a .tar.gz, while runs go on: the database as of one moment,
// and the stored files unless they are in a bucket. The secrets in it are encrypted, and their key is left out.
func (s *Service) Backup(ctx context.Context, w io.Writer) error { return s.backup(ctx, w, false) }

// BackupWithKey adds the data folder's key for secrets, for someone who can read that folder anyway.
func (s *Service) BackupWithKey(ctx context.Context, w io.Writer) error {
	return s.backup(ctx, w, true)
}

func (s *Service) backup(ctx context.Context, w io.Writer, withKey bool) error {
	s.clearScratch()
	// The data folder's disk is likelier than /tmp to have room for a copy of the database.
	scratch, err := os.MkdirTemp(s.settings.Folder, backupScratch)
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if err := s.Store.Snapshot(ctx, scratch); err != nil {
		return fmt.Errorf("copy the database: %w", err)
	}
	compressor, err := gzip.NewWriterLevel(w, gzip.BestSpeed)
	if err != nil {
		return err
	}
	archive := tar.NewWriter(compressor)
	if err := addFile(archive, store.Filename, filepath.Join(scratch, store.Filename)); err != nil {
		return err
	}
	if withKey {
		if err := addFile(archive, access.KeyFile, s.path(access.KeyFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	// A file is stored before its row, so every batch in the snapshot has its file by now.
	err = s.walkStored(ctx, func(key, path string) error { return addFile(archive, filesFolder+"/"+key, path) })
	return errors.Join(err, archive.Close(), compressor.Close())
}

// clearScratch removes the copies of the database that killed backups have left.
func (s *Service) clearScratch() {
	entries, _ := os.ReadDir(s.settings.Folder)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasPrefix(entry.Name(), backupScratch) && time.Since(info.ModTime()) > 12*time.Hour {
			_ = os.RemoveAll(s.path(entry.Name()))
		}
	}
}

// walkStored visits the files that Trawl's own storage has in the data folder, leaving out drafts.
func (s *Service) walkStored(ctx context.Context, visit func(key, path string) error) error {
	return walkFiles(s.path(filesFolder), func(path string, info fs.FileInfo) error {
		key, err := filepath.Rel(s.path(filesFolder), path)
		if err = errors.Join(err, ctx.Err()); err != nil || storage.IsPart(info.Name()) {
			return err
		}
		return visit(filepath.ToSlash(key), path)
	})
}

func addFile(archive *tar.Writer, name, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: info.Size(), ModTime: info.ModTime()}); err != nil {
		return err
	}
	_, err = io.CopyN(archive, file, info.Size())
	return err
}
