package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"trawl.example/trawl/model"
)

var (
	// ErrBarred means that robots.txt forbids the page.
	ErrBarred = errors.New("barred by robots.txt")
	// ErrOffsite means that the page redirects to a host outside the spider's domains.
	ErrOffsite = errors.New("redirected off the spider's domains")

	errTooLarge     = errors.New("too large")
	errRedirectLoop = errors.New("redirect loop")
)

// StatusError is an HTTP status where a 2xx was needed.
type StatusError int

func (s StatusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the server answered %d %s", int(s), http.StatusText(int(s))))
}

func isSuccess(status int) bool { return status/100 == 2 }

// passingError is a fault that another attempt may not meet.
type passingError struct{ error }

func (p passingError) Unwrap() error { return p.error }

// networkError words a fault of an exchange whose context is ctx, and marks it if it may pass.
func networkError(ctx context.Context, err error) error {
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case badCertificate, errors.Is(err, model.ErrForbidden), errors.Is(err, errTooLarge):
		return err
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		err = model.Refuse(err, "the server closed the connection before the whole response had come")
	}
	return passingError{err}
}
