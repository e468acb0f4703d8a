//go:build !unix

package storage

import "os"

// Without advisory locks, the later of two writers of one name takes over, and the earlier fails.
func tryLock(*os.File) bool { return true }

// Folders cannot be synced here.
func syncFolder(*os.File) error { return nil }

// Only writing would tell here.
func mayWriteIn(string) error { return nil }
