// Package web serves the dashboard and the API.
package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"regexp"
	"strings"
	"time"

	"trawl.example/trawl/exporter"
	"trawl.example/trawl/jobs"
	"trawl.example/trawl/model"
	"trawl.example/trawl/web/site"
)

// stopPatience is how long requests in flight may go on after the order to stop.
const stopPatience = 5 * time.Second

// Config is what a Server needs. Only Service is required.
type Config struct {
	Service *jobs.Service
	Logger  *slog.Logger
	// Prefix is the path that a proxy serves Trawl under, such as /trawl. The proxy may strip it or not.
	Prefix  string
	Version string
	// Demo is the demo site, which signed-in users can look at under /demo/.
	Demo http.Handler
}

// Server answers every HTTP request.
type Server struct {
	*site.Site
	service *jobs.Service
	demo    http.Handler
	// definitions go by their text, and plans by their run.
	definitions memo[string, *model.Definition]
	readable    memo[[2]string, string]
	plans       memo[int64, *exporter.Plan]
}

var prefixForm = regexp.MustCompile(`^(/[\w~-][\w.~-]*)*$`)

// New gives a server with all its routes.
func New(config Config) (*Server, error) {
	if config.Service == nil {
		return nil, errors.New("the web server needs a service")
	}
	prefix := strings.TrimSuffix("/"+strings.Trim(config.Prefix, "/"), "/")
	if !prefixForm.MatchString(prefix) {
		return nil, fmt.Errorf("the prefix %q is not a plain path such as /trawl", config.Prefix)
	}
	s := &Server{service: config.Service, demo: config.Demo, Site: site.New(site.Config{
		Accounts: config.Service.Accounts, Logger: cmp.Or(config.Logger, slog.Default()), Prefix: prefix, Version: config.Version,
	})}
	s.route()
	return s, nil
}

// ServeHTTP takes the prefix off a path that has it.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case s.Prefix != "" && r.URL.Path == s.Prefix:
		http.Redirect(w, r, s.Prefix+"/", http.StatusSeeOther)
	case strings.HasPrefix(r.URL.Path, s.Prefix+"/"):
		http.StripPrefix(s.Prefix, s.Site).ServeHTTP(w, r)
	default:
		s.Site.ServeHTTP(w, r)
	}
}

// Serve answers on the listener until ctx ends. It then ends the live streams, and gives
// other requests a few seconds to finish.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler: s, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 5 * time.Minute, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(s.Logger.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	defer s.Streams.Close()
	select {
	case err := <-failed:
		return errors.Join(fmt.Errorf("serve HTTP: %w", err), server.Close())
	case <-ctx.Done():
	}

	s.Streams.Close()
	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopPatience)
	defer cancel()
	err := server.Shutdown(patience)
	if errors.Is(err, context.DeadlineExceeded) {
		err = server.Close()
	}
	if stopped := <-failed; !errors.Is(stopped, http.ErrServerClosed) {
		return errors.Join(stopped, err)
	}
	return err
}
