package notify

import (
	"context"
	"errors"
	"time"

	"trawl.example/trawl/jobs/fetch"
	"trawl.example/trawl/model"
)

// Timeout is the most that one attempt takes.
const Timeout = 15 * time.Second

// Sender sends the notifications of one run.
type Sender struct {
	Guard fetch.Guard
	// Trusting lets a webhook be at any address, as trawl run allows the hosts that its definition names.
	Trusting bool
	// Secrets without hosts may go to the webhook that names them.
	Secrets model.Secrets
	Vars    model.Object
	// SigningKey comes from the function of that name.
	SigningKey string
	Mail       Mail
}

// Send makes one attempt.
func (s Sender) Send(ctx context.Context, rule model.Notification, message *Message) error {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	if rule.Webhook != "" {
		return s.post(ctx, rule.Webhook, message)
	}
	return s.Mail.send(ctx, rule.Email, message)
}

// Permanent reports whether trying again cannot help.
func Permanent(err error) bool {
	return errors.Is(err, model.ErrBadInput) || errors.Is(err, model.ErrForbidden)
}
