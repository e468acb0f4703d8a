// Package testkit holds what the tests of many packages need, and finds their programs and outside data.
package testkit

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Program gives the path of the first of the names that is installed.
// Without one the test is skipped, except in CI, where it fails.
func Program(tb testing.TB, names ...string) string {
	tb.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("CI") == "true" {
		tb.Fatalf("%s is not installed", names[0])
	}
	tb.Skipf("%s is not installed", names[0])
	return ""
}

// Root is the folder that holds go.mod.
func Root(tb testing.TB) string {
	tb.Helper()
	for folder := startFolder; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			return folder
		}
	}
	tb.Fatal("the test does not run inside the module")
	return ""
}

// startFolder is read before any test can change the working folder.
var startFolder, _ = os.Getwd()

// Shared gives the path of outside test data, which lies beside the project
// in ../shared/data. Without it the test is skipped.
func Shared(tb testing.TB, name string) string {
	tb.Helper()
	path := filepath.Join(Root(tb), "..", "shared", "data", name)
	if _, err := os.Stat(path); err != nil {
		tb.Skipf("the outside data %s is absent", name)
	}
	return path
}

// FreePort finds a loopback port for a server that cannot pick its own.
func FreePort(tb testing.TB) int {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

// Must ends the test at an error.
func Must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
