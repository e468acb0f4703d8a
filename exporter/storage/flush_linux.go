package storage

import (
	"os"

	"golang.org/x/sys/unix"
)

// startFlush does not wait for the disk. Any fault of the writing is left for the file's sync to report.
func startFlush(file *os.File) {
	_ = unix.SyncFileRange(int(file.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
}
