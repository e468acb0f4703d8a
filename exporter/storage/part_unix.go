//go:build unix

package storage

import (
	"errors"
	"os"
	"syscall"
)

// tryLock is false only while another holds the file. It lasts until the file is closed.
func tryLock(file *os.File) bool {
	return !errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// syncFolder makes new names durable, on the file systems that can.
func syncFolder(dir *os.File) error {
	if err := dir.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

func mayWriteIn(dir string) error {
	const writeAndSearch = 0o3
	return syscall.Access(dir+"/", writeAndSearch)
}
