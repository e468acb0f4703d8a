package fetch

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/url"

	"golang.org/x/net/proxy"
)

// dial opens a bare connection by the way that a request would take. The browser needs it
// for what is no plain request, such as a WebSocket.
func (r *routes) dial(ctx context.Context, network, address string) (net.Conn, error) {
	host, _, _ := net.SplitHostPort(address)
	via, err := r.pick(ctx, host)
	switch {
	case err != nil:
		return nil, err
	case via.proxy == nil:
		return r.guard.DialContext(ctx, network, address)
	case via.forwards("http"):
		return r.connect(ctx, via.proxy, address)
	}
	socks, err := proxy.FromURL(via.proxy, guardedDialer{r.guard})
	if err != nil {
		return nil, err
	}
	return socks.(proxy.ContextDialer).DialContext(ctx, network, address)
}

// guardedDialer adds the method that package proxy asks for, though it prefers DialContext.
type guardedDialer struct{ Guard }

func (g guardedDialer) Dial(network, address string) (net.Conn, error) {
	return g.DialContext(context.Background(), network, address)
}

// connect asks an HTTP proxy for a tunnel.
func (r *routes) connect(ctx context.Context, via *url.URL, address string) (net.Conn, error) {
	conn, err := r.guard.DialContext(ctx, "tcp", net.JoinHostPort(via.Hostname(), cmp.Or(via.Port(), via.Scheme)))
	if err != nil {
		return nil, err
	}
	if via.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: via.Hostname()})
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if err := requestTunnel(conn, via.User, address); err != nil {
		conn.Close()
		return nil, fmt.Errorf("open a tunnel to %s: %w", address, err)
	}
	return conn, nil
}

// requestTunnel may read through a buffer, because the far end is silent until spoken to.
func requestTunnel(conn net.Conn, user *url.Userinfo, address string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
		request.Header = http.Header{"Proxy-Authorization": request.Header["Authorization"]}
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	reply, err := http.ReadResponse(bufio.NewReader(conn), request)
	if err == nil && !isSuccess(reply.StatusCode) {
		return StatusError(reply.StatusCode)
	}
	return err
}
