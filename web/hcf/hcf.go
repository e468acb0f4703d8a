// Package hcf serves Trawl's frontiers by the Hub Crawl Frontier protocol.
package hcf

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/access"
	"trawl.example/trawl/model/store"
	"trawl.example/trawl/web/site"
)

// Config is what the handler needs.
type Config struct {
	Store *store.Store
	// Caller finds whose key a request carries, as access.Accounts.ByToken does.
	Caller func(ctx context.Context, key string) (access.Caller, error)
	Logger *slog.Logger
}

type server struct{ Config }

// New serves the paths under /hcf/{project}. Every project has the same frontiers.
// Viewers may read, and editors write.
func New(config Config) http.Handler {
	s, mux := server{config}, http.NewServeMux()
	for _, route := range []struct {
		method, path string
		role         model.Role
		serve        func(*reply, *http.Request) error
	}{
		{"GET", "/list", model.RoleViewer, s.listFrontiers},
		{"GET", "/{frontier}/list", model.RoleViewer, s.listSlots},
		{"GET", "/{frontier}/s/{slot}/q", model.RoleViewer, s.readQueue},
		{"GET", "/{frontier}/s/{slot}/f", model.RoleViewer, s.readFingerprints},
		{"POST", "/{frontier}/s/{slot}", model.RoleEditor, s.add},
		{"POST", "/{frontier}/s/{slot}/q/deleted", model.RoleEditor, s.finishBatches},
		{"DELETE", "/{frontier}/s/{slot}", model.RoleEditor, s.clear},
	} {
		mux.Handle(route.method+" /hcf/{project}"+route.path, s.guarded(route.role, route.serve))
	}
	return mux
}

func (s server) guarded(role model.Role, serve func(*reply, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		out := &reply{w: w}
		err := s.admit(r, role)
		if err == nil {
			err = serve(out, r)
		}
		if err != nil {
			s.fail(out, r, err)
		}
	}
}

func (s server) admit(r *http.Request, role model.Role) error {
	key, _, _ := r.BasicAuth()
	if key == "" {
		return model.Refuse(access.ErrUnauthorized, "send an API token as the HTTP Basic user name")
	}
	caller, err := s.Caller(r.Context(), key)
	if err != nil {
		return err
	}
	// A browser that was once given the key would add it to another site's request.
	if err := new(http.CrossOriginProtection).Check(r); err != nil {
		return model.Refuse(model.ErrForbidden, "%v", err)
	}
	err = site.Permit(caller, role)
	for _, part := range []string{"frontier", "slot"} {
		if name := r.PathValue(part); name != "" && err == nil {
			err = model.CheckFrontierName(name)
		}
	}
	return err
}

var statuses = map[error]int{
	access.ErrUnauthorized: http.StatusUnauthorized,
	model.ErrForbidden:     http.StatusForbidden,
	model.ErrBadInput:      http.StatusBadRequest,
	errTooLarge:            http.StatusRequestEntityTooLarge,
}

func (s server) fail(out *reply, r *http.Request, err error) {
	for kind, status := range statuses {
		if errors.Is(err, kind) {
			if status == http.StatusUnauthorized {
				out.w.Header().Set("WWW-Authenticate", `Basic realm="Trawl frontier"`)
			}
			http.Error(out.w, err.Error(), status)
			return
		}
	}
	if r.Context().Err() == nil {
		s.Logger.Error("serve the frontier", "path", r.URL.Path, "error", err)
	}
	if out.begun {
		panic(http.ErrAbortHandler) // the client must not take a part of the answer for all of it
	}
	http.Error(out.w, "Trawl could not reach its database", http.StatusServiceUnavailable)
}

// reply is an answer in JSON Lines.
type reply struct {
	w     http.ResponseWriter
	begun bool
}

func (r *reply) line(value any) error {
	r.begun = true
	r.w.Header().Set("Content-Type", "application/x-jsonlines; charset=UTF-8")
	encoder := json.NewEncoder(r.w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
