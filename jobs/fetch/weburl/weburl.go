// Package weburl parses and resolves URLs as browsers do, by the WHATWG URL Standard.
// A serialised URL is a string that Parse or Resolve gave.
package weburl

import (
	"fmt"
	"strings"
	"sync"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/text/encoding"
)

const (
	// MaxLength bounds a URL, as Chromium does.
	MaxLength = 2 << 20
	// The parser's time grows with the square of a path's length. Servers refuse half of this.
	maxBeforeQuery = 16 << 10
)

// The standard has added the caret to the characters escaped in a path.
var parser = whatwg.NewParser(whatwg.WithPathPercentEncodeSet(whatwg.PathPercentEncodeSet.Set('^')))

// Parse gives an absolute http or https URL as a browser sends it, without its fragment.
func Parse(raw string) (string, error) {
	serialised, err := (&Base{}).Resolve(raw)
	if err != nil && strings.Contains(raw, "://") {
		return "", err
	}
	url, ok := Fetchable(serialised)
	if !ok {
		return "", fmt.Errorf("%.200q is not a web address; it must start with http:// or https://", raw)
	}
	return url, nil
}

// Join resolves one reference of a page in UTF-8. For many, use a Base.
func Join(pageURL, ref string) (string, error) {
	base, err := NewBase(pageURL, nil)
	if err != nil {
		return "", err
	}
	return base.Resolve(ref)
}

// Base resolves the references of one page. It is safe for concurrent use.
type Base struct {
	url string
	// origin, folder and path are prefixes of url, and empty unless that is http or https.
	origin, folder, path string
	encoding             encoding.Encoding

	once   sync.Once
	parsed *whatwg.Url
}

// NewBase prepares to resolve against pageURL. Queries are written in enc; nil is UTF-8.
func NewBase(pageURL string, enc encoding.Encoding) (*Base, error) {
	url, err := (&Base{}).Resolve(pageURL)
	if err != nil {
		return nil, err
	}
	b := &Base{url: url, encoding: enc}
	if url, ok := Fetchable(url); ok {
		b.origin = url[:len(url)-len(Target(url))]
		b.path, _, _ = strings.Cut(url, "?")
		b.folder = url[:strings.LastIndexByte(b.path, '/')+1]
	}
	return b, nil
}

// Resolve gives the absolute form of a reference of any scheme, with its fragment.
func (b *Base) Resolve(ref string) (string, error) {
	if len(ref) > MaxLength {
		return "", fmt.Errorf("the URL %.60q is longer than 2 MiB", ref)
	}
	if path, _, _ := strings.Cut(ref, "?"); len(path) > maxBeforeQuery && !strings.HasPrefix(strings.TrimSpace(path), "data:") {
		return "", fmt.Errorf("the URL %.60q is longer than 16 KiB before its query", ref)
	}
	if url, ok := b.resolvePlain(ref); ok {
		return url, nil
	}
	return b.resolveAny(ref)
}

func (b *Base) resolveAny(ref string) (string, error) {
	b.once.Do(func() { b.parsed, _ = parser.Parse(b.url) })
	url, err := parser.BasicParser(ref, b.parsed, nil, whatwg.NoState)
	if err == nil && url.IsSpecialScheme() && !strings.HasPrefix(url.Scheme(), "ws") {
		if encoded := encodeQuery(ref, b.encoding); encoded != ref {
			url, err = parser.BasicParser(encoded, b.parsed, nil, whatwg.NoState)
		}
	}
	if err != nil {
		return "", fmt.Errorf("%.200q is not a valid URL; check its host name and port", ref)
	}
	return url.Href(false), nil
}
