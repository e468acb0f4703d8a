package fetch

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"trawl.example/trawl/jobs/fetch/robotstxt"
	"trawl.example/trawl/jobs/fetch/weburl"
	"trawl.example/trawl/model"
)

const maxSitemapDepth = 32

// SitemapEntry is a URL that a sitemap lists.
type SitemapEntry struct {
	URL string
	// Index says that the URL is a further sitemap.
	Index bool
}

// Sitemap yields the web addresses in a sitemap, an index of them, a text file with one to a
// line, or the Sitemap lines of a robots.txt. Any of these may be gzipped, and most bounds its
// size once unpacked. An error is yielded last.
func Sitemap(resp *model.Response, most model.Size) iter.Seq2[SitemapEntry, error] {
	return func(yield func(SitemapEntry, error) bool) {
		base, err := weburl.NewBase(resp.URL, nil)
		if err == nil {
			err = readSitemap(resp, most, func(ref string, index bool) bool {
				url, _ := base.Resolve(ref)
				url, ok := weburl.Fetchable(url)
				return !ok || strings.TrimSpace(ref) == "" || yield(SitemapEntry{url, index}, nil)
			})
		}
		if err != nil {
			yield(SitemapEntry{}, fmt.Errorf("read the sitemap: %w", err))
		}
	}
}

// foundFunc takes a sitemap's reference, and says whether to go on.
type foundFunc func(ref string, index bool) bool

func readSitemap(resp *model.Response, most model.Size, found foundFunc) error {
	source := bufio.NewReader(bytes.NewReader(resp.Body))
	for range maxEncodings {
		if isGzip(source) {
			unpacked := newDecoder(source, []string{"gzip"}, most)
			defer unpacked.release()
			source = bufio.NewReader(limit(unpacked, most))
		}
	}
	text := bufio.NewReader(transform.NewReader(source, unicode.BOMOverride(encoding.Nop.NewDecoder())))
	start, err := text.Peek(512)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case bytes.HasPrefix(bytes.TrimSpace(start), []byte("<")):
		return readXMLSitemap(text, found)
	case strings.HasSuffix(weburl.Target(resp.URL), "/robots.txt"):
		return readRobotsSitemaps(text, found)
	}
	return readTextSitemap(text, found)
}

func readRobotsSitemaps(source io.Reader, found foundFunc) error {
	text, err := io.ReadAll(source)
	if err != nil {
		return err
	}
	err = errors.New("this robots.txt has no Sitemap line")
	for ref := range robotstxt.Sitemaps(string(text)) {
		if err = nil; !found(ref, true) {
			break
		}
	}
	return err
}

func readTextSitemap(source io.Reader, found foundFunc) error {
	lines := bufio.NewScanner(source)
	lines.Buffer(nil, weburl.MaxLength)
	listed := false
	for lines.Scan() {
		if url, err := weburl.Parse(lines.Text()); err == nil {
			if listed = true; !found(url, false) {
				return nil
			}
		}
	}
	if lines.Err() == nil && !listed {
		return errors.New("it is neither XML nor a list of URLs")
	}
	return lines.Err()
}

func readXMLSitemap(source io.Reader, found foundFunc) error {
	tokens := newSitemapDecoder(source)
	var open []xml.Name
	for {
		token, err := tokens.Token()
		if errors.Is(err, io.EOF) {
			return errors.New("it has no <urlset> or <sitemapindex>")
		} else if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.EndElement:
			if open = open[:len(open)-1]; len(open) == 0 {
				return nil
			}
		case xml.StartElement:
			// An image's or video's loc lies deeper, or in another namespace.
			if len(open) == 2 && token.Name == (xml.Name{Space: open[1].Space, Local: "loc"}) {
				var ref string
				if err := tokens.DecodeElement(&ref, &token); err != nil || !found(ref, open[0].Local == "sitemapindex") {
					return err
				}
				continue
			}
			if open = append(open, token.Name); open[0].Local != "urlset" && open[0].Local != "sitemapindex" {
				return fmt.Errorf("it starts with <%s>, not <urlset> or <sitemapindex>", open[0].Local)
			} else if len(open) > maxSitemapDepth {
				return fmt.Errorf("its elements nest more than %d deep", maxSitemapDepth)
			}
		}
	}
}

func newSitemapDecoder(source io.Reader) *xml.Decoder {
	tokens := xml.NewDecoder(source)
	// Many sitemaps leave the & of a query unescaped.
	tokens.Strict = false
	tokens.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
		// A declaration that could be read as ASCII is no longer in UTF-16.
		if strings.HasPrefix(strings.ToLower(label), "utf-16") {
			return input, nil
		}
		return charset.NewReaderLabel(label, input)
	}
	return tokens
}
