package script

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"go.starlark.net/starlark"

	"trawl.example/trawl/jobs/fetch/weburl"
	"trawl.example/trawl/model"
)

func urlModule() starlark.Value {
	return newModule("url", map[string]native{
		"urljoin": urlJoin, "urlparse": urlParse, "urlsplit": urlParse, "urlunparse": urlUnparse, "urlunsplit": urlUnparse,
		"parse_qs": parseQuery, "parse_qsl": parseQueryPairs, "urlencode": urlEncode,
		"quote": quoter("/", "%20"), "quote_plus": quoter("", "+"), "unquote": unquoter("+"), "unquote_plus": unquoter(" "),
	})
}

func urlJoin(_ *call, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var from, reference string
	if err := starlark.UnpackArgs("url.urljoin", args, kwargs, "base", &from, "url??", &reference); err != nil {
		return nil, err
	}
	joined, err := weburl.Join(from, reference)
	if err != nil {
		return nil, fmt.Errorf("url.urljoin: %w", err)
	}
	return starlark.String(joined), nil
}

// urlParts splits any text, as in appendix B of RFC 3986. Like Python, it changes nothing.
var (
	urlParts     = regexp.MustCompile(`(?s)^(?:([A-Za-z][A-Za-z\d+.-]*):)?(?://([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$`)
	urlPartNames = []string{"scheme", "netloc", "path", "query", "fragment"}
)

func urlParse(_ *call, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var text string
	if err := starlark.UnpackArgs("url.urlparse", args, kwargs, "url", &text); err != nil {
		return nil, err
	}
	found := urlParts.FindStringSubmatch(strings.TrimSpace(text))[1:]
	found[0] = strings.ToLower(found[0])
	var parts model.Object
	for i, name := range urlPartNames {
		parts = append(parts, model.Member{Name: name, Value: found[i]})
	}
	host := url.URL{Host: found[1][strings.LastIndex(found[1], "@")+1:]}
	if name := host.Hostname(); name != "" {
		parts = parts.With("hostname", strings.ToLower(name))
	}
	if port, err := strconv.Atoi(host.Port()); err == nil {
		parts = parts.With("port", json.Number(strconv.Itoa(port)))
	}
	return FromValue(parts), nil
}

// urlUnparse takes what urlparse gave, or the five or six parts that Python takes.
func urlUnparse(_ *call, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var given starlark.Value
	if err := starlark.UnpackArgs("url.urlunparse", args, kwargs, "parts", &given); err != nil {
		return nil, err
	}
	value, err := ToValue(given)
	parts, _ := value.([]any)
	if named, ok := value.(model.Object); ok {
		for _, name := range urlPartNames {
			parts = append(parts, named.Get(name))
		}
	}
	if len(parts) == 6 {
		parts = []any{parts[0], parts[1], model.Text(parts[2]) + around(";", parts[3], ""), parts[4], parts[5]}
	}
	if len(parts) != len(urlPartNames) {
		return nil, cmp.Or(err, errors.New("url.urlunparse: want scheme, netloc, path, query and fragment"))
	}
	path := model.Text(parts[2])
	if model.Filled(parts[1]) && !strings.HasPrefix(path, "/") {
		path = around("/", path, "")
	}
	return starlark.String(around("", parts[0], ":") + around("//", parts[1], "") + path + around("?", parts[3], "") + around("#", parts[4], "")), nil
}

// around gives nothing for an empty part.
func around(before string, part any, after string) string {
	if !model.Filled(part) {
		return ""
	}
	return before + model.Text(part) + after
}

func queryPairs(c *call, args starlark.Tuple, kwargs []starlark.Tuple) (pairs []starlark.Value, err error) {
	var query string
	var keepBlank bool
	if err := starlark.UnpackArgs("url.parse_qs", args, kwargs, "qs", &query, "keep_blank_values?", &keepBlank); err != nil {
		return nil, err
	}
	if err := c.charge(times(entryBytes, strings.Count(query, "&"))); err != nil {
		return nil, err
	}
	for pair := range strings.SplitSeq(query, "&") {
		if name, value, _ := strings.Cut(pair, "="); value != "" || keepBlank && pair != "" {
			pairs = append(pairs, starlark.Tuple{unquote(name, " "), unquote(value, " ")})
		}
	}
	return pairs, nil
}

func parseQueryPairs(c *call, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	pairs, err := queryPairs(c, args, kwargs)
	return starlark.NewList(pairs), err
}

func parseQuery(c *call, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	pairs, err := queryPairs(c, args, kwargs)
	dict := new(starlark.Dict)
	for _, pair := range pairs {
		name, value := pair.(starlark.Tuple)[0], pair.(starlark.Tuple)[1]
		values, found, _ := dict.Get(name)
		if !found {
			values = new(starlark.List)
		}
		err = errors.Join(err, values.(*starlark.List).Append(value), dict.SetKey(name, values))
	}
	return dict, err
}

// urlEncode repeats the name for each element of a list, with or without Python's doseq.
func urlEncode(c *call, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var query starlark.Iterable
	if err := starlark.UnpackArgs("url.urlencode", args, kwargs, "query", &query, "doseq?", new(bool)); err != nil {
		return nil, err
	}
	if err := c.chargeText(query); err != nil {
		return nil, err
	}
	var encoded []string
	for element := range starlark.Elements(query) {
		if mapping, ok := query.(starlark.Mapping); ok {
			value, _, _ := mapping.Get(element)
			element = starlark.Tuple{element, value}
		}
		pair, ok := element.(starlark.Indexable)
		if _, isText := element.(starlark.String); !ok || isText || pair.Len() != 2 {
			return nil, errors.New("url.urlencode: want a dict or a list of pairs")
		}
		var values starlark.Iterable = starlark.Tuple{pair.Index(1)}
		switch many := pair.Index(1).(type) {
		case *starlark.List, starlark.Tuple:
			values = many.(starlark.Iterable)
		}
		for value := range starlark.Elements(values) {
			encoded = append(encoded, url.QueryEscape(plainText(pair.Index(0)))+"="+url.QueryEscape(plainText(value)))
		}
	}
	return starlark.String(strings.Join(encoded, "&")), nil
}

func quoter(defaultSafe, space string) native {
	return func(c *call, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		text, safe := "", defaultSafe
		if err := starlark.UnpackArgs("url.quote", args, kwargs, "string", &text, "safe?", &safe); err != nil {
			return nil, err
		}
		if err := c.charge(3 * len(text)); err != nil {
			return nil, err
		}
		var restore []string
		for _, kept := range safe {
			restore = append(restore, model.EscapeURLPart(string(kept)), string(kept))
		}
		return starlark.String(strings.NewReplacer(append(restore, "%20", space)...).Replace(model.EscapeURLPart(text))), nil
	}
}

func unquoter(plus string) native {
	return func(_ *call, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		var text string
		err := starlark.UnpackArgs("url.unquote", args, kwargs, "string", &text)
		return unquote(text, plus), err
	}
}

// unquote leaves a % that starts no escape as it is, where net/url would refuse the whole text.
func unquote(text, plus string) starlark.String {
	return starlark.String(weburl.Unescape(strings.ReplaceAll(text, "+", plus)))
}
