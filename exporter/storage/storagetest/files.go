package storagetest

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/url"
	"os"
	"os/user"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"trawl.example/trawl/model/testkit"
)

// FTP starts vsftpd, for an anonymous user.
func FTP(tb testing.TB) Server {
	tb.Helper()
	p := newProcess(tb)
	return Server{Base: "ftp://" + p.startFTP()}
}

// FTPS starts vsftpd, which then refuses to work without TLS.
func FTPS(tb testing.TB) Server {
	tb.Helper()
	p := newProcess(tb)
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	testkit.Must(tb, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	testkit.Must(tb, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	testkit.Must(tb, err)
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...)
	base := p.startFTP("ssl_enable=YES", "allow_anon_ssl=YES", "force_anon_logins_ssl=YES", "force_anon_data_ssl=YES", "rsa_cert_file="+p.write("tls.pem", both))
	return Server{"ftps://" + base, fmt.Sprintf("?fingerprint=%X", sha256.Sum256(certificate))}
}

// startFTP gives the address and path of a folder to write to.
func (p *process) startFTP(settings ...string) string {
	program := testkit.Program(p.tb, "vsftpd", "/usr/sbin/vsftpd")
	settings = append(settings,
		"listen=YES", "listen_address=127.0.0.1", "listen_port="+p.port, "background=NO",
		"run_as_launching_user=YES", "seccomp_sandbox=NO", "isolate=NO", "isolate_network=NO",
		"anonymous_enable=YES", "anon_root="+p.folder, "anon_world_readable_only=NO", "write_enable=YES",
		"anon_upload_enable=YES", "anon_mkdir_write_enable=YES", "anon_other_write_enable=YES",
	)
	p.start(p.listening, program, p.write("vsftpd.conf", []byte(strings.Join(settings, "\n")+"\n")))
	return p.address + p.path("feeds")
}

// SSHServer is a Server whose URIs hold a private key and the host key's fingerprint.
type SSHServer struct {
	Server
	// Key is the user's private key, as PEM.
	Key string
	// HostKey is not the kind of key that a client asks for first.
	HostKey ssh.PublicKey
	Address string
}

// SFTP starts OpenSSH for the current user, who can only transfer files, and only with a new key.
func SFTP(tb testing.TB) SSHServer {
	tb.Helper()
	program, p := testkit.Program(tb, "sshd", "/usr/sbin/sshd"), newProcess(tb)
	me, err := user.Current()
	testkit.Must(tb, err)
	if os.Geteuid() == 0 {
		testkit.Must(tb, os.MkdirAll("/run/sshd", 0o755)) // as root, sshd does not start without it
	}
	_, edwards, err := ed25519.GenerateKey(nil)
	testkit.Must(tb, err)
	_, otherEdwards, err := ed25519.GenerateKey(nil)
	testkit.Must(tb, err)
	curve, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	testkit.Must(tb, err)
	userKey, userPublic := sshKey(tb, edwards)
	firstKey, _ := sshKey(tb, otherEdwards)
	hostKey, hostPublic := sshKey(tb, curve)
	p.start(p.listening, program, "-D", "-e", "-f", p.write("sshd_config", []byte(strings.Join([]string{
		"ListenAddress " + p.address, "HostKey " + p.write("first_key", firstKey), "HostKey " + p.write("host_key", hostKey),
		"AuthorizedKeysFile " + p.write("authorized_keys", ssh.MarshalAuthorizedKey(userPublic)),
		"StrictModes no", "PasswordAuthentication no", "KbdInteractiveAuthentication no", "PidFile none", "MaxStartups 100",
		"DisableForwarding yes", "Subsystem sftp internal-sftp", "ForceCommand internal-sftp -d " + p.folder,
	}, "\n")+"\n")))
	options := url.Values{"key": {string(userKey)}, "fingerprint": {ssh.FingerprintSHA256(hostPublic)}}
	return SSHServer{Server{"sftp://" + me.Username + "@" + p.address + "/~/feeds", "?" + options.Encode()}, string(userKey), hostPublic, p.address}
}

func sshKey(tb testing.TB, key any) (private []byte, public ssh.PublicKey) {
	block, err := ssh.MarshalPrivateKey(key, "")
	testkit.Must(tb, err)
	signer, err := ssh.NewSignerFromKey(key)
	testkit.Must(tb, err)
	return pem.EncodeToMemory(block), signer.PublicKey()
}
