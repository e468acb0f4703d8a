package storage

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
)

type sftpServer struct {
	ssh   *ssh.Client
	files *sftp.Client
}

func checkSFTP(at address) error {
	if err := at.needHost("host"); err != nil {
		return err
	}
	if at.user == "" {
		return badURI("the URI names no user; write sftp://USER@HOST/PATH")
	}
	return at.onlyOptions("fingerprint", "known_hosts", "key", "key_file")
}

func openSFTP(ctx context.Context, t Targets, at address) (destination, error) {
	if err := t.refuseLocalFiles(at, "known_hosts", "key_file"); err != nil {
		return nil, err
	}
	client, err := connectSSH(ctx, t, at)
	if err != nil {
		return nil, err
	}
	files, err := sftp.NewClient(client, sftp.UseConcurrentWrites(true))
	if err != nil {
		client.Close()
		return nil, err
	}
	return sftpServer{client, files}, nil
}

func (s sftpServer) Close() error {
	defer s.files.Close()
	return s.ssh.Close()
}

func (s sftpServer) stat(_ context.Context, name string) (entry, error) {
	info, err := s.files.Stat(name)
	if err != nil {
		return entry{}, err
	}
	return entryOf(info), nil
}

func (s sftpServer) open(_ context.Context, name string) (io.ReadCloser, error) {
	file, err := s.files.Open(name)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (s sftpServer) remove(_ context.Context, name string) error { return s.files.Remove(name) }

func (s sftpServer) put(ctx context.Context, name string, file File, overwrite bool) error {
	return putByRenaming(ctx, s, name, file, overwrite)
}

func (s sftpServer) makeFolder(name string) error { return s.files.MkdirAll(name) }

func (s sftpServer) upload(name string, body io.Reader) error {
	// A leftover is removed, never truncated: OpenSSH renames by linking, so it may be a delivered file too.
	_ = s.files.Remove(name)
	file, err := s.files.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	_, err = file.ReadFromWithConcurrency(body, 0)
	if _, canSync := s.files.HasExtension("fsync@openssh.com"); canSync && err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// rename relies on SFTP's own rename, which refuses to replace a file.
func (s sftpServer) rename(from, to string, overwrite bool) error {
	if _, canReplace := s.files.HasExtension("posix-rename@openssh.com"); canReplace && overwrite {
		return s.files.PosixRename(from, to)
	}
	return s.files.Rename(from, to)
}

func (s sftpServer) find(ctx context.Context, p pattern, visit func(entry)) error {
	return p.walk(ctx, s, visit)
}

func (s sftpServer) list(ctx context.Context, folder string) ([]entry, error) {
	infos, err := s.files.ReadDirContext(ctx, folder)
	entries := make([]entry, len(infos))
	for i, info := range infos {
		entries[i] = entryOf(info)
	}
	return entries, err
}
