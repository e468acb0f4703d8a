package frontier

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/store"
)

const (
	requestTimeout = time.Minute
	requestTries   = 6
	// A write ends with the link that takes it past either of these.
	linksPerWrite, bytesPerWrite = 5000, 1 << 20
	maxAnswer                    = 256 << 20
)

// client speaks the Hub Crawl Frontier protocol for one frontier. Every request is safe to repeat.
type client struct {
	http *http.Client
	host string
	base string
	key  string
}

func newClient(s *service, frontier string, config Config) (*client, error) {
	key, err := config.Secrets.Reveal(s.key, strings.ToLower(s.endpoint.Hostname()), nil)
	if err != nil {
		return nil, model.Refuse(model.ErrBadInput, "frontier.remote.auth: %v", err)
	}
	// Keys are often copied with the colon that the empty password follows.
	c := &client{host: s.endpoint.Host, key: strings.TrimSuffix(key, ":")}
	c.base = s.endpoint.String() + "/hcf/" + url.PathEscape(s.project) + "/" + url.PathEscape(frontier)
	c.http = &http.Client{
		// A session has no end on a pause, so its connections must close by themselves.
		Transport:     &http.Transport{DialContext: config.Dial, IdleConnTimeout: 2 * time.Second},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Timeout:       requestTimeout,
	}
	return c, nil
}

func slotPath(slot string) string { return "/s/" + url.PathEscape(slot) }

func (c *client) slots(ctx context.Context) ([]string, error) {
	lists, err := call[[]string](ctx, c, http.MethodGet, "/list", nil)
	return slices.Concat(lists...), err
}

func (c *client) add(ctx context.Context, slot string, links []model.Link) (fresh int64, err error) {
	var body bytes.Buffer
	for i, encoder := 0, json.NewEncoder(&body); i < len(links); i++ {
		if err := encoder.Encode(links[i]); err != nil {
			return 0, err
		}
		if i+1 < len(links) && (i+1)%linksPerWrite != 0 && body.Len() < bytesPerWrite {
			continue
		}
		answers, err := call[struct{ NewCount int64 }](ctx, c, http.MethodPost, slotPath(slot), body.Bytes())
		if err != nil {
			return 0, err
		}
		for _, answer := range answers {
			fresh += answer.NewCount
		}
		body = bytes.Buffer{} // the transport may still hold the last one
	}
	return fresh, nil
}

type wireBatch struct {
	ID string
	// Requests are pairs of a fingerprint and its queue data.
	Requests [][2]json.RawMessage
}

func (c *client) read(ctx context.Context, slot string, count int) ([]store.RemoteBatch, error) {
	answers, err := call[wireBatch](ctx, c, http.MethodGet, slotPath(slot)+"/q?mincount="+strconv.Itoa(count), nil)
	batches := make([]store.RemoteBatch, len(answers))
	for i, answer := range answers {
		batches[i].ID = answer.ID
		for _, pair := range answer.Requests {
			link := &model.Link{QueueData: pair[1]}
			if json.Unmarshal(pair[0], &link.Fingerprint) != nil || link.Fingerprint == "" {
				link.Fingerprint = fmt.Sprintf("(%s)", pair[0]) // no URL, so it will be set aside
			}
			batches[i].Links = append(batches[i].Links, link)
		}
	}
	return batches, err
}

func (c *client) delete(ctx context.Context, slot string, ids []string) error {
	var body []byte
	for _, id := range ids {
		body = append(model.AppendJSON(body, id), '\n')
	}
	_, err := call[json.RawMessage](ctx, c, http.MethodPost, slotPath(slot)+"/q/deleted", body)
	return err
}

// call makes a request, again if need be, and gives the lines of its answer.
func call[Line any](ctx context.Context, c *client, method, path string, body []byte) ([]Line, error) {
	lines, err := backoff.Retry(ctx, func() (lines []Line, err error) {
		answer, err := c.send(ctx, method, path, body)
		if refused(err) {
			return nil, backoff.Permanent(err)
		}
		for decoder := json.NewDecoder(bytes.NewReader(answer)); err == nil && decoder.More(); {
			var line Line
			if decoder.Decode(&line) != nil {
				return nil, backoff.Permanent(model.Refuse(model.ErrBadInput, "its answer is not that of a frontier; check frontier.remote.endpoint"))
			}
			lines = append(lines, line)
		}
		return lines, err
	}, backoff.WithMaxTries(requestTries))
	if err != nil && !refused(err) {
		err = model.Unavailable(err)
	}
	if err != nil {
		return nil, fmt.Errorf("the remote frontier at %s: %w", c.host, err)
	}
	return lines, nil
}

func refused(err error) bool {
	return errors.Is(err, model.ErrBadInput) || errors.Is(err, model.ErrNotFound)
}

func (c *client) send(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.base+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.SetBasicAuth(c.key, "")
	req.Header.Set("Content-Type", "application/x-jsonlines")
	resp, err := c.http.Do(req)
	if errors.Is(err, model.ErrForbidden) {
		return nil, model.Refuse(model.ErrBadInput, "%v", errors.Unwrap(err))
	}
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return nil, refusal(resp.StatusCode)
	}
	return io.ReadAll(http.MaxBytesReader(nil, resp.Body, maxAnswer))
}

func refusal(status int) error {
	answered := fmt.Sprintf("it answered %d %s", status, http.StatusText(status))
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return model.Refuse(model.ErrBadInput, "%s; check frontier.remote.auth", answered)
	case status == http.StatusNotFound:
		return model.Refuse(model.ErrNotFound, "%s; check frontier.remote.endpoint and project", answered)
	case status >= 500 || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests:
		return errors.New(answered)
	}
	return model.Refuse(model.ErrBadInput, "%s", answered)
}
