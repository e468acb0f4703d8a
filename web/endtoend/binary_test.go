// Package endtoend tests the real binary, and the manual against it.
package endtoend

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"trawl.example/trawl/model/testkit"
)

// patience bounds each wait. Only a test that has failed waits this long.
const patience = 3 * time.Minute

var built struct {
	once   sync.Once
	folder string
	err    error
}

func TestMain(m *testing.M) {
	// The tests name the manual and other files from the top of the project.
	if err := os.Chdir("../.."); err != nil {
		panic(err)
	}
	m.Run()
	if built.folder != "" {
		os.RemoveAll(built.folder)
	}
}

// binary builds trawl, once for all the tests of the package.
func binary(tb testing.TB) string {
	tb.Helper()
	build := exec.Command(testkit.Program(tb, "go"), "build", "-buildvcs=false", "-ldflags=-w", "-o")
	build.Dir = testkit.Root(tb)
	built.once.Do(func() {
		if built.folder, built.err = os.MkdirTemp("", "trawl-binary-"); built.err != nil { //nolint:usetesting // it outlives the test
			return
		}
		build.Args = append(build.Args, filepath.Join(built.folder, "trawl"), ".")
		if said, err := build.CombinedOutput(); err != nil {
			built.err = fmt.Errorf("build trawl: %w\n%s", err, said)
		}
	})
	testkit.Must(tb, built.err)
	return filepath.Join(built.folder, "trawl")
}

// machine is a place to run trawl: a data folder, a working folder, and an environment
// that holds nothing of the tester's. Its processes may reach loopback, and end with the test.
type machine struct {
	tb         testing.TB
	data, work string
	env        []string
	token      string
}

// newMachine takes further variables, as NAME=VALUE.
func newMachine(tb testing.TB, env ...string) *machine {
	tb.Helper()
	binary(tb)
	return &machine{tb: tb, data: tb.TempDir(), work: tb.TempDir(), env: env}
}

// write puts a file in the working folder, and gives its name.
func (m *machine) write(name, content string) string {
	testkit.Must(m.tb, os.WriteFile(filepath.Join(m.work, name), []byte(content), 0o600))
	return name
}

// process is one start of trawl.
type process struct {
	tb             testing.TB
	cmd            *exec.Cmd
	stdout, stderr output
	// running ends when the process has exited.
	running context.Context
}

// start does not wait. If the test fails, its log shows the end of what the process said.
func (m *machine) start(args ...string) *process {
	m.tb.Helper()
	p := &process{tb: m.tb, cmd: exec.Command(binary(m.tb), args...)}
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = m.work, &p.stdout, &p.stderr
	p.cmd.Env = slices.Concat([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + m.work, "TRAWL_DATA=" + m.data,
		"TRAWL_ALLOW_NET=127.0.0.0/8", "AWS_EC2_METADATA_DISABLED=true",
	}, m.env)
	testkit.Must(m.tb, p.cmd.Start())
	running, exited := context.WithCancel(context.Background())
	p.running = running
	go func() {
		defer exited()
		_ = p.cmd.Wait() // wait gives the status
	}()
	m.tb.Cleanup(func() {
		p.kill()
		if said := p.stderr.String(); m.tb.Failed() && said != "" {
			m.tb.Logf("trawl %s (process %d) said:\n%s", strings.Join(args, " "), p.cmd.Process.Pid, said[max(0, len(said)-3000):])
		}
	})
	return p
}

// run gives the standard output of a command that must succeed.
func (m *machine) run(args ...string) string {
	m.tb.Helper()
	p := m.start(args...)
	p.wantExit(0)
	return p.stdout.String()
}

// signal does nothing to a process that has exited.
func (p *process) signal(signal syscall.Signal) { _ = p.cmd.Process.Signal(signal) }

// kill is kill -9. It reports whether the process had still been running.
func (p *process) kill() bool {
	p.signal(syscall.SIGKILL)
	return p.wait() == -1
}

// wait gives the exit status, which is -1 after a signal that was not caught.
func (p *process) wait() int {
	p.tb.Helper()
	select {
	case <-p.running.Done():
	case <-time.After(patience):
		p.tb.Fatalf("%v did not exit", p.cmd.Args[1:])
	}
	return p.cmd.ProcessState.ExitCode()
}

func (p *process) wantExit(want int) {
	p.tb.Helper()
	if got := p.wait(); got != want {
		p.tb.Fatalf("%v exited with %d, want %d", p.cmd.Args[1:], got, want)
	}
}

// wantSaid checks standard error.
func (p *process) wantSaid(text string) {
	p.tb.Helper()
	if !strings.Contains(p.stderr.String(), text) {
		p.tb.Fatalf("%v did not say %q", p.cmd.Args[1:], text)
	}
}

// output can be read while its process writes.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// eventually waits until done holds.
func eventually(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up waiting until %s", what)
		}
	}
}
