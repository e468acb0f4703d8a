package weburl

import "strings"

// Fetchable drops the fragment of a serialised URL, and reports whether it is http or https.
func Fetchable(url string) (string, bool) {
	url, _, _ = strings.Cut(url, "#")
	return url, strings.HasPrefix(url, "http://") || strings.HasPrefix(url, "https://")
}

// Parts are the pieces of a serialised http or https URL, still escaped.
type Parts struct {
	Scheme   string
	Userinfo string
	// Authority is host[:port].
	Authority string
	// Target is the path and the query, as a request line has them.
	Target string
}

// Split cuts a serialised URL into its parts, without allocating.
func Split(url string) (p Parts) {
	p.Scheme, p.Authority, _ = strings.Cut(url, "://")
	if slash := strings.IndexByte(p.Authority, '/'); slash >= 0 {
		p.Authority, p.Target = p.Authority[:slash], p.Authority[slash:]
	}
	if at := strings.LastIndexByte(p.Authority, '@'); at >= 0 {
		p.Userinfo, p.Authority = p.Authority[:at], p.Authority[at+1:]
	}
	return p
}

// Host is the host without its port. An IPv6 address keeps its brackets.
func (p Parts) Host() string {
	if colon := strings.LastIndexByte(p.Authority, ':'); colon > strings.LastIndexByte(p.Authority, ']') {
		return p.Authority[:colon]
	}
	return p.Authority
}

// Origin is scheme://host[:port].
func (p Parts) Origin() string { return p.Scheme + "://" + p.Authority }

// Host gives the host of a serialised URL, without its port.
func Host(url string) string { return Split(url).Host() }

// Authority gives the host[:port] of a serialised URL: the unit of queues and limits.
func Authority(url string) string { return Split(url).Authority }

// Target gives the path and query of a serialised URL.
func Target(url string) string { return Split(url).Target }
