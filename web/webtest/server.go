// Package webtest starts a real Trawl server for tests, and visits it as a program or in Chromium.
package webtest

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net"
	"testing"

	"trawl.example/trawl/jobs"
	"trawl.example/trawl/jobs/jobstest"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
	"trawl.example/trawl/model/testkit"
	"trawl.example/trawl/web"
)

// Password is that of every account that this package makes. Each is named after its role.
const Password = "a long enough password"

// Server is a running Trawl that stops with the test.
type Server struct {
	// URL is the address of the dashboard, with any prefix and no slash at its end.
	URL     string
	Service *jobs.Service
	Web     *web.Server
	tb      testing.TB
	users   map[model.Role]bool
}

// Start serves a new, empty installation on loopback.
func Start(tb testing.TB, change ...func(*jobs.Settings)) *Server {
	tb.Helper()
	return Serve(tb, web.Config{Service: jobstest.Start(tb, change...)})
}

// Serve is Start for a service that the test has made. An error in the server's log fails the test.
func Serve(tb testing.TB, config web.Config) *Server {
	tb.Helper()
	config.Logger = slog.New(slog.NewTextHandler(failing{tb}, &slog.HandlerOptions{Level: slog.LevelError}))
	server, err := web.New(config)
	testkit.Must(tb, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(tb, err)
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- server.Serve(ctx, listener) }()
	tb.Cleanup(func() {
		stop()
		testkit.Must(tb, <-stopped)
	})
	url := "http://" + listener.Addr().String() + server.Prefix
	return &Server{URL: url, Service: config.Service, Web: server, tb: tb, users: map[model.Role]bool{}}
}

type failing struct{ tb testing.TB }

func (f failing) Write(line []byte) (int, error) {
	f.tb.Errorf("the server logged: %s", line)
	return len(line), nil
}

// User makes the account with the role, unless it is there already, and gives its name.
func (s *Server) User(role model.Role) string {
	s.tb.Helper()
	if role != model.RoleAdmin {
		// The first account must be an admin.
		s.User(model.RoleAdmin)
	}
	if !s.users[role] {
		_, err := s.Service.Accounts.AddUser(s.tb.Context(), string(role), Password, role)
		testkit.Must(s.tb, err)
		s.users[role] = true
	}
	return string(role)
}

// Token makes an API token with the role.
func (s *Server) Token(role model.Role) string {
	s.tb.Helper()
	token, _, err := s.Service.Accounts.CreateToken(s.tb.Context(), "test-"+rand.Text(), role)
	testkit.Must(s.tb, err)
	return token
}

// Save saves a spider over any of the same name.
func (s *Server) Save(source string) *model.Spider {
	s.tb.Helper()
	spider, err := s.Service.SaveSpider(s.tb.Context(), jobs.Edit{Source: []byte(source), Base: store.AnyVersion, Author: "admin"})
	testkit.Must(s.tb, err)
	return spider
}

// Run runs a saved spider to its end.
func (s *Server) Run(spider string) *model.Run {
	s.tb.Helper()
	run, err := s.Service.StartRun(s.tb.Context(), jobs.Launch{Spider: spider})
	testkit.Must(s.tb, err)
	return jobstest.Wait(s.tb, s.Service, run.ID)
}
