package definition

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"trawl.example/trawl/model"
)

// key is a public key of a definition, as its Go field declares it.
type key struct {
	name  string
	field reflect.StructField
}

var keysByType sync.Map

// keysOf lists a struct's keys in order, with those of embedded structs in their place.
func keysOf(t reflect.Type) []key {
	if known, ok := keysByType.Load(t); ok {
		return known.([]key)
	}
	var keys []key
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			keys = append(keys, key{name, field})
		}
	}
	keysByType.Store(t, keys)
	return keys
}

var (
	objectType   = reflect.TypeFor[model.Object]()
	renderType   = reflect.TypeFor[model.Render]()
	columnsType  = reflect.TypeFor[[]model.Column]()
	fieldsType   = reflect.TypeFor[[]model.Field]()
	durationType = reflect.TypeFor[model.Duration]()
	sizeType     = reflect.TypeFor[model.Size]()
)

// shorthands names the key that plain text stands for.
var shorthands = map[reflect.Type]string{
	reflect.TypeFor[model.Start]():  "url",
	reflect.TypeFor[model.Each]():   "css",
	reflect.TypeFor[model.Column](): "name",
	reflect.TypeFor[model.Plugin](): "use",
	reflect.TypeFor[model.Stage]():  "use",
}

var (
	signedKeys = []string{"priority", "level"}
	// Zero in these keys would silently mean the default, or no limit.
	positiveKeys = []string{
		"concurrency", "per_host", "timeout", "max_body", "max_pages", "max_items", "max_duration",
		"slots", "max_links", "items", "size", "duration", "every",
	}
	cssKeys = []string{"css", "each", "expect", "wait_for", "click", "form"}
)

// least is the lowest number that a key takes, if it has one.
func least(key string) (int64, bool) {
	if slices.Contains(positiveKeys, key) {
		return 1, true
	}
	return 0, !slices.Contains(signedKeys, key)
}

// otherSpellings are names from Scrapy and elsewhere that are too far from ours to be guessed.
var otherSpellings = map[string]string{
	"start_urls": "start", "urls": "start", "allowed_domains": "domains", "settings": "crawl", "pipelines": "pipeline",
	"download_delay": "delay", "concurrent_requests": "concurrency", "depth_limit": "max_depth", "selector": "css",
	"callback": "page", "meta": "data", "multiple": "all", "re": "regex", "path": "uri", "output": "feeds",
	"postprocessing": "postprocess", "batch_item_count": "batch", "formdata": "form", "user": "username",
}

func keyHint(unknown entry, keys []key) string {
	names := make([]string, len(keys))
	for i, k := range keys {
		names[i] = k.name
	}
	typed := fmt.Sprintf("%.60s", unknown.key)
	if ours := otherSpellings[strings.ToLower(typed)]; slices.Contains(names, ours) {
		typed = ours
	}
	hint := model.Suggest(typed, names)
	switch before, _, hasColon := strings.Cut(typed, ":"); {
	case strings.HasPrefix(typed, "//"):
		return commentHint
	case hasColon && slices.Contains(names, before):
		return "put a space after the colon"
	case strings.HasPrefix(hint, "did you mean"):
		return hint
	case slices.Contains(names, "crawl") && slices.ContainsFunc(keysOf(reflect.TypeFor[model.Crawl]()), func(k key) bool {
		return k.name == typed || k.name == otherSpellings[strings.ToLower(typed)]
	}):
		return "settings for fetching go under crawl, as in crawl: {" + cmp.Or(otherSpellings[strings.ToLower(typed)], typed) + ": …}"
	case unknown.value.kind == nullNode:
		return "if it is the rest of a value that holds a comma, put that value in quotes; otherwise " + hint
	}
	return hint
}
