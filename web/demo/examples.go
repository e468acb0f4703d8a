package demo

import (
	"embed"
	"io/fs"
)

//go:embed examples/*.yaml
var exampleFiles embed.FS

// Examples gives the definitions of the example spiders, the shop's first.
// Each reads the site's address from its param site.
func Examples() []string {
	names, _ := fs.Glob(exampleFiles, "examples/*.yaml") // Embedded files are always there.
	sources := make([]string, len(names))
	for i, name := range names {
		source, _ := exampleFiles.ReadFile(name)
		sources[i] = string(source)
	}
	return sources
}
