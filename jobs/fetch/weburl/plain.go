package weburl

import (
	"net/netip"
	"strconv"
	"strings"
)

// Most links need no escaping and no tidying, and the full parser takes microseconds over
// each. This file answers for those links alone, and declines whenever in doubt.

const letters = "abcdefghijklmnopqrstuvwxyz"

type byteSet [256]bool

func setOf(members string) (set byteSet) {
	for i := range len(members) {
		set[members[i]] = true
	}
	return set
}

func (s *byteSet) holdsAll(text string) bool {
	for i := range len(text) {
		if !s[text[i]] {
			return false
		}
	}
	return true
}

var (
	hostBytes  = setOf(letters + "0123456789-.")
	unreserved = setOf(letters + strings.ToUpper(letters) + "0123456789-._~")
	// plainBytes are left as they are in a path, a query and a fragment.
	plainBytes = setOf(letters + strings.ToUpper(letters) + "0123456789-._~!$&()*+,;=:@/?#%[]|")
)

func (b *Base) resolvePlain(ref string) (string, bool) {
	if ref == "" || !plainBytes.holdsAll(ref) {
		return "", false
	}
	if _, absolute := Fetchable(ref); absolute {
		return ref, isSerialised(ref)
	}
	switch {
	case b.origin == "":
		return "", false
	case strings.HasPrefix(ref, "//"):
		url := b.url[:strings.IndexByte(b.url, '/')] + ref
		return url, isSerialised(url)
	case ref[0] == '/':
		return b.origin + ref, !hasDotSegment(ref)
	case ref[0] == '?':
		return b.path + ref, true
	case ref[0] == '#':
		url, _ := Fetchable(b.url)
		return url + ref, true
	}
	return b.resolveInFolder(ref)
}

func (b *Base) resolveInFolder(ref string) (string, bool) {
	if end := strings.IndexAny(ref, ":/?#"); end >= 0 && ref[end] == ':' {
		return "", false
	}
	folder := b.folder
	ref = strings.TrimPrefix(ref, "./")
	for ; strings.HasPrefix(ref, "../"); ref = ref[3:] {
		if len(folder) > len(b.origin)+1 {
			folder = folder[:strings.LastIndexByte(folder[:len(folder)-1], '/')+1]
		}
	}
	return folder + ref, !hasDotSegment(ref)
}

// hasDotSegment reports whether a segment of the path may be . or .. in any spelling.
func hasDotSegment(ref string) bool {
	for i := 0; i < len(ref) && ref[i] != '?' && ref[i] != '#'; i++ {
		if (i == 0 || ref[i-1] == '/') && (ref[i] == '.' || strings.HasPrefix(ref[i:], "%2")) {
			return true
		}
	}
	return false
}

func isSerialised(url string) bool {
	scheme, rest, _ := strings.Cut(url, "://")
	authority, path, hasPath := strings.Cut(rest, "/")
	host, port, hasPort := strings.Cut(authority, ":")
	return hasPath && isPlainHost(host) && (!hasPort || isPlainPort(scheme, port)) && !hasDotSegment(path)
}

func isPlainHost(host string) bool {
	if !hostBytes.holdsAll(host) || strings.Contains(host, "xn--") {
		return false
	}
	// A host that ends in a number is an IPv4 address, in one of many spellings.
	if last := host[strings.LastIndexByte(host, '.')+1:]; last != "" && last[0] >= 'a' {
		return true
	}
	_, err := netip.ParseAddr(host)
	return err == nil
}

func isPlainPort(scheme, port string) bool {
	_, err := strconv.ParseUint(port, 10, 16)
	return err == nil && port[0] != '0' && (scheme != "http" || port != "80") && (scheme != "https" || port != "443")
}
