package importer

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/publicsuffix"
)

const maxURLs = 100_000

var errNoURL = refuse("no URL was found; put one on each line, starting with https:// or http://")

// URLs reads start URLs from a list with one a line, a column of a table with any separator,
// or a list in code. Its errors wrap model.ErrBadInput.
func URLs(source []byte) (urls, remarks []string, err error) {
	if bytes.HasPrefix(source, []byte("PK\x03\x04")) {
		return nil, nil, refuse("this is a workbook or a zip archive; save the sheet as CSV in UTF-8")
	}
	text, err := readText(source)
	if err != nil {
		return nil, nil, err
	}
	t, err := readTable(text)
	if err != nil {
		return nil, nil, err
	}
	columns, err := t.urlColumns()
	if err != nil {
		return nil, nil, err
	}
	list := urlList{seen: map[string]bool{}}
	for _, r := range t.rows {
		for _, column := range columns {
			if err := list.add(r.line, r.cell(column)); err != nil {
				return nil, nil, err
			}
		}
	}
	if len(list.urls) == 0 {
		return nil, nil, errNoURL
	}
	return list.urls, append(t.notes, list.notes...), nil
}

type urlList struct {
	urls  []string
	seen  map[string]bool
	notes notes
}

var wordGap = regexp.MustCompile(`[,;]*[\s\v\x{85}\pZ][\s\v\x{85}\pZ,;]*`)

// add takes a cell with one URL, or several with spaces between them.
func (l *urlList) add(line int, cell string) error {
	words := wordGap.Split(cell, -1)
	switch {
	case cell == "":
		l.notes.add("line %d has no URL, and is left out", line)
	case !isURL(words[0]):
		l.notes.add("line %d is left out: %.60q is not a URL", line, cell)
	case slices.ContainsFunc(words[1:], func(word string) bool { return !hasScheme(word) }):
		return refuse("line %d: %.80q has a space; write %%20 if it is part of the URL, or else remove the text after the URL", line, cell)
	default:
		for _, word := range words {
			l.addOne(line, word)
		}
	}
	if len(l.urls) > maxURLs {
		return refuse("the list has over %d URLs; use a sitemap, a range or several spiders", maxURLs)
	}
	return nil
}

var joined = regexp.MustCompile(`(?i)[,;|]["']?https?://`)

func (l *urlList) addOne(line int, url string) {
	if !hasScheme(url) {
		url = "https://" + url
		l.notes.add("https:// was put before the URLs that had no scheme")
	}
	if joined.MatchString(url) {
		l.notes.add("line %d is taken as one URL; if it holds several, put each on its own line", line)
	}
	if l.seen[url] {
		l.notes.add("line %d is left out: it repeats %.80s", line, url)
		return
	}
	l.seen[url] = true
	l.urls = append(l.urls, url)
}

func hasScheme(text string) bool {
	scheme, rest, _ := strings.Cut(text, "://")
	first, _ := utf8.DecodeRuneInString(rest)
	return rest != "" && !unicode.IsSpace(first) && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https"))
}

var bareHost = regexp.MustCompile(`^((?:[\pL\pN-]+\.)+\pL{2,})(?::\d+)?(?:$|[/?])`)

// isURL also takes shop.com/sale, but not photo.jpg.
func isURL(text string) bool {
	if hasScheme(text) {
		return true
	}
	match := bareHost.FindStringSubmatch(text)
	if match == nil {
		return false
	}
	host := strings.ToLower(match[1])
	_, registered := publicsuffix.PublicSuffix(host[strings.LastIndex(host, ".")+1:])
	return registered || strings.HasPrefix(host, "www.")
}
