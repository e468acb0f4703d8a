package storage

import (
	"context"
	"net"
	"net/http"
	"time"
)

const (
	connectTimeout = 30 * time.Second
	// stallTimeout ends a connection on which nothing moves. A slow upload may take any time.
	stallTimeout = 2 * time.Minute
)

// dial opens every connection of every storage.
func (t Targets) dial(ctx context.Context, network, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	dial := t.Dial
	if dial == nil {
		dial = new(net.Dialer).DialContext
	}
	conn, err := dial(ctx, network, address)
	if Permanent(err) {
		return nil, refusedAddress{err}
	}
	if err != nil {
		return nil, err
	}
	return watchedConn{conn}, nil
}

// refusedAddress has the methods that tell the S3 and Azure clients not to try again.
type refusedAddress struct{ error }

func (r refusedAddress) Unwrap() error      { return r.error }
func (refusedAddress) RetryableError() bool { return false }
func (refusedAddress) NonRetriable()        {}

// dialBound gives a connection that closes when ctx ends, for libraries that take no context.
func (t Targets) dialBound(ctx context.Context, address string) (net.Conn, error) {
	conn, err := t.dial(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return boundConn{conn, context.AfterFunc(ctx, func() { conn.Close() })}, nil
}

type boundConn struct {
	net.Conn
	unbind func() bool
}

func (c boundConn) Close() error {
	c.unbind()
	return c.Conn.Close()
}

// watchedConn moves both deadlines on with each read and write, so that the wait
// for an answer lasts as long as the upload goes on.
type watchedConn struct{ net.Conn }

func (c watchedConn) Read(p []byte) (int, error) {
	c.extend()
	return c.Conn.Read(p)
}

func (c watchedConn) Write(p []byte) (int, error) {
	c.extend()
	return c.Conn.Write(p)
}

// extend can fail only on a closed connection, which the read or write then reports.
func (c watchedConn) extend() { _ = c.SetDeadline(time.Now().Add(stallTimeout)) }

// httpClient uses no proxy, which would hide the address from Dial, and follows no redirect.
func (t Targets) httpClient() *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			DialContext: t.dial, DisableCompression: true, TLSHandshakeTimeout: connectTimeout,
			MaxIdleConnsPerHost: 8, IdleConnTimeout: time.Minute,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func (at address) hostPort(defaultPort string) string {
	if at.url.Port() == "" {
		return net.JoinHostPort(at.url.Hostname(), defaultPort)
	}
	return at.url.Host
}
