// Package static holds the dashboard's styles, scripts and images.
package static

import (
	"embed"
	"fmt"
	"hash/fnv"
	"io/fs"
	"sync"
)

// Files is every asset, by its path below this folder.
//
//go:embed */*
var Files embed.FS

// Version changes whenever an asset does. It is part of each asset's URL, so browsers may keep assets for good.
var Version = sync.OnceValue(func() string {
	sum := fnv.New64a()
	// Embedded files cannot fail to read, and folders add nothing.
	_ = fs.WalkDir(Files, ".", func(path string, _ fs.DirEntry, _ error) error {
		content, _ := Files.ReadFile(path)
		sum.Write(content)
		return nil
	})
	return fmt.Sprintf("%x", sum.Sum64())
})
