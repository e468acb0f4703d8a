package model

import (
	"errors"
	"fmt"
)

// Conditions that each edge translates once into a status, a message or an exit code.
// Wrap one with Refuse to give it words for the user.
var (
	ErrNotFound  = errors.New("not found")
	ErrConflict  = errors.New("conflict")
	ErrBadInput  = errors.New("bad input")
	ErrForbidden = errors.New("forbidden")
)

// ErrLeaseLost means that another worker now owns the run, so this one may write nothing.
var ErrLeaseLost = errors.New("the run has moved to another worker")

// ErrUnavailable marks an outage of a service that a run cannot do without, such as
// the bucket of Trawl's own files. The run waits for it, and loses nothing.
var ErrUnavailable = errors.New("it is not available just now")

// Unavailable makes err an ErrUnavailable too, with the same text.
func Unavailable(err error) error { return refusal{errors.Join(ErrUnavailable, err), err.Error()} }

type refusal struct {
	kind    error
	message string
}

func (r refusal) Error() string { return r.message }
func (r refusal) Unwrap() error { return r.kind }

// Refuse makes an error of the given kind whose text is only the message.
func Refuse(kind error, format string, args ...any) error {
	return refusal{kind, fmt.Sprintf(format, args...)}
}
