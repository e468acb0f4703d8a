package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"trawl.example/trawl/model"
)

const maxPostRedirects = 5

// receiver takes each file as the body of a POST.
type receiver struct {
	url    *url.URL
	client *http.Client
}

func checkPost(at address) error { return at.needHost("host") }

func openPost(_ context.Context, t Targets, at address) (destination, error) {
	client := t.httpClient()
	client.CheckRedirect = onlySameRequest
	return receiver{at.url, client}, nil
}

// onlySameRequest refuses a redirect that would drop the body, or take it and the credentials elsewhere.
func onlySameRequest(next *http.Request, via []*http.Request) error {
	first := via[0]
	if next.Method != first.Method || next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host || len(via) > maxPostRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

func (r receiver) put(ctx context.Context, _ string, file File, _ bool) error {
	req, err := r.request(ctx, http.MethodPost)
	if err != nil {
		return err
	}
	if file.Bytes > 0 {
		req.ContentLength = file.Bytes
		req.GetBody = func() (io.ReadCloser, error) { return file.Open(ctx) }
		if req.Body, err = req.GetBody(); err != nil {
			return err
		}
	}
	req.Header.Set("Content-Type", file.contentType())
	req.Header.Set("Idempotency-Key", cmp.Or(file.IdempotencyKey, file.SHA256))
	return r.send(req, func(status int) bool { return status/100 == 2 })
}

// probe asks with HEAD, which many receivers do not serve, so only a refusal of the credentials counts.
func (r receiver) probe(ctx context.Context) error {
	req, err := r.request(ctx, http.MethodHead)
	if err != nil {
		return err
	}
	return r.send(req, func(status int) bool { return status != http.StatusUnauthorized && status != http.StatusForbidden })
}

func (r receiver) request(ctx context.Context, method string) (*http.Request, error) {
	target := *r.url
	target.User = nil
	req, err := http.NewRequestWithContext(ctx, method, target.String(), nil)
	if err != nil {
		return nil, withoutURL(err)
	}
	if user := r.url.User; user != nil {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
	req.Header.Set("User-Agent", "Trawl")
	return req, nil
}

func (r receiver) send(req *http.Request, accepted func(status int) bool) error {
	resp, err := r.client.Do(req)
	if err != nil {
		return withoutURL(err)
	}
	defer resp.Body.Close()
	if accepted(resp.StatusCode) {
		return nil
	}
	// The answer's own words are left out: they may echo the credentials in any encoding.
	message := strings.TrimSpace(fmt.Sprintf("the server answered %d %s", resp.StatusCode, http.StatusText(resp.StatusCode)))
	if resp.StatusCode/100 == 3 {
		message += "; use the address that it redirects to"
	}
	return busy{byStatus(errors.New(message), resp.StatusCode), model.RetryAfter(resp.Header, time.Now())}
}

// withoutURL drops the revealed URL that net/http puts in its errors.
func withoutURL(err error) error {
	if outer, ok := errors.AsType[*url.Error](err); ok {
		return outer.Err
	}
	return err
}

func (r receiver) Close() error {
	r.client.CloseIdleConnections()
	return nil
}
