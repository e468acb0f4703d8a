package fetch

import (
	"bytes"
	"cmp"
	"regexp"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"

	"trawl.example/trawl/jobs/fetch/weburl"
	"trawl.example/trawl/model"
)

const (
	refreshWindow = 16 << 10
	// A page that waits longer is there to be read. The figure is Scrapy's.
	longestRefresh = 100 * time.Second
)

var refreshContent = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?is)^\s*([\d.]+)[\s;,]+(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))`)
})

// metaRefresh gives the other page that an HTML page moves on to at once, if any.
func metaRefresh(resp *model.Response) string {
	start := resp.Body[:min(len(resp.Body), refreshWindow)]
	if !isHTML(resp) || !namesRefresh(start, "quiv") && !namesRefresh(start, "QUIV") {
		return ""
	}
	enc, _, _ := charset.DetermineEncoding(start, resp.Header.Get("Content-Type"))
	baseRef, content := findRefresh(html.NewTokenizer(enc.NewDecoder().Reader(bytes.NewReader(start))))
	match := refreshContent().FindStringSubmatch(content)
	if match == nil || model.ParsePause(match[1]) >= longestRefresh {
		return ""
	}
	ref := strings.TrimSpace(match[2] + match[3] + match[4])
	baseURL, _ := resolve(resp.URL, baseRef)
	base, err := weburl.NewBase(cmp.Or(baseURL, resp.URL), enc)
	if err != nil || ref == "" {
		return ""
	}
	url, _ := base.Resolve(ref)
	if url, ok := weburl.Fetchable(url); ok && url != resp.URL {
		return url
	}
	return ""
}

func isHTML(resp *model.Response) bool {
	contentType := resp.Header.Get("Content-Type")
	return contentType == "" || strings.Contains(strings.ToLower(contentType), "html")
}

// namesRefresh spares nearly every page from being tokenised. The end of http-equiv is quick to find, for q is rare.
func namesRefresh(page []byte, equiv string) bool {
	const word = "refresh"
	for found := true; found; {
		_, page, found = bytes.Cut(page, []byte(equiv))
		if value := bytes.TrimLeft(page, "= \t\r\n\f\"'"); len(value) > len(word) && bytes.EqualFold(value[:len(word)], []byte(word)) {
			return true
		}
	}
	return false
}

// findRefresh relies on the tokeniser to pass over comments, scripts and noscript.
func findRefresh(tokens *html.Tokenizer) (base, content string) {
	for tokens.Next() != html.ErrorToken {
		switch tag := tokens.Token(); {
		case tag.Data == "base":
			base = cmp.Or(base, attribute(tag, "href"))
		case tag.Data == "meta" && strings.EqualFold(attribute(tag, "http-equiv"), "refresh"):
			return base, attribute(tag, "content")
		}
	}
	return "", ""
}

func attribute(tag html.Token, name string) string {
	for _, attr := range tag.Attr {
		if attr.Key == name {
			return attr.Val
		}
	}
	return ""
}
