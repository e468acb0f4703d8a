package site

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"mime"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/access"
	"trawl.example/trawl/templates"
)

// The most that a request's body may hold, after sign-in and before it.
const (
	MaxBody     = 32 << 20
	maxOpenBody = 64 << 10
)

const (
	callerKey     = "caller"
	sessionCookie = "trawl_session"
)

// Caller is the signed-in user of a request that has passed Require.
func Caller(c echo.Context) access.Caller {
	caller, _ := c.Get(callerKey).(access.Caller)
	return caller
}

// Session is the browser's session cookie, which need not be valid.
func Session(c echo.Context) string {
	if fresh, ok := c.Get(sessionCookie).(string); ok {
		return fresh
	}
	return cookieValue(c.Request(), sessionCookie)
}

// SetSession gives the browser its session cookie. An empty value removes it.
func (s *Site) SetSession(c echo.Context, value string) {
	c.Set(sessionCookie, value)
	s.setCookie(c, sessionCookie, value, access.SessionLife)
}

// Require lets in signed-in users with at least the role, and sends strangers to sign in.
func (s *Site) Require(role model.Role) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			caller, err := s.Accounts.BySession(c.Request().Context(), Session(c))
			if errors.Is(err, access.ErrUnauthorized) {
				return s.Redirect(c, signInPath(c.Request()))
			} else if err != nil {
				return err
			}
			c.Set(callerKey, caller)
			if err := Permit(caller, role); err != nil {
				return err
			}
			return guardForm(MaxBody, next)(c)
		}
	}
}

// Open guards a form that is sent before sign-in.
func Open(next echo.HandlerFunc) echo.HandlerFunc { return guardForm(maxOpenBody, next) }

func signInPath(r *http.Request) string {
	if !reads(r) || r.URL.Path == "/" {
		return "/signin"
	}
	return templates.WithQuery("/signin", "next", r.URL.RequestURI())
}

// Identify finds who sends a request outside the pages: by its bearer token or, for
// reading alone, by its session. Anyone else gets access.ErrUnauthorized.
func (s *Site) Identify(r *http.Request) (access.Caller, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "Bearer") {
		return s.Accounts.ByToken(r.Context(), strings.TrimSpace(token))
	}
	if session := cookieValue(r, sessionCookie); session != "" && reads(r) {
		return s.Accounts.BySession(r.Context(), session)
	}
	return access.Caller{}, model.Refuse(access.ErrUnauthorized, "send an API token as Authorization: Bearer TOKEN")
}

// Permit refuses a caller below the role.
func Permit(caller access.Caller, role model.Role) error {
	if !caller.Role.Allows(role) {
		return model.Refuse(model.ErrForbidden, "this needs the %s role, and %s has the %s role", role, caller.Name, caller.Role)
	}
	return nil
}

func reads(r *http.Request) bool { return r.Method == http.MethodGet }

// csrfToken can be worked out only from the cookie, which other sites cannot read.
func csrfToken(session string) string {
	sum := sha256.Sum256([]byte("csrf:" + session))
	return hex.EncodeToString(sum[:])
}

// guardForm reads the query and what is posted, and checks that a post came from one of our pages.
func guardForm(limit int64, next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		r := c.Request()
		r.Body = http.MaxBytesReader(c.Response(), r.Body, limit)
		if err := readForm(r); err != nil {
			return err
		}
		if reads(r) {
			return next(c)
		}
		sent := r.Header.Get("X-CSRF-Token")
		if sent == "" {
			sent = r.PostFormValue("_csrf")
		}
		if Session(c) == "" || subtle.ConstantTimeCompare([]byte(sent), []byte(csrfToken(Session(c)))) != 1 {
			return model.Refuse(model.ErrForbidden, "the form has expired; go back, reload the page and send it again")
		}
		return next(c)
	}
}

func readForm(r *http.Request) error {
	err := r.ParseForm()
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); err == nil && kind == echo.MIMEMultipartForm {
		err = r.ParseMultipartForm(MaxBody)
	}
	if _, large := errors.AsType[*http.MaxBytesError](err); err != nil && !large {
		return model.Refuse(model.ErrBadInput, "the address or form cannot be read: %v", err)
	}
	return err
}

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; " +
	"connect-src 'self'; frame-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"

// secureHeaders come first, so that a handler may replace one.
func secureHeaders(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		header := c.Response().Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		return next(c)
	}
}
