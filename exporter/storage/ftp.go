package storage

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/textproto"
	"path"
	"strings"

	"github.com/jlaffaye/ftp"

	"trawl.example/trawl/model"
)

// implicitTLSPort is where FTPS starts with TLS, rather than asking for it.
const implicitTLSPort = "990"

type ftpServer struct{ conn *ftp.ServerConn }

func checkFTP(at address) error {
	if strings.ContainsAny(at.user+at.password, "\x00\r\n") {
		return badURI("an FTP name or password cannot hold a line break")
	}
	if err := at.needHost("host"); err != nil || at.scheme == "ftp" {
		return errors.Join(err, at.onlyOptions())
	}
	return at.onlyOptions("fingerprint")
}

func openFTP(ctx context.Context, t Targets, at address) (destination, error) {
	conn, err := ftp.Dial(at.hostPort("21"), ftpOptions(ctx, t, at)...)
	if err != nil {
		return nil, ftpError(err)
	}
	user, password := at.user, at.password
	if user == "" {
		user, password = "anonymous", "anonymous@"
	}
	if err := conn.Login(user, password); err != nil {
		_ = conn.Quit()
		return nil, ftpError(fmt.Errorf("sign in: %w", err))
	}
	return ftpServer{conn}, nil
}

func ftpOptions(ctx context.Context, t Targets, at address) []ftp.DialOption {
	var options []ftp.DialOption
	var secure *tls.Config
	implicit := at.url.Port() == implicitTLSPort
	if at.scheme == "ftps" {
		secure = ftpTLS(at)
		options = append(options, ftp.DialWithTLS(secure))
		if !implicit {
			options = append(options, ftp.DialWithExplicitTLS(secure))
		}
	}
	var server string
	return append(options, ftp.DialWithDialFunc(func(_, address string) (net.Conn, error) {
		forData := server != ""
		if _, port, _ := net.SplitHostPort(address); forData {
			// Data goes to the server that we signed in to, whatever address it announces.
			address = net.JoinHostPort(server, port)
		}
		conn, err := t.dialBound(ctx, address)
		if err != nil {
			return nil, err
		}
		reached, ok := conn.RemoteAddr().(*net.TCPAddr)
		if !ok {
			conn.Close()
			return nil, badURI("%s is no FTP server", address)
		}
		if server = reached.IP.String(); secure != nil && (forData || implicit) {
			return &ftpTLSConn{Conn: tls.Client(conn, secure), forData: forData}, nil
		}
		return conn, nil
	}))
}

// ftpTLSConn ends an upload by waiting for the server to close. Closing with its session
// tickets unread would reset the connection, and the server would lose the end of the file.
type ftpTLSConn struct {
	*tls.Conn
	forData, read bool
}

func (c *ftpTLSConn) Read(p []byte) (int, error) {
	c.read = true
	return c.Conn.Read(p)
}

func (c *ftpTLSConn) Close() error {
	if c.forData && !c.read && c.CloseWrite() == nil {
		_, _ = io.Copy(io.Discard, c.Conn) // the control connection tells how the upload went
	}
	_ = c.Conn.Close()
	return nil
}

func ftpTLS(at address) *tls.Config {
	// Servers want data connections to resume the session of the first.
	config := &tls.Config{ServerName: at.url.Hostname(), ClientSessionCache: tls.NewLRUClientSessionCache(1)}
	if pinned := strings.ReplaceAll(at.fingerprint(), ":", ""); pinned != "" {
		config.InsecureSkipVerify = true // the fingerprint stands in for an authority
		config.VerifyConnection = func(state tls.ConnectionState) error {
			if shown := fmt.Sprintf("%X", sha256.Sum256(state.PeerCertificates[0].Raw)); !strings.EqualFold(shown, pinned) {
				return model.Refuse(model.ErrForbidden, "the server's certificate has the fingerprint %s, and not the one in the URI", shown)
			}
			return nil
		}
	}
	return config
}

func ftpStatus(err error) int {
	if reply, ok := errors.AsType[*textproto.Error](err); ok {
		return reply.Code
	}
	return 0
}

// ftpError marks the replies that FTP calls permanent, except that of a full disk.
func ftpError(err error) error {
	if status := ftpStatus(err); status >= 500 && status != ftp.StatusExceededStorage {
		return mark(err, model.ErrForbidden)
	}
	return err
}

func ftpMissing(err error) error {
	if ftpStatus(err) == ftp.StatusFileUnavailable {
		return mark(err, fs.ErrNotExist)
	}
	return ftpError(err)
}

func (s ftpServer) Close() error { return s.conn.Quit() }

func (s ftpServer) stat(_ context.Context, name string) (entry, error) {
	size, err := s.conn.FileSize(name)
	return entry{bytes: size}, ftpMissing(err)
}

func (s ftpServer) open(_ context.Context, name string) (io.ReadCloser, error) {
	body, err := s.conn.Retr(name)
	if err != nil {
		return nil, ftpMissing(err)
	}
	return ftpBody{body}, nil
}

// ftpBody ends only once the server confirms it, since a broken transfer ends as a whole one does.
type ftpBody struct{ *ftp.Response }

func (b ftpBody) Read(p []byte) (int, error) {
	n, err := b.Response.Read(p)
	if errors.Is(err, io.EOF) {
		if err := b.Close(); err != nil {
			return n, err
		}
	}
	return n, err
}

func (s ftpServer) remove(_ context.Context, name string) error { return ftpError(s.conn.Delete(name)) }

func (s ftpServer) put(ctx context.Context, name string, file File, overwrite bool) error {
	return ftpError(putByRenaming(ctx, s, name, file, overwrite))
}

// makeFolder passes over refusals, which may only say that the folder exists.
func (s ftpServer) makeFolder(name string) error {
	if name == "/" || name == "." {
		return nil
	}
	if err := s.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	if err := s.conn.MakeDir(name); ftpStatus(err) == 0 {
		return err
	}
	return nil
}

func (s ftpServer) upload(name string, body io.Reader) error { return s.conn.Stor(name, body) }

func (s ftpServer) rename(from, to string, overwrite bool) error {
	err := s.conn.Rename(from, to)
	// Some servers never rename onto a file. The same refusal of a plain rename must not cost the old file.
	if overwrite && ftpStatus(err) >= 500 && s.conn.Rename(to, from+".old") == nil {
		if err = s.conn.Rename(from, to); err != nil {
			return errors.Join(err, s.conn.Rename(from+".old", to))
		}
		_ = s.conn.Delete(from + ".old") // the new file is in place either way
	}
	return err
}

func (s ftpServer) find(ctx context.Context, p pattern, visit func(entry)) error {
	return p.walk(ctx, s, func(e entry) {
		// An old-style listing gives times to the minute, or the day.
		if !s.conn.IsTimePreciseInList() {
			if exact, err := s.conn.GetTime(e.name); err == nil {
				e.modified = exact
			}
		}
		visit(e)
	})
}

func (s ftpServer) list(_ context.Context, folder string) ([]entry, error) {
	listed, err := s.conn.List(folder)
	var entries []entry
	for _, e := range listed {
		if e.Name != "." && e.Name != ".." {
			entries = append(entries, entry{name: path.Base(e.Name), modified: e.Time, folder: e.Type == ftp.EntryTypeFolder})
		}
	}
	return entries, ftpMissing(err)
}
