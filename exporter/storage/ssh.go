package storage

import (
	"cmp"
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"trawl.example/trawl/model"
)

var errHostKey = model.Refuse(model.ErrForbidden, "the server's key is not trusted")

// hostKeyKinds are tried in turn. A server shows one key to a connection, and the user may know any of them.
var hostKeyKinds = [][]string{
	{ssh.KeyAlgoED25519},
	{ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521},
	{ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSA},
}

func connectSSH(ctx context.Context, t Targets, at address) (*ssh.Client, error) {
	methods, err := t.sshMethods(at)
	if err != nil {
		return nil, err
	}
	trust, err := hostKeyCheck(at)
	if err != nil {
		return nil, err
	}
	var untrusted, unmatched error
	for _, kinds := range hostKeyKinds {
		client, err := dialSSH(ctx, t, at.hostPort("22"), &ssh.ClientConfig{User: at.user, Auth: methods, HostKeyCallback: trust, HostKeyAlgorithms: kinds})
		if errors.Is(err, errHostKey) {
			untrusted = cmp.Or(untrusted, err)
		} else if _, noSuchKey := errors.AsType[*ssh.AlgorithmNegotiationError](err); noSuchKey {
			unmatched = err
		} else {
			return client, err
		}
	}
	return nil, cmp.Or(untrusted, unmatched)
}

func dialSSH(ctx context.Context, t Targets, address string, config *ssh.ClientConfig) (*ssh.Client, error) {
	conn, err := t.dialBound(ctx, address)
	if err != nil {
		return nil, err
	}
	session, channels, requests, err := ssh.NewClientConn(conn, address, config)
	if err != nil && strings.Contains(err.Error(), "unable to authenticate") {
		return nil, model.Refuse(model.ErrForbidden, "the server refused the password or key of %s", config.User)
	}
	if err != nil {
		return nil, err
	}
	return ssh.NewClient(session, channels, requests), nil
}

func hostKeyCheck(at address) (ssh.HostKeyCallback, error) {
	if pinned := at.fingerprint(); pinned != "" {
		return func(_ string, _ net.Addr, key ssh.PublicKey) error {
			if shown := ssh.FingerprintSHA256(key); shown != "SHA256:"+strings.TrimRight(strings.TrimPrefix(pinned, "SHA256:"), "=") {
				return model.Refuse(errHostKey, "the server's host key has the fingerprint %s, and not the one in the URI", shown)
			}
			return nil
		}, nil
	}
	files := at.options["known_hosts"]
	if files == nil {
		files = present(inSSHFolder("known_hosts"), "/etc/ssh/ssh_known_hosts")
	}
	known, err := knownhosts.New(files...)
	if err != nil {
		return nil, badURI("%v", err)
	}
	return func(host string, remote net.Addr, key ssh.PublicKey) error {
		return explainHostKey(known(host, remote, key), ssh.FingerprintSHA256(key))
	}, nil
}

func explainHostKey(err error, shown string) error {
	if err == nil {
		return nil
	}
	if mismatch, ok := errors.AsType[*knownhosts.KeyError](err); ok && len(mismatch.Want) == 0 {
		return model.Refuse(errHostKey, "the server's host key is not known; if it is the right one, add ?fingerprint=%s to the URI", shown)
	}
	return model.Refuse(errHostKey, "the server's host key, %s, is not the one that known_hosts trusts", shown)
}

func (t Targets) sshMethods(at address) ([]ssh.AuthMethod, error) {
	keys, err := t.sshKeys(at)
	if len(keys) > 0 || err != nil {
		return []ssh.AuthMethod{ssh.PublicKeys(keys...)}, err
	}
	if at.password == "" {
		return nil, badURI("there is neither a password nor a key; write sftp://USER:PASSWORD@HOST/PATH, or add ?key=%%(secret.NAME)s")
	}
	typed := func(_, _ string, questions []string, _ []bool) ([]string, error) {
		return slices.Repeat([]string{at.password}, len(questions)), nil
	}
	return []ssh.AuthMethod{ssh.Password(at.password), ssh.KeyboardInteractive(typed)}, nil
}

// sshKeys gives the key that the URI holds or names; the password is then its passphrase.
// With neither key nor password, the command line offers its user's usual keys.
func (t Targets) sshKeys(at address) ([]ssh.Signer, error) {
	if at.options.Has("key") || at.options.Has("key_file") {
		key, err := readKey(at.options.Get("key"), at.options.Get("key_file"), at.password)
		if err != nil {
			return nil, badURI("read the private key: %v", err)
		}
		return []ssh.Signer{key}, nil
	}
	var keys []ssh.Signer
	if at.password == "" && !t.Confined {
		for _, name := range []string{"id_ed25519", "id_ecdsa", "id_rsa"} {
			if key, err := readKey("", inSSHFolder(name), ""); err == nil {
				keys = append(keys, key)
			}
		}
	}
	return keys, nil
}

func readKey(text, file, passphrase string) (key ssh.Signer, err error) {
	pem := []byte(text)
	if file != "" {
		if pem, err = os.ReadFile(file); err != nil {
			return nil, err
		}
	}
	if passphrase != "" {
		return ssh.ParsePrivateKeyWithPassphrase(pem, []byte(passphrase))
	}
	return ssh.ParsePrivateKey(pem)
}

func inSSHFolder(name string) string {
	home, _ := os.UserHomeDir() // without a home there is no such file
	return filepath.Join(home, ".ssh", name)
}

func present(files ...string) []string {
	return slices.DeleteFunc(files, func(file string) bool {
		_, err := os.Stat(file)
		return err != nil
	})
}
