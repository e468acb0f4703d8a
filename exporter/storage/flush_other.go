//go:build !linux

package storage

import "os"

// startFlush does nothing where a file can only be synced whole.
func startFlush(*os.File) {}
