package notify

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"trawl.example/trawl/jobs/fetch/weburl"
	"trawl.example/trawl/model"
)

const keyPrefix = "whsec_"

// SigningKey writes a key in the form that Standard Webhooks libraries read.
func SigningKey(key []byte) string { return keyPrefix + base64.StdEncoding.EncodeToString(key) }

// Slack reads these three as markup, by which a scraped <!channel> would ping everyone.
var slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

type payload struct {
	Text string `json:"text"`
	// Markdown is always false, so that Slack shows scraped stars and underscores as they are.
	Markdown bool `json:"mrkdwn"`
	*Message
}

func (s Sender) post(ctx context.Context, template string, message *Message) error {
	address, err := s.address(template)
	if err != nil {
		return err
	}
	body, err := json.Marshal(payload{Text: slackEscapes.Replace(message.text()), Message: message})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return errNotAnAddress
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Trawl")
	if err := sign(request.Header, s.SigningKey, message.ID, body); err != nil {
		return err
	}
	if err := s.deliver(request); err != nil {
		return model.Refuse(err, "%s", s.Secrets.Scrub(err.Error()))
	}
	return nil
}

// sign follows the Standard Webhooks specification.
func sign(header http.Header, signingKey, id string, body []byte) error {
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(signingKey, keyPrefix))
	if err != nil {
		return fmt.Errorf("read the signing key: %w", err)
	}
	at := strconv.FormatInt(time.Now().Unix(), 10)
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(id + "." + at + "."))
	mac.Write(body)
	header.Set("Webhook-Id", id)
	header.Set("Webhook-Timestamp", at)
	header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	return nil
}

// deliver follows no redirect. Its errors name only the host, since the rest of the address is often a credential.
func (s Sender) deliver(request *http.Request) error {
	guard, host := s.Guard, request.URL.Hostname()
	if s.Trusting {
		guard.Trusted = append(slices.Clip(guard.Trusted), host)
	}
	client := http.Client{
		Transport:     &http.Transport{DialContext: guard.DialContext, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("the webhook at %s: %w", host, failure.Err)
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode == http.StatusGone:
		return model.Refuse(model.ErrBadInput, "the webhook at %s answered 410 Gone", host)
	case response.StatusCode/100 != 2:
		return fmt.Errorf("the webhook at %s answered %d %s", host, response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
}

// address fills a webhook's template and reveals its secrets.
func (s Sender) address(template string) (string, error) {
	marked, err := model.Expand(strings.TrimSpace(template), s.Vars, model.InURL)
	if err != nil {
		return "", model.Refuse(model.ErrBadInput, "%v", err)
	}
	revealed, err := weburl.Parse(s.Secrets.FillAddress(marked))
	if err != nil {
		return "", errNotAnAddress
	}
	listed := slices.DeleteFunc(slices.Clone(s.Secrets), func(secret model.Secret) bool { return len(secret.Hosts) == 0 })
	return revealed, listed.Permit(marked, weburl.Host(revealed))
}
