package endtoend

import (
	"bufio"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/PuerkitoBio/goquery"

	"trawl.example/trawl/model/testkit"
)

const installPage manualPage = "docs/install.md"

// startUnit runs the command line of the manual's systemd unit, with its variables.
func startUnit(t *testing.T, m *machine, here *strings.Replacer) *process {
	t.Helper()
	unit := here.Replace(installPage.blocks(t, "ini")[0])
	m.env = strings.Fields(strings.Join(captures(`(?m)^Environment=(.*)`, unit), " "))
	return m.start(strings.Fields(captures(`(?m)^ExecStart=\S+ (.*)`, unit)[0])...)
}

// startNginx runs the manual's server block, and gives a client that trusts its certificate.
func startNginx(t *testing.T, m *machine, here *strings.Replacer) *http.Client {
	t.Helper()
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	testkit.Must(t, err)
	m.write("tls.key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	m.write("tls.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})))

	config := "daemon off; master_process off; pid nginx.pid; error_log stderr; events {} http { access_log off;"
	for _, module := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		config += module + "_temp_path .;"
	}
	m.write("nginx.conf", config+here.Replace(installPage.blocks(t, "nginx")[0])+"}")
	nginx := exec.CommandContext(t.Context(), testkit.Program(t, "nginx", "/usr/sbin/nginx"), "-p", m.work, "-c", "nginx.conf", "-e", "stderr")
	nginx.Stderr = t.Output()
	testkit.Must(t, nginx.Start())
	t.Cleanup(func() { _ = nginx.Wait() }) // the end of the test kills it

	client := lender.Client()
	client.Jar, _ = cookiejar.New(nil)
	client.Timeout = patience
	return client
}

// submitSetup makes the first account, and gives the redirect that signs it in.
func submitSetup(t *testing.T, client *http.Client, link string) *http.Response {
	t.Helper()
	var page *goquery.Document
	eventually(t, "nginx serves the setup page", func() bool {
		response, err := client.Get(link)
		if err != nil {
			return false
		}
		defer response.Body.Close()
		page, err = goquery.NewDocumentFromReader(response.Body)
		return err == nil
	})
	form := url.Values{"name": {"ada"}, "password": {"correct horse"}}
	for _, input := range page.Find("input[type=hidden]").EachIter() {
		form.Set(input.AttrOr("name", ""), input.AttrOr("value", ""))
	}
	action, err := url.Parse(link)
	testkit.Must(t, err)
	action.Path, action.RawQuery = page.Find("form").AttrOr("action", ""), ""
	home, err := client.PostForm(action.String(), form)
	testkit.Must(t, err)
	defer home.Body.Close()
	if home.StatusCode != http.StatusOK || home.Request.URL.Path != "/trawl/" {
		t.Fatalf("setup led to %s: %s", home.Request.URL, home.Status)
	}
	return home.Request.Response
}

func TestTheManualsUnitServesBehindItsProxy(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	inner, outer := fmt.Sprint("127.0.0.1:", testkit.FreePort(t)), fmt.Sprint("127.0.0.1:", testkit.FreePort(t))
	here := strings.NewReplacer(
		"/var/lib/trawl", m.data, "127.0.0.1:8080", inner, "listen 443", "listen "+outer, "//tools.example.com", "//"+outer,
		"/etc/ssl/tools.example.com.pem", filepath.Join(m.work, "tls.pem"),
		"/etc/ssl/private/tools.example.com.key", filepath.Join(m.work, "tls.key"),
	)
	client, trawl := startNginx(t, m, here), startUnit(t, m, here)
	var links []string
	eventually(t, "the setup link is printed", func() bool {
		links = captures(`(https://\S+)\n`, trawl.stdout.String())
		return links != nil
	})

	cookies := submitSetup(t, client, links[0]).Cookies()
	if len(cookies) == 0 || slices.ContainsFunc(cookies, func(c *http.Cookie) bool { return !c.Secure || !strings.HasPrefix(c.Path, "/trawl") }) {
		t.Errorf("want secure cookies under the prefix, got %v", cookies)
	}

	// The spider is saved only after the first event, so a stream that was held back until its end cannot show it.
	base := "https://" + outer + "/trawl"
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, base+"/spiders", nil)
	testkit.Must(t, err)
	request.Header.Set("Accept", "text/event-stream")
	stream, err := client.Do(request)
	testkit.Must(t, err)
	defer stream.Body.Close()
	events := bufio.NewReader(stream.Body)
	awaitLine := func(text string) {
		for line := ""; !strings.Contains(line, text); {
			if line, err = events.ReadString('\n'); err != nil {
				t.Fatalf("the stream ended without %q: %v", text, err)
			}
		}
	}
	awaitLine("event: message")
	api := &server{process: trawl, url: "http://" + inner + "/trawl", token: strings.TrimSpace(m.run("token", "create", "deploy"))}
	api.call("PUT /spiders/a-newcomer", "name: a-newcomer\nstart: https://shop.example/\npages: [{name: rows, items: [{each: {json: rows}}]}]")
	awaitLine("a-newcomer")

	trawl.signal(syscall.SIGTERM)
	trawl.wantExit(0)
}
