package mirror

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/css"

	"trawl.example/trawl/jobs/fetch/weburl"
)

// Assets is the path of the dashboard that fetches what its url parameter names.
type Assets string

// Stylesheet makes all that a stylesheet loads go through the dashboard.
func (a Assets) Stylesheet(text, address string) string { return a.on(address).rewrite(text) }

// linker rewrites the references of one page or stylesheet.
type linker struct {
	assets Assets
	base   *weburl.Base
}

func (a Assets) on(address string) linker {
	// Without a base, nothing is loaded.
	base, _ := weburl.NewBase(address, nil)
	return linker{a, base}
}

// absolute is empty unless the reference leads to the web.
func (l linker) absolute(ref string) string {
	if l.base == nil || ref == "" {
		return ""
	}
	resolved, err := l.base.Resolve(ref)
	if address, web := weburl.Fetchable(resolved); err == nil && web {
		return address
	}
	return ""
}

// through is empty for what cannot be loaded.
func (l linker) through(ref string) string {
	if ref = strings.TrimSpace(ref); strings.HasPrefix(ref, "data:image/") {
		return ref
	}
	if address := l.absolute(ref); address != "" {
		return string(l.assets) + "?url=" + url.QueryEscape(address)
	}
	return ""
}

func (l linker) rewrite(sheet string) string {
	var out strings.Builder
	lexer, importing := css.NewLexer(parse.NewInputString(sheet)), false
	for kind, token := lexer.Next(); kind != css.ErrorToken; kind, token = lexer.Next() {
		text := string(token)
		switch {
		case kind == css.URLToken:
			_, inner, _ := strings.Cut(strings.TrimSuffix(text, ")"), "(")
			text = l.cssURL(text, inner)
		case kind == css.StringToken && importing:
			text = l.cssURL(text, text)
		}
		if kind != css.WhitespaceToken {
			importing = strings.EqualFold(text, "@import")
		}
		out.WriteString(text)
	}
	return out.String()
}

func (l linker) cssURL(token, quoted string) string {
	ref := strings.Trim(quoted, " \t\r\n\"'")
	if strings.HasPrefix(ref, "data:") || strings.HasPrefix(ref, "#") {
		return token
	}
	return `url("` + cmp.Or(l.through(ref), "data:,") + `")`
}
