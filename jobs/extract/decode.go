package extract

import (
	"bytes"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/segmentio/asm/utf8"
	"github.com/tidwall/gjson"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"trawl.example/trawl/model"
)

// format is how a page is parsed. Plain text counts as HTML, as it does in Scrapy.
type format int

const (
	formatHTML format = iota
	formatXML
	formatJSON
)

// sniffed is how much of a page's start tells its encoding and its format.
const sniffed = 1024

func decode(resp *model.Response, rules *pageType) (page, error) {
	p := page{response: resp, rules: rules, text: resp.Body}
	contentType := strings.ToLower(resp.Header.Get("Content-Type"))
	isUTF8 := utf8.Valid(p.text)
	if enc, name := encodingOf(resp.Body, contentType, isUTF8); name != "utf-8" || !isUTF8 {
		var err error
		if p.text, err = enc.NewDecoder().Bytes(resp.Body); err != nil {
			return p, fmt.Errorf("read the page as %s: %w", name, err)
		}
		if !strings.HasPrefix(name, "utf-") {
			p.encoding = enc
		}
	}
	p.text = bytes.TrimPrefix(p.text, []byte("\uFEFF"))
	return p, p.settleFormat(contentType)
}

var xmlEncoding = regexp.MustCompile(`^\s*<\?xml[^>]*encoding\s*=\s*["']([\w.:-]+)`)

// encodingOf adds what the library's sniffing of HTML's first kilobyte cannot know:
// XML's own declaration, and whether the whole page is UTF-8.
func encodingOf(body []byte, contentType string, isUTF8 bool) (encoding.Encoding, string) {
	enc, name, certain := charset.DetermineEncoding(body, contentType)
	if certain {
		return enc, name
	}
	if label := xmlEncoding.FindSubmatch(body[:min(len(body), sniffed)]); label != nil {
		if declared, name := charset.Lookup(string(label[1])); declared != nil && !strings.HasPrefix(name, "utf-16") {
			return declared, name
		}
	}
	guessed := enc == charmap.Windows1252
	// A <meta> in the HTML that JSON or a feed carries says nothing about the page.
	carrier := looksLikeJSON(body) || isXML(body, contentType)
	switch {
	case name == "utf-8", (guessed || carrier) && isUTF8:
		return unicode.UTF8, "utf-8"
	case guessed:
		lateMeta := bytes.LastIndexByte(body[:max(0, bytes.Index(body, []byte("charset=")))], '<')
		if enc, name, _ = charset.DetermineEncoding(body[max(0, lateMeta):], ""); name == "utf-8" {
			return unicode.UTF8, name
		}
	}
	return enc, name
}

func looksLikeJSON(body []byte) bool {
	start := bytes.TrimSpace(body)
	return bytes.HasPrefix(start, []byte("{")) || bytes.HasPrefix(start, []byte("["))
}

// settleFormat believes the body before the header, since servers often mislabel JSON and feeds.
func (p *page) settleFormat(contentType string) error {
	start := bytes.TrimSpace(p.text)
	markup := bytes.HasPrefix(start, []byte("<"))
	labelled := strings.Contains(contentType, "json")
	if markup && isXML(start, contentType) {
		p.format = formatXML
	} else if !markup && (labelled || p.rules.needsJSON() || looksLikeJSON(start)) {
		if text := jsonText(start, contentType); validJSON(text) {
			p.format, p.json = formatJSON, gjson.Parse(text)
			return nil
		}
	}
	// An error page that the type's statuses let in, or an answer without content, need not be JSON.
	expected := p.rules.needsJSON() || labelled && !markup && len(p.rules.outermost) > 0
	if status := p.response.Status; expected && status < http.StatusMultipleChoices && status != http.StatusNoContent {
		return p.notJSON()
	}
	return nil
}

// jsonText makes an array of JSON Lines.
func jsonText(body []byte, contentType string) string {
	if strings.Contains(contentType, "ndjson") || strings.Contains(contentType, "jsonl") {
		return "[" + strings.Join(slices.DeleteFunc(strings.Split(string(body), "\n"), isBlank), ",") + "]"
	}
	return string(body)
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

var firstTag = regexp.MustCompile(`^(?s:\s|<\?.*?>|<!--.*?-->)*<(?i:!doctype\s+)?([\w:]+)`)

const htmlDoctype = "<!doctype html"

func isXML(start []byte, contentType string) bool {
	if bytes.EqualFold(start[:min(len(start), len(htmlDoctype))], []byte(htmlDoctype)) {
		return false
	}
	var root string
	if tag := firstTag.FindSubmatch(start[:min(len(start), sniffed)]); tag != nil {
		root = strings.ToLower(string(tag[1]))
	}
	switch root {
	case "rss", "feed", "rdf:rdf", "urlset", "sitemapindex":
		return true
	case "html":
		return false
	}
	return bytes.HasPrefix(start, []byte("<?xml")) && (root != "" && root != "div" || !strings.Contains(contentType, "html")) ||
		strings.Contains(contentType, "xml") && !strings.Contains(contentType, "html")
}
