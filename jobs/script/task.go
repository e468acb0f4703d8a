package script

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/starlark"

	"trawl.example/trawl/model"
)

// Task gives a request to a script, as an object with the keys of its JSON form.
func Task(r model.Request) starlark.Value { return FromValue(taskObject(r)) }

func taskObject(r model.Request) model.Object {
	headers := model.Object{}
	for _, name := range slices.Sorted(maps.Keys(r.Headers)) {
		headers = append(headers, model.Member{Name: name, Value: r.Headers[name]})
	}
	return model.Object{
		{Name: "url", Value: r.URL},
		{Name: "method", Value: cmp.Or(r.Method, "GET")},
		{Name: "headers", Value: headers},
		{Name: "body", Value: r.Body},
		{Name: "page", Value: r.Page},
		{Name: "data", Value: r.Data},
		{Name: "priority", Value: json.Number(strconv.Itoa(r.Priority))},
		{Name: "depth", Value: json.Number(strconv.Itoa(r.Depth))},
		{Name: "referrer", Value: r.Referrer},
		{Name: "store", Value: r.Store},
		{Name: "fingerprint_data", Value: r.FingerprintData},
		{Name: "sitemap", Value: r.Sitemap},
		{Name: "match", Value: r.Match},
		{Name: "receipt", Value: r.Receipt},
	}
}

// ToTask reads a request back from a task, a dict with some of its keys, or a URL.
func ToTask(value starlark.Value) (model.Request, error) {
	converted, err := ToValue(value)
	if err != nil {
		return model.Request{}, err
	}
	switch converted := converted.(type) {
	case string:
		return model.Request{URL: converted}, nil
	case model.Object:
		return readTask(converted)
	}
	return model.Request{}, fmt.Errorf("a task is a dict with a url, not a %s", value.Type())
}

func readTask(task model.Object) (r model.Request, err error) {
	targets := map[string]any{
		"url": &r.URL, "method": &r.Method, "headers": &r.Headers, "body": &r.Body, "page": &r.Page, "data": &r.Data,
		"priority": &r.Priority, "depth": &r.Depth, "referrer": &r.Referrer, "store": &r.Store,
		"fingerprint_data": &r.FingerprintData, "sitemap": &r.Sitemap, "match": &r.Match, "receipt": &r.Receipt,
	}
	for _, member := range task {
		target, known := targets[member.Name]
		if !known {
			return r, fmt.Errorf("a task has no key %q; %s", member.Name, model.Suggest(member.Name, taskObject(r).Names()))
		}
		if model.Filled(member.Value) && !store(target, member.Value) {
			return r, fmt.Errorf("a task's %s cannot be %.60s", member.Name, model.AppendJSON(nil, member.Value))
		}
	}
	if r.Method = strings.ToUpper(r.Method); r.Method == "GET" {
		r.Method = ""
	}
	if r.URL == "" {
		return r, errors.New("a task needs a url")
	}
	return r, nil
}

// store does not go through JSON, which would spoil header values and bodies that are not UTF-8.
func store(target, value any) (ok bool) {
	switch target := target.(type) {
	case *string:
		*target, ok = value.(string)
	case *bool:
		*target, ok = value.(bool)
	case *model.Object:
		*target, ok = value.(model.Object)
	case *int:
		number, err := strconv.Atoi(model.Text(value))
		*target, ok = number, err == nil
	case *map[string]string:
		var members model.Object
		members, ok = value.(model.Object)
		*target = make(map[string]string, len(members))
		for _, member := range members {
			(*target)[member.Name] = model.Text(member.Value)
		}
	}
	return ok
}
