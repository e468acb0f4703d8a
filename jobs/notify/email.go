package notify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	netmail "net/mail"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/wneessen/go-mail"

	"trawl.example/trawl/model"
)

// Mail says how to send email. The operator chooses the server, so it may be at a private address.
type Mail struct {
	// Server is smtp://[USER:PASSWORD@]HOST[:PORT], or smtps:// for TLS from the start.
	Server string
	From   string
}

// Check refuses settings that could never send. Having no server is fine.
func (m Mail) Check() error {
	if m.Server == "" {
		return nil
	}
	if _, err := m.client(); err != nil {
		return err
	}
	if _, err := netmail.ParseAddress(m.From); err != nil {
		return model.Refuse(model.ErrBadInput, "--smtp needs a sender; add --smtp-from trawl@example.com")
	}
	return nil
}

func (m Mail) client() (*mail.Client, error) {
	if m.Server == "" {
		return nil, model.Refuse(model.ErrBadInput, "no mail server is set; start Trawl with --smtp and --smtp-from")
	}
	server, err := url.Parse(strings.TrimSpace(m.Server))
	if err != nil || server.Hostname() == "" || server.Scheme != "smtp" && server.Scheme != "smtps" {
		return nil, model.Refuse(model.ErrBadInput, "write --smtp like smtp://USER:PASSWORD@mail.example.com:587, with any @, / or # in the password percent-encoded")
	}
	port, _ := strconv.Atoi(server.Port())
	policy, auth, usualPort := mail.TLSOpportunistic, mail.SMTPAuthAutoDiscover, 25
	switch {
	case server.Scheme == "smtps":
		usualPort = 465
	case slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, server.Hostname()):
		// Nothing leaves the machine, and a local relay's certificate seldom names localhost.
		policy, auth = mail.NoTLS, mail.SMTPAuthPlain
	case server.User != nil:
		policy, usualPort = mail.TLSMandatory, 587
	}
	client, err := mail.NewClient(server.Hostname(), mail.WithPort(cmp.Or(port, usualPort)), mail.WithTLSPolicy(policy), mail.WithTimeout(Timeout))
	if err != nil {
		return nil, model.Refuse(model.ErrBadInput, "--smtp: %v", err)
	}
	client.SetSSL(server.Scheme == "smtps")
	if server.User != nil {
		password, _ := server.User.Password()
		client.SetSMTPAuth(auth)
		client.SetUsername(server.User.Username())
		client.SetPassword(password)
	}
	return client, nil
}

func (m Mail) send(ctx context.Context, to []string, message *Message) error {
	client, err := m.client()
	if err != nil {
		return err
	}
	letter, err := m.compose(to, message)
	if err != nil {
		return model.Refuse(model.ErrBadInput, "%v", err)
	}
	err = client.DialAndSendWithContext(ctx, letter)
	if refusal, ok := errors.AsType[*mail.SendError](err); ok && refusal.ErrorCode()/100 == 5 {
		return model.Refuse(model.ErrBadInput, "the mail server refused the message: %v", refusal)
	} else if err != nil {
		return fmt.Errorf("the mail server at %s: %w", client.ServerAddr(), err)
	}
	return nil
}

func (m Mail) compose(to []string, message *Message) (*mail.Msg, error) {
	recipients, err := netmail.ParseAddressList(strings.Join(to, ","))
	if err != nil {
		return nil, err
	}
	letter := mail.NewMsg(mail.WithNoDefaultUserAgent())
	letter.ToMailAddress(recipients...)
	letter.Subject("[Trawl] " + message.subject())
	letter.SetMessageIDWithValue(message.ID + "@trawl")
	letter.SetGenHeader("Auto-Submitted", "auto-generated")
	letter.SetBodyString(mail.TypeTextPlain, message.text()+"\n")
	return letter, letter.From(m.From)
}
