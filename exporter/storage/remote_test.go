package storage_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"trawl.example/trawl/exporter/storage"
	"trawl.example/trawl/exporter/storage/storagetest"
	"trawl.example/trawl/model"
)

func TestSFTPChecksBothSides(t *testing.T) {
	server, home := storagetest.SFTP(t), t.TempDir()
	t.Setenv("HOME", home)
	targets := storage.Targets{Secrets: model.Secrets{{Name: "KEY", Value: server.Key, Hosts: []string{"127.0.0.1"}}}}
	uri, pin := server.Base+"/a", "fingerprint="+ssh.FingerprintSHA256(server.HostKey)

	must(t, targets.Probe(t.Context(), uri+"?key=~secret.KEY~&"+pin))
	wantError(t, targets.Probe(t.Context(), uri+"?key=~secret.KEY~"), model.ErrForbidden, "add ?fingerprint=SHA256:")
	wantError(t, targets.Probe(t.Context(), uri+"?key=~secret.KEY~&fingerprint=SHA256:other"), model.ErrForbidden, "not the one in the URI")
	wantError(t, targets.Probe(t.Context(), strings.Replace(uri, "@", ":wrong@", 1)+"?"+pin), model.ErrForbidden, "refused the password")

	must(t, os.Mkdir(filepath.Join(home, ".ssh"), 0o700))
	must(t, os.WriteFile(filepath.Join(home, ".ssh", "id_ed25519"), []byte(server.Key), 0o600))
	trust := func(key ssh.PublicKey) {
		must(t, os.WriteFile(filepath.Join(home, ".ssh", "known_hosts"), []byte(knownhosts.Line([]string{server.Address}, key)), 0o600))
	}
	trust(server.HostKey)
	must(t, targets.Probe(t.Context(), uri))
	wantError(t, storage.Targets{Confined: true}.Probe(t.Context(), uri), model.ErrBadInput, "neither a password nor a key")

	other, err := ssh.ParsePrivateKey([]byte(server.Key))
	must(t, err)
	trust(other.PublicKey())
	wantError(t, targets.Probe(t.Context(), uri), model.ErrForbidden, "not the one that known_hosts trusts")
}

// OpenSSH takes only the passwords of real accounts, so this server is the library's.
func TestSFTPWithAPassword(t *testing.T) {
	_, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	hostKey, err := ssh.NewSignerFromKey(private)
	must(t, err)
	config := &ssh.ServerConfig{PasswordCallback: func(_ ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
		if string(password) != "p@ss/word" {
			return nil, errors.New("wrong")
		}
		return nil, nil
	}}
	config.AddHostKey(hostKey)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	go func() {
		if conn, err := listener.Accept(); err == nil {
			serveSFTPInMemory(conn, config)
		}
	}()
	targets := storage.Targets{Secrets: model.Secrets{{Name: "P", Value: "p@ss/word", Hosts: []string{"127.0.0.1"}}}}
	uri := "sftp://me:~secret.P~@" + listener.Addr().String() + "/in/a?fingerprint=" + ssh.FingerprintSHA256(hostKey.PublicKey())
	must(t, targets.Publish(t.Context(), uri, text("x"), false))
}

func serveSFTPInMemory(conn net.Conn, config *ssh.ServerConfig) {
	_, channels, _, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	if channel, requests, err := (<-channels).Accept(); err == nil {
		_ = (<-requests).Reply(true, nil)
		_ = sftp.NewRequestServer(channel, sftp.InMemHandler()).Serve()
	}
}

func TestGCSSignsInWithTheKeyInItsURIThroughDial(t *testing.T) {
	tokens := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"access_token": "granted"}`) }))
	defer tokens.Close()
	bucket := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer granted" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, `{"name": "a", "size": "1"}`)
	}))
	defer bucket.Close()
	private, err := rsa.GenerateKey(nil, 2048)
	must(t, err)
	key, err := json.Marshal(map[string]string{
		"type": "service_account", "client_email": "trawl@project.test", "token_uri": tokens.URL,
		"private_key": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(private)})),
	})
	must(t, err)
	var dialled sync.Map
	targets := storage.Targets{
		Secrets: model.Secrets{{Name: "KEY", Value: string(key), Hosts: []string{"127.0.0.1"}}},
		Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
			dialled.Store("http://"+address, true)
			return new(net.Dialer).DialContext(ctx, network, address)
		},
	}
	exists, err := targets.Exists(t.Context(), "gs://:~secret.KEY~@feeds/a?endpoint="+bucket.URL)
	if _, throughDial := dialled.Load(tokens.URL); !exists || err != nil || !throughDial {
		t.Errorf("exists %v, %v; the token came through Dial: %v", exists, err, throughDial)
	}
}

func TestFTPSChecksTheCertificate(t *testing.T) {
	t.Parallel()
	uri := storagetest.FTPS(t).Base + "/a"
	wantError(t, storage.Targets{}.Probe(t.Context(), uri+"?fingerprint=AB:CD"), model.ErrForbidden, "not the one in the URI")
	if err := (storage.Targets{}).Probe(t.Context(), uri); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("a self-signed certificate: %v", err)
	}
}

func TestFTPDataGoesThroughDial(t *testing.T) {
	t.Parallel()
	dials := 0
	targets := storage.Targets{Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
		if dials++; dials > 1 {
			return refuseAll(ctx, network, address)
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}}
	wantError(t, targets.Probe(t.Context(), storagetest.FTP(t).URI("a")), model.ErrForbidden, "private address")
}

func TestS3TakesCredentialsFromTheEnvironmentAndNamesRefusals(t *testing.T) {
	server := storagetest.S3(t)
	t.Setenv("AWS_ACCESS_KEY_ID", storagetest.User)
	t.Setenv("AWS_SECRET_ACCESS_KEY", storagetest.Password)
	var targets storage.Targets
	must(t, targets.Publish(t.Context(), "s3://feeds/a"+server.Options+"&prefix=in/", text("x"), false))
	backend{Server: server}.want(t, "in/a", "x")

	wantError(t, targets.Publish(t.Context(), "s3://absent/a"+server.Options, text("x"), false), model.ErrForbidden, "NoSuchBucket")
	wantError(t, targets.Publish(t.Context(), "s3://trawl:wrong@feeds/a"+server.Options, text("x"), false), model.ErrForbidden, "SignatureDoesNotMatch")
	_, _, err := targets.Newest(t.Context(), "s3://absent/*"+server.Options)
	wantError(t, err, model.ErrForbidden, "NoSuchBucket")
}
