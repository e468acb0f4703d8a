package extract

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"go.starlark.net/starlark"
)

// headers is a dict of a response's headers that finds a name in any letter case.
type headers struct{ *starlark.Dict }

func newHeaders(header http.Header) headers {
	dict := starlark.NewDict(len(header))
	for _, name := range slices.Sorted(maps.Keys(header)) {
		// A new dict takes any text key.
		_ = dict.SetKey(starlark.String(http.CanonicalHeaderKey(name)), starlark.String(strings.Join(header[name], ", ")))
	}
	dict.Freeze()
	return headers{dict}
}

func (headers) Type() string { return "headers" }

func (h headers) Get(key starlark.Value) (starlark.Value, bool, error) {
	name, _ := starlark.AsString(key)
	return h.Dict.Get(starlark.String(http.CanonicalHeaderKey(name)))
}

func (h headers) Attr(name string) (starlark.Value, error) {
	if name == "get" {
		return method[headers](headers.get).bind(name, h), nil
	}
	return h.Dict.Attr(name)
}

func (h headers) get(call arguments) (starlark.Value, error) {
	var name, fallback starlark.Value = nil, starlark.None
	if err := call.unpack("key", &name, "default?", &fallback); err != nil {
		return nil, err
	}
	if value, found, err := h.Get(name); found {
		return value, err
	}
	return fallback, nil
}
