package storetest

import (
	"database/sql"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver named pgx

	"trawl.example/trawl/model/store"
	"trawl.example/trawl/model/testkit"
)

// Each runs a test on a new SQLite store, and again on a new PostgreSQL one.
func Each(t *testing.T, test func(*testing.T, *store.Store)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, Open(t)) })
	t.Run("postgres", func(t *testing.T) {
		test(t, OpenWith(t, store.Config{Folder: t.TempDir(), Postgres: Postgres(t)}))
	})
}

var shared struct {
	sync.Mutex
	server *PostgresServer
}

// Postgres gives the URL of a new, empty database, on a server that the package's tests share.
func Postgres(tb testing.TB) string {
	tb.Helper()
	shared.Lock()
	defer shared.Unlock()
	if shared.server == nil {
		shared.server = startPostgres(tb)
	}
	return shared.server.Database(tb)
}

// PostgresServer is PostgreSQL on loopback, tuned for speed rather than safety.
type PostgresServer struct {
	folder, control string
	port, databases int
	owner           *syscall.Credential
	// The janitor stops the server when lifeline closes, as it does however this process ends.
	janitor  *exec.Cmd
	lifeline io.Closer
}

// StartPostgres starts a server for one test alone, which may restart it.
func StartPostgres(tb testing.TB) *PostgresServer {
	tb.Helper()
	p := startPostgres(tb)
	tb.Cleanup(func() {
		p.lifeline.Close()
		testkit.Must(tb, p.janitor.Wait())
	})
	return p
}

func startPostgres(tb testing.TB) *PostgresServer {
	// Debian keeps the server's programs off PATH.
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/pg_ctl")
	// The server's user may not be able to reach a link in root's home.
	control, err := filepath.EvalSymlinks(testkit.Program(tb, append([]string{"pg_ctl"}, debian...)...))
	testkit.Must(tb, err)
	p := &PostgresServer{control: control, port: testkit.FreePort(tb)}
	p.folder, err = os.MkdirTemp("", "trawl-postgres-") //nolint:usetesting // it outlives the test, and another user must reach it
	testkit.Must(tb, err)
	if os.Geteuid() == 0 {
		p.owner = nobody(tb) // PostgreSQL refuses to run as root
		testkit.Must(tb, os.Chown(p.folder, int(p.owner.Uid), int(p.owner.Gid)))
	}
	p.janitor = p.command("sh", "-c", `read _; "$0" stop -D data -m immediate; cd / && rm -rf "$1"`, p.control, p.folder)
	p.lifeline, err = p.janitor.StdinPipe()
	testkit.Must(tb, err)
	testkit.Must(tb, p.janitor.Start())
	p.run(tb, "init", "-o", "--no-sync --auth=trust --username=trawl --encoding=UTF8 --locale=C.UTF-8")
	p.run(tb, "start", "-l", "log", "-o", fmt.Sprintf("-h 127.0.0.1 -p %d -k '' -N 200 -c fsync=off -c full_page_writes=off -c jit=off", p.port))
	return p
}

func nobody(tb testing.TB) *syscall.Credential {
	account, err := user.Lookup("nobody")
	testkit.Must(tb, err)
	uid, err := strconv.ParseUint(account.Uid, 10, 32)
	testkit.Must(tb, err)
	gid, err := strconv.ParseUint(account.Gid, 10, 32)
	testkit.Must(tb, err)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

func (p *PostgresServer) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = p.folder
	// In a group of its own, the janitor outlives a Ctrl-C.
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: p.owner, Setpgid: true}
	return cmd
}

func (p *PostgresServer) run(tb testing.TB, args ...string) {
	tb.Helper()
	if out, err := p.command(p.control, append(args, "-D", "data")...).CombinedOutput(); err != nil {
		log, _ := os.ReadFile(filepath.Join(p.folder, "log"))
		tb.Fatalf("pg_ctl %s: %v\n%s%s", args[0], err, out, log)
	}
}

// Restart drops every connection, and returns once the server accepts new ones.
func (p *PostgresServer) Restart(tb testing.TB) {
	tb.Helper()
	p.run(tb, "restart", "-m", "fast", "-l", "log")
}

// Database gives the URL of a new, empty database.
func (p *PostgresServer) Database(tb testing.TB) string {
	tb.Helper()
	p.databases++
	name := "test" + strconv.Itoa(p.databases)
	db, err := sql.Open("pgx", p.url("postgres"))
	testkit.Must(tb, err)
	defer db.Close()
	_, err = db.ExecContext(tb.Context(), "CREATE DATABASE "+name)
	testkit.Must(tb, err)
	return p.url(name)
}

func (p *PostgresServer) url(database string) string {
	return fmt.Sprintf("postgres://trawl@127.0.0.1:%d/%s?sslmode=disable", p.port, database)
}
