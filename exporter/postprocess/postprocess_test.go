package postprocess_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"trawl.example/trawl/exporter/postprocess"
	"trawl.example/trawl/jobs/script"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/testkit"
)

const functions = `
def shout(text, options):
    return options.prefix + text.upper()

def forget(text, options):
    pass
`

func compile(plugins ...model.Plugin) (postprocess.Chain, model.Problems) {
	module, _ := script.Compile(functions, script.Env{})
	return postprocess.Compile("p", plugins, true, module)
}

func process(t *testing.T, chain postprocess.Chain, records ...[]byte) ([]byte, error) {
	t.Helper()
	var file bytes.Buffer
	w, err := chain.Open(t.Context(), &file, "items.csv"+chain.Extension(), func(w io.Writer) io.Writer { return w })
	if err != nil {
		t.Fatal(err)
	}
	for _, record := range records {
		if _, err := w.Write(record); err != nil {
			return nil, err
		}
	}
	err = w.Close()
	return file.Bytes(), err
}

func mustProcess(t *testing.T, text string, plugins ...model.Plugin) []byte {
	t.Helper()
	chain, problems := compile(plugins...)
	file, err := process(t, chain, []byte(text))
	if err = errors.Join(problems.Err(), err); err != nil {
		t.Fatal(err)
	}
	return file
}

var programs = map[string]string{"gzip": "gzip", "bz2": "bzip2", "lzma": "xz", "zstd": "zstd"}

func TestTheSystemsProgramsUnpackOurFiles(t *testing.T) {
	var lines []byte
	for i := 0; len(lines) < 300_000; i++ {
		lines = fmt.Appendf(lines, "%d,item\r\n", i)
	}
	noise := make([]byte, 100_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for _, plugins := range [][]model.Plugin{
		{{Use: "gzip"}}, {{Use: "gzip", Level: new(0)}}, {{Use: "bz2", Level: new(1)}}, {{Use: "zstd"}}, {{Use: "zstd", Level: new(19)}},
		{{Use: "lzma", Preset: new(0), Check: "none"}}, {{Use: "lzma", Preset: new(1), Check: "SHA-256"}}, {{Use: "lzma", Preset: new(1), Format: "alone"}},
		{{Use: "gzip"}, {Use: "bz2"}}, {{Use: "zstd"}, {Use: "lzma"}, {Use: "gzip"}},
	} {
		chain, _ := compile(plugins...)
		t.Run(chain.Extension(), func(t *testing.T) {
			t.Parallel()
			// One chain writes them all, as it does a feed's batches.
			for _, plain := range [][]byte{lines, nil, noise, []byte("a")} {
				file, err := process(t, chain, slices.Collect(slices.Chunk(plain, 5000))...)
				for i := len(plugins) - 1; i >= 0 && err == nil; i-- {
					unpack := exec.Command(testkit.Program(t, programs[plugins[i].Use]), "-dc")
					unpack.Stdin = bytes.NewReader(file)
					file, err = unpack.Output()
				}
				if err != nil || !bytes.Equal(file, plain) {
					t.Errorf("unpacked %d of %d bytes: %v", len(file), len(plain), err)
				}
			}
		})
	}
}

func TestOptionsReachTheFile(t *testing.T) {
	for want, plugin := range map[string]model.Plugin{
		"items.csv 0":  {Use: "gzip"},
		"inner.txt 99": {Use: "gzip", Filename: "inner.txt", Mtime: new(int64(99))},
	} {
		r, err := gzip.NewReader(bytes.NewReader(mustProcess(t, "a", plugin)))
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(r.Name, " ", max(r.ModTime.Unix(), 0)); got != want {
			t.Errorf("the gzip header has %q, want %q", got, want)
		}
	}
	for start, plugin := range map[string]model.Plugin{
		"BZh3":                 {Use: "bz2", Level: new(3)},
		"\xfd7zXZ\x00\x00\x04": {Use: "lzma"},
		"\xfd7zXZ\x00\x00\x01": {Use: "lzma", Check: "crc32"},
		"\x5d\x00\x00":         {Use: "lzma", Format: "alone"},
	} {
		if file := mustProcess(t, "a", plugin); !bytes.HasPrefix(file, []byte(start)) {
			t.Errorf("%+v starts with %q, want %q", plugin, file[:8], start)
		}
	}
}

func TestScriptsRunInOrder(t *testing.T) {
	shout := func(prefix string) model.Plugin {
		return model.Plugin{Use: "script", Process: "shout", Options: model.Object{{Name: "prefix", Value: prefix}}}
	}
	if got := string(mustProcess(t, "a\n", shout("x"), shout("y"))); got != "yXA\n" {
		t.Errorf("got %q", got)
	}
	chain, _ := compile(model.Plugin{Use: "script", Process: "forget"})
	if _, err := process(t, chain, []byte("a")); !errors.Is(err, postprocess.ErrScript) || !strings.Contains(err.Error(), "must return text") {
		t.Errorf("a function that returns None: %v", err)
	}
}

func TestBadPluginsAreAllNamed(t *testing.T) {
	_, problems := compile(
		model.Plugin{Use: "gzp"}, model.Plugin{Use: "gzip", Level: new(10), Preset: new(1)}, model.Plugin{Use: "script", Process: "shout"},
		model.Plugin{Use: "lzma", Format: "raw", Check: "md5"}, model.Plugin{Use: "script", Process: "absent"}, model.Plugin{Use: "bz2", Level: new(0)},
	)
	for _, want := range []string{
		`p[0].use: "gzp" is not a plugin; did you mean "gzip"?`, "p[1].level: ", "p[1].preset: ", "p[2]: a script rewrites text; move it",
		"p[3].format: ", "p[3].check: ", "p[4].process: ", "p[5].level: ",
	} {
		if !strings.Contains(problems.Error(), want) {
			t.Errorf("no %q in:\n%v", want, problems)
		}
	}
}
