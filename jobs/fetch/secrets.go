package fetch

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"trawl.example/trawl/jobs/fetch/weburl"
	"trawl.example/trawl/model"
)

func hasMarker(text string) bool { return model.FirstMarker(text) != "" }

// revealer fills in the secrets of one request, and keeps the first refusal.
type revealer struct {
	secrets model.Secrets
	host    string
	// onlookers are the other hosts that can read the request.
	onlookers []string
	err       error
}

func (c *Client) revealerFor(h hop, via *route) *revealer {
	r := &revealer{secrets: c.secrets, host: weburl.Host(h.URL)}
	if len(c.secrets) == 0 {
		return r
	}
	if via.proxy != nil && strings.HasPrefix(h.URL, "http:") {
		r.onlookers = append(r.onlookers, proxyHost(via.proxy))
	}
	if host := cmp.Or(headerValue(h.Headers, "Host"), headerValue(c.crawl.Headers, "Host")); host != "" {
		r.onlookers = append(r.onlookers, weburl.Parts{Authority: strings.ToLower(host)}.Host())
	}
	return r
}

func (r *revealer) reveal(text string, escape func(string) string) string {
	revealed, err := r.secrets.Reveal(text, r.host, escape)
	for i := 0; err == nil && i < len(r.onlookers); i++ {
		if _, err = r.secrets.Reveal(text, r.onlookers[i], nil); err != nil {
			err = fmt.Errorf("%w, since a proxy reads requests that are not https, and a Host header steers them", err)
		}
	}
	if r.err == nil {
		r.err = err
	}
	return revealed
}

// bodyEscape says how a secret is written in a body of that type.
func bodyEscape(contentType string) func(string) string {
	switch contentType = strings.ToLower(contentType); {
	case strings.Contains(contentType, "x-www-form-urlencoded"):
		return url.QueryEscape
	case strings.Contains(contentType, "json"):
		return func(value string) string {
			quoted := model.AppendJSON(nil, value)
			return string(quoted[1 : len(quoted)-1])
		}
	}
	return nil
}

// HideInURL puts markers in place of secrets. It leaves the host alone,
// which may well spell a user name that is kept as a secret.
func HideInURL(secrets model.Secrets, url string) string {
	if len(secrets) == 0 {
		return url
	}
	target := weburl.Target(url)
	return url[:len(url)-len(target)] + secrets.Hide(target)
}

func (c *Client) hideInError(err error) error {
	if err == nil || len(c.secrets) == 0 {
		return err
	}
	return model.Refuse(err, "%s", c.secrets.Scrub(err.Error()))
}

// mask takes secrets out of pages and cookies that are stored. Unlike a marker, it notes how
// each was spelt, so that what is read back is exactly what came.
type mask struct{ on, off *strings.Replacer }

func newMask(secrets model.Secrets) mask {
	var on, off []string
	for _, secret := range secrets {
		for i, spelling := range secret.Spellings() {
			token := fmt.Sprintf("%s%d~", model.SecretMarker(secret.Name), i)
			on, off = append(on, spelling, token), append(off, token, spelling)
		}
	}
	if on == nil {
		return mask{}
	}
	return mask{strings.NewReplacer(on...), strings.NewReplacer(off...)}
}

func (m mask) cover(data []byte) []byte   { return replaceIn(data, m.on) }
func (m mask) uncover(data []byte) []byte { return replaceIn(data, m.off) }

func replaceIn(data []byte, replacer *strings.Replacer) []byte {
	if replacer == nil {
		return data
	}
	return []byte(replacer.Replace(string(data)))
}
