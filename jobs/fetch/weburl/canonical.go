package weburl

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"trawl.example/trawl/model"
)

// Canonical gives the text that two requests share when they ask for the same thing: the same
// method and body, and URLs that differ only in their escapes or the order of their parameters.
// It serves to find duplicates, and is never sent.
func Canonical(r *model.Request) string {
	url := canonicalURL(r.URL)
	method := r.Method
	if method == "" {
		method = http.MethodGet
	}
	if method == http.MethodGet && r.Body == "" {
		return url
	}
	return method + " " + url + " " + r.Body
}

func canonicalURL(url string) string {
	url, _ = Fetchable(url)
	path, query, _ := strings.Cut(url, "?")
	tidyPath, tidyQuery := tidyEscapes(path, false), sortQuery(tidyEscapes(query, true))
	switch {
	case tidyQuery == "":
		return tidyPath
	case tidyPath == path && tidyQuery == query:
		return url
	}
	return tidyPath + "?" + tidyQuery
}

// sameEscaped holds the bytes that mean the same in a query whether or not they are escaped.
var sameEscaped = setOf("!$()*,/:?@[\\]^`{|}")

// tidyEscapes undoes needless escapes, and writes the others in upper case.
func tidyEscapes(text string, query bool) string {
	if strings.IndexByte(text, '%') < 0 {
		return text
	}
	const digits = "0123456789ABCDEF"
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		c, escaped := escapeAt(text, i)
		switch {
		case !escaped && c != '%', escaped && (unreserved[c] || query && sameEscaped[c]):
			out = append(out, c)
		case query && c == ' ':
			out = append(out, '+')
		default:
			out = append(out, '%', digits[c>>4], digits[c&15])
		}
		if escaped {
			i += 2
		}
	}
	return string(out)
}

func escapeAt(text string, i int) (c byte, escaped bool) {
	if text[i] == '%' && i+2 < len(text) {
		if value, err := strconv.ParseUint(text[i+1:i+3], 16, 8); err == nil {
			return byte(value), true
		}
	}
	return text[i], false
}

// sortQuery orders parameters by name. Those of one name keep their order, which may matter.
func sortQuery(query string) string {
	var room [16]string
	params, empty := room[:0], false
	for param := range strings.SplitSeq(query, "&") {
		if param == "" {
			empty = true
		} else {
			params = append(params, param)
		}
	}
	if !empty && slices.IsSortedFunc(params, compareNames) {
		return query
	}
	slices.SortStableFunc(params, compareNames)
	return strings.Join(params, "&")
}

func compareNames(a, b string) int {
	a, _, _ = strings.Cut(a, "=")
	b, _, _ = strings.Cut(b, "=")
	return strings.Compare(a, b)
}

// Unescape decodes every escape, and leaves a stray percent sign as it is.
func Unescape(text string) string {
	if strings.IndexByte(text, '%') < 0 {
		return text
	}
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		c, escaped := escapeAt(text, i)
		if out = append(out, c); escaped {
			i += 2
		}
	}
	return string(out)
}
