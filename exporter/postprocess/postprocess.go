// Package postprocess rewrites and compresses a feed's files as they are written.
package postprocess

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"trawl.example/trawl/jobs/script"
	"trawl.example/trawl/model"
)

// step is a plugin with its options. It is safe for concurrent use.
type step struct {
	// extension is what a compressor adds to a file's name. A step without one rewrites text.
	extension   string
	contentType string
	// open starts a writer whose Close leaves w open. name is that of the file inside.
	open func(ctx context.Context, w io.Writer, name string) (io.WriteCloser, error)
}

// setup is what a plugin is compiled from.
type setup struct {
	model.Plugin
	path     string
	module   *script.Module
	problems *model.Problems
}

var plugins = map[string]struct {
	options []string
	compile func(setup) step
}{
	"script": {[]string{"process", "options"}, compileScript},
	"gzip":   {[]string{"level", "mtime", "filename"}, compileGzip},
	"bz2":    {[]string{"level"}, compileBzip2},
	"lzma":   {[]string{"format", "preset", "check"}, compileLZMA},
	"zstd":   {[]string{"level"}, compileZstd},
}

var byExtension = map[string]model.Plugin{
	".gz": {Use: "gzip"}, ".bz2": {Use: "bz2"}, ".xz": {Use: "lzma"}, ".lzma": {Use: "lzma", Format: "alone"},
	".zst": {Use: "zstd"}, ".zstd": {Use: "zstd"},
}

// maxPlugins bounds the memory of a chain, in which every compressor has its own window.
const maxPlugins = 10

// pluginNames lists the plugins.
func pluginNames() []string { return slices.Sorted(maps.Keys(plugins)) }

// FromName gives the compressors that a file's name ends with, in order, and the name before them.
func FromName(name string) (inner string, compressors []model.Plugin) {
	for {
		extension := path.Ext(name)
		plugin, ok := byExtension[strings.ToLower(extension)]
		if !ok {
			return name, compressors
		}
		name, compressors = strings.TrimSuffix(name, extension), slices.Insert(compressors, 0, plugin)
	}
}

// Chain is a feed's plugins. Bytes flow through the scripts, and then through the compressors.
type Chain struct{ scripts, compressors []step }

// Compile checks a feed's plugins. text says whether its format is text.
func Compile(at string, list []model.Plugin, text bool, module *script.Module) (Chain, model.Problems) {
	var chain Chain
	var problems model.Problems
	if len(list) > maxPlugins {
		problems.Add(at, "a feed takes at most %d plugins", maxPlugins)
	}
	for i, options := range list {
		at := fmt.Sprintf("%s[%d]", at, i)
		plugin, ok := plugins[options.Use]
		if !ok {
			problems.Add(at+".use", "%q is not a plugin; %s", options.Use, model.Suggest(options.Use, pluginNames()))
			continue
		}
		problems.OnlyKeys(at, options.Use, options, append([]string{"use"}, plugin.options...)...)
		switch s := plugin.compile(setup{options, at, module, &problems}); {
		case s.extension != "":
			chain.compressors = append(chain.compressors, s)
		case !text:
			problems.Add(at, "a script rewrites text; use it with jsonl, json, csv or xml")
		case len(chain.compressors) > 0:
			problems.Add(at, "a script rewrites text; move it before the compression")
		default:
			chain.scripts = append(chain.scripts, s)
		}
	}
	return chain, problems
}

// level checks an option that is a number in a range.
func (s setup) level(key string, value *int, least, most, preset int) int {
	if value == nil {
		return preset
	}
	if *value < least || *value > most {
		s.problems.Add(s.path+"."+key, "the %s of %s is from %d to %d", key, s.Use, least, most)
		return preset
	}
	return *value
}

// Extension is what the compressors add to a file's name, such as ".gz.bz2".
func (c Chain) Extension() string {
	var extension strings.Builder
	for _, s := range c.compressors {
		extension.WriteString(s.extension)
	}
	return extension.String()
}

// ContentType is the media type of the files, given that of their format.
func (c Chain) ContentType(plain string) string {
	if len(c.compressors) == 0 {
		return plain
	}
	return c.compressors[len(c.compressors)-1].contentType
}

// Open starts a file with the given name. Each Write must hold whole records.
// encode stands between the scripts, which read UTF-8, and the compressors.
// Close flushes every plugin in order, and leaves w open.
func (c Chain) Open(ctx context.Context, w io.Writer, name string, encode func(io.Writer) io.Writer) (io.WriteCloser, error) {
	chain := &writer{Writer: w}
	for _, s := range slices.Backward(c.compressors) {
		name = strings.TrimSuffix(name, s.extension)
		if err := chain.prepend(ctx, s, name); err != nil {
			return nil, err
		}
	}
	chain.Writer = encode(chain.Writer)
	for _, s := range slices.Backward(c.scripts) {
		if err := chain.prepend(ctx, s, name); err != nil {
			return nil, err
		}
	}
	return chain, nil
}

type writer struct {
	io.Writer
	steps []io.Closer
}

func (w *writer) prepend(ctx context.Context, s step, name string) error {
	first, err := s.open(ctx, w.Writer, name)
	w.Writer, w.steps = first, slices.Insert(w.steps, 0, io.Closer(first))
	return err
}

func (w *writer) Close() error {
	var errs []error
	for _, s := range w.steps {
		errs = append(errs, s.Close())
	}
	w.steps = nil
	return errors.Join(errs...)
}
