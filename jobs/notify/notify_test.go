package notify_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"io"
	"mime/quotedprintable"
	"net"
	"net/http"
	"net/http/httptest"
	"net/mail"
	"strings"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"trawl.example/trawl/jobs/fetch"
	"trawl.example/trawl/jobs/notify"
	"trawl.example/trawl/model"
)

func changed() *notify.Message {
	message := &notify.Message{ID: "msg_1", Event: notify.Changed, Spider: "shop", Run: &notify.Run{ID: 7}, URL: "https://trawl.example/runs/7"}
	message.AddChanges(&model.ChangeCounts{Compared: true, Changed: 1}, []model.Change{{Kind: model.ChangeChanged, Key: "Tea & <!channel>", Fields: []model.FieldChange{
		{Name: "price", Old: json.Number("4.50"), New: json.Number("3.99")},
		{Name: "text", New: "line\x1b\r\n.\r\n" + strings.Repeat("é", 9000)},
	}}})
	return message
}

type received struct {
	*http.Request
	body []byte
}

// hook answers with the status, and keeps the requests.
func hook(t *testing.T, status int) (string, chan received) {
	requests := make(chan received, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- received{r, body}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func sender(secrets ...model.Secret) notify.Sender {
	return notify.Sender{Guard: fetch.Guard{Trusted: []string{"127.0.0.1"}}, SigningKey: notify.SigningKey([]byte("a key of thirty-two random bytes")), Secrets: secrets}
}

func TestAWebhookIsSignedAndSafeForSlack(t *testing.T) {
	url, requests := hook(t, http.StatusOK)
	s := sender()
	if err := s.Send(t.Context(), model.Notification{Webhook: url}, changed()); err != nil {
		t.Fatal(err)
	}
	got := <-requests
	key, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(s.SigningKey, "whsec_"))
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte("msg_1." + got.Header.Get("webhook-timestamp") + "." + string(got.body)))
	if want := "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil)); len(key) != 32 || got.Header.Get("webhook-signature") != want {
		t.Errorf("the signature is %q, want %q", got.Header.Get("webhook-signature"), want)
	}
	var payload struct {
		Text    string
		Changes []model.Change
	}
	if err := json.Unmarshal(got.body, &payload); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(payload.Text, "Tea &amp; &lt;!channel&gt;; price: 4.50 → 3.99") || payload.Changes[0].Key != "Tea & <!channel>" || len(got.body) > 6000 {
		t.Errorf("%s", got.body)
	}
}

func TestASecretIsRevealedOnlyToItsHosts(t *testing.T) {
	url, requests := hook(t, http.StatusServiceUnavailable)
	for _, c := range []struct{ webhook, value, host, wantTarget string }{
		{"%(secret.HOOK)s?a=1", url + "/T0/private", "127.0.0.1", "/T0/private?a=1"},
		{url + "/?key=%(secret.HOOK)s", "private &", "127.0.0.1", "/?key=private%20%26"},
		{url + "/%(secret.HOOK)s", "private", "hooks.example", ""},
		{"%(secret.HOOK)s", url + "/private", "hooks.example", ""},
	} {
		err := sender(model.Secret{Name: "HOOK", Value: c.value, Hosts: []string{c.host}}).Send(t.Context(), model.Notification{Webhook: c.webhook}, changed())
		target := ""
		if len(requests) > 0 {
			target = (<-requests).RequestURI
		}
		if err == nil || strings.Contains(err.Error(), "private") || target != c.wantTarget || notify.Permanent(err) != (target == "") {
			t.Errorf("%s: sent to %q; %v", c.webhook, target, err)
		}
	}
}

func TestAWebhookObeysTheAddressRuleAndFollowsNoRedirect(t *testing.T) {
	url, requests := hook(t, http.StatusTemporaryRedirect)
	rule := model.Notification{Webhook: url}
	if err := (notify.Sender{}).Send(t.Context(), rule, changed()); !notify.Permanent(err) || len(requests) != 0 {
		t.Errorf("by default: %v", err)
	}
	if err := (notify.Sender{Trusting: true}).Send(t.Context(), rule, changed()); err == nil || len(requests) != 1 {
		t.Errorf("on the command line: %d requests, %v", len(requests), err)
	}
}

// mailbox is an SMTP session that wants a password, and knows every recipient but one.
type mailbox struct {
	signedIn bool
	to       []string
	letters  chan<- string
}

func (*mailbox) AuthMechanisms() []string { return []string{sasl.Plain} }
func (*mailbox) Reset()                   {}
func (*mailbox) Logout() error            { return nil }

func (m *mailbox) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error {
		if m.signedIn = user == "trawl" && password == "p@ss"; !m.signedIn {
			return smtp.ErrAuthFailed
		}
		return nil
	}), nil
}

func (m *mailbox) Mail(string, *smtp.MailOptions) error {
	if !m.signedIn {
		return smtp.ErrAuthRequired
	}
	return nil
}

func (m *mailbox) Rcpt(to string, _ *smtp.RcptOptions) error {
	if m.to = append(m.to, to); to == "gone@example.com" {
		return &smtp.SMTPError{Code: 550, Message: "no such user"}
	}
	return nil
}

func (m *mailbox) Data(r io.Reader) error {
	letter, err := io.ReadAll(r)
	m.letters <- "Envelope: " + strings.Join(m.to, " ") + "\r\n" + string(letter)
	return err
}

func TestEmail(t *testing.T) {
	letters := make(chan string, 1)
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &mailbox{letters: letters}, nil }))
	server.AllowInsecureAuth = true
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = server.Serve(listener) }()
	defer server.Close()
	s := notify.Sender{Mail: notify.Mail{Server: "smtp://trawl:p%40ss@" + listener.Addr().String(), From: "Trawl <trawl@example.com>"}}

	if err := s.Send(t.Context(), model.Notification{Email: []string{"a@example.com, B <b@example.com>", "c@example.com"}}, changed()); err != nil {
		t.Fatal(err)
	}
	letter, err := mail.ReadMessage(strings.NewReader(<-letters))
	if err != nil {
		t.Fatal(err)
	}
	body, _ := io.ReadAll(quotedprintable.NewReader(letter.Body))
	if letter.Header.Get("Envelope") != "a@example.com b@example.com c@example.com" ||
		letter.Header.Get("Subject") != "[Trawl] shop: run 7 found 0 new, 1 changed and 0 removed" ||
		!strings.Contains(string(body), "Tea & <!channel>; price: 4.50 → 3.99; text: nothing → line . é") || !strings.Contains(string(body), "https://trawl.example/runs/7") {
		t.Errorf("%v\n%s", letter.Header, body)
	}

	gone := model.Notification{Email: []string{"gone@example.com"}}
	if err := s.Send(t.Context(), gone, changed()); !notify.Permanent(err) || !strings.Contains(err.Error(), "no such user") {
		t.Errorf("to an unknown user: %v", err)
	}
	server.Close()
	if err := s.Send(t.Context(), gone, changed()); err == nil || notify.Permanent(err) || strings.Contains(err.Error(), "p%40ss") {
		t.Errorf("with the server down: %v", err)
	}
}

func TestCheck(t *testing.T) {
	const url = "https://hooks.example/x"
	for want, rule := range map[string]model.Notification{
		": a notification needs":            {},
		": a notification takes":            {Webhook: url, Email: []string{"a@example.com"}},
		`.on[0]: "faild" is not known; did`: {On: []string{"faild"}, Webhook: url},
		".on[0]: changed needs a diff":      {On: []string{"changed"}, Webhook: url},
		".webhook: a webhook needs":         {Webhook: "hooks.example/x"},
		".webhook: the placeholder":         {Webhook: url + "%(nope)s"},
		`.email[0]: "ops" is not`:           {Email: []string{"ops"}},
	} {
		problems := notify.Check(&model.Definition{Notify: []model.Notification{rule, {Webhook: "%(secret.HOOK)s"}}}, nil)
		if len(problems) != 1 || !strings.HasPrefix(problems.Error(), "notify[0]"+want) {
			t.Errorf("got %q, want %q", problems, want)
		}
	}
}
