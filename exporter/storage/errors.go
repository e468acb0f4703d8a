package storage

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"regexp"
	"strings"
	"syscall"
	"time"

	"trawl.example/trawl/model"
)

// ErrExists means that a different file has the name already. It is a model.ErrConflict.
var ErrExists = model.Refuse(model.ErrConflict, "a different file has this name already")

// Permanent reports whether trying again cannot help until somebody changes something.
func Permanent(err error) bool {
	for _, kind := range []error{
		model.ErrConflict, model.ErrBadInput, model.ErrForbidden,
		fs.ErrPermission, syscall.ENOTDIR, syscall.ENAMETOOLONG, syscall.EROFS,
	} {
		if errors.Is(err, kind) {
			return true
		}
	}
	return false
}

// busy is an error whose server may have asked for a pause.
type busy struct {
	error
	pause time.Duration
}

func (b busy) Unwrap() error { return b.error }

// Pause is how long the server that failed has asked to be left alone, or zero.
func Pause(err error) time.Duration {
	b, _ := errors.AsType[busy](err)
	return b.pause
}

func badURI(format string, args ...any) error {
	return model.Refuse(model.ErrBadInput, format, args...)
}

// failure is an error in other words, or of further kinds, than its causes.
type failure struct {
	message string
	causes  []error
}

func (f failure) Error() string   { return f.message }
func (f failure) Unwrap() []error { return f.causes }

// mark makes err match kind too.
func mark(err, kind error) error { return failure{err.Error(), []error{kind, err}} }

// byStatus marks the error of an HTTP answer as permanent, if the request itself was at fault.
func byStatus(err error, status int) error {
	switch status {
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusTooEarly, http.StatusTooManyRequests:
		return err
	}
	if status >= 300 && status < 500 {
		return mark(err, model.ErrForbidden)
	}
	return err
}

// explain names the URI in an error, and takes out whatever a server may have echoed of its secrets.
func (t Targets) explain(ctx context.Context, uri string, at address, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx) // rather than the closed connection that it led to
	}
	message := t.Secrets.Scrub(err.Error())
	if at.password != "" {
		message = model.Secrets{{Name: "password", Value: at.password}}.Scrub(message)
	}
	message = strings.Join(strings.Fields(message), " ")
	return failure{withoutPassword(uri) + ": " + model.WithoutPassword(message), []error{err}}
}

var inlineKey = regexp.MustCompile(`([?&]key=)[^&]*`)

// withoutPassword also serves a URI that does not parse, as when its password holds a slash.
func withoutPassword(uri string) string {
	uri = inlineKey.ReplaceAllString(uri, "${1}…")
	scheme, rest, _ := strings.Cut(uri, "://")
	user, afterUser, _ := strings.Cut(rest, ":")
	if at := strings.LastIndex(afterUser, "@"); at >= 0 && !strings.Contains(user, "/") {
		return scheme + "://" + user + afterUser[at:]
	}
	return uri
}
