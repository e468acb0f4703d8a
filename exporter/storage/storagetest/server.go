// Package storagetest starts real storage servers on loopback, with fixed test credentials.
package storagetest

import (
	"context"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"trawl.example/trawl/exporter/storage"
	"trawl.example/trawl/model/testkit"
)

const startTimeout = 90 * time.Second

// Server is an empty bucket or folder on a server that stops with the test.
type Server struct {
	// Base and Options stand before and after a file's path in its URI.
	Base, Options string
}

// URI gives the URI of a file, with all that it takes to reach it.
func (s Server) URI(name string) string { return s.Base + "/" + name + s.Options }

// Read gives the content of a file, or of the newest that matches.
func (s Server) Read(tb testing.TB, name string) []byte {
	tb.Helper()
	_, body, err := storage.Targets{}.Newest(tb.Context(), s.URI(name))
	testkit.Must(tb, err)
	defer body.Close()
	content, err := io.ReadAll(body)
	testkit.Must(tb, err)
	return content
}

// process is a server that is yet to start.
type process struct {
	tb      testing.TB
	folder  string
	port    string
	address string
	env     []string
}

func newProcess(tb testing.TB) *process {
	port := strconv.Itoa(testkit.FreePort(tb))
	return &process{tb: tb, folder: tb.TempDir(), port: port, address: "127.0.0.1:" + port}
}

func (p *process) path(name string) string { return filepath.Join(p.folder, name) }

func (p *process) write(name string, content []byte) string {
	testkit.Must(p.tb, os.WriteFile(p.path(name), content, 0o600))
	return p.path(name)
}

// start runs the program until the test ends, and waits until ready succeeds.
func (p *process) start(ready func(context.Context) error, program string, args ...string) {
	log, err := os.Create(p.path("log"))
	testkit.Must(p.tb, err)
	defer log.Close()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = p.folder, log, log
	// Nothing else is inherited, so that no server finds a proxy or real credentials.
	cmd.Env = append(p.env, "PATH="+os.Getenv("PATH"), "HOME="+p.folder)
	testkit.Must(p.tb, cmd.Start())
	running, exited := context.WithCancel(context.Background())
	go func() {
		defer exited()
		_ = cmd.Wait() // it is killed, or else the log says why it ended
	}()
	p.tb.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-running.Done()
	})
	if err := await(running, ready); err != nil {
		said, _ := os.ReadFile(log.Name())
		p.tb.Fatalf("%s did not start: %v\n%s", program, err, said)
	}
}

func await(ctx context.Context, ready func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		if err := ready(ctx); err == nil || ctx.Err() != nil {
			return err
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func (p *process) listening(ctx context.Context) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", p.address)
	if err != nil {
		return err
	}
	return conn.Close()
}
