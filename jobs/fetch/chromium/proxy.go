package chromium

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"net"
	"strconv"
)

// serveProxy gives the URL of a SOCKS5 proxy (RFC 1928) that dials for the tab until ctx ends.
func (t *tab) serveProxy(ctx context.Context) (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	context.AfterFunc(ctx, func() { listener.Close() })
	t.work.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			t.work.Go(func() { t.tunnel(ctx, conn) })
		}
	})
	return "socks5://" + listener.Addr().String(), nil
}

func (t *tab) tunnel(ctx context.Context, near net.Conn) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	context.AfterFunc(ctx, func() { near.Close() })
	incoming := bufio.NewReader(near)
	address, ok := readConnect(incoming, near)
	if !ok {
		return
	}
	far, err := t.Dial(ctx, "tcp", address)
	if err != nil {
		t.refusal.CompareAndSwap(nil, &err)
		return
	}
	context.AfterFunc(ctx, func() { far.Close() })
	const connected = "\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00"
	_, _ = io.WriteString(near, connected)
	t.work.Go(func() {
		defer hangUp()
		_, _ = io.Copy(far, incoming)
	})
	_, _ = io.Copy(near, far)
}

// readConnect speaks as much of the protocol as Chromium does: no login, and hosts by name.
func readConnect(in io.Reader, out io.Writer) (address string, ok bool) {
	const greeting, accepted, connectByName = "\x05\x01\x00", "\x05\x00", "\x05\x01\x00\x03"
	ok = true
	read := func(n int) []byte {
		data := make([]byte, n)
		if ok {
			_, err := io.ReadFull(in, data)
			ok = err == nil
		}
		return data
	}
	if string(read(len(greeting))) != greeting {
		return "", false
	}
	if _, err := io.WriteString(out, accepted); err != nil || string(read(len(connectByName))) != connectByName {
		return "", false
	}
	host := string(read(int(read(1)[0])))
	address = net.JoinHostPort(host, strconv.Itoa(int(binary.BigEndian.Uint16(read(2)))))
	return address, ok
}
