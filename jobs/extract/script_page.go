package extract

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"go.starlark.net/starlark"

	"trawl.example/trawl/jobs/script"
	"trawl.example/trawl/model"
)

// pageValue is page in scripts and expressions.
type pageValue struct {
	opaque
	reader *reader
	// ctx lets built-in functions find the page.
	ctx context.Context
	// parsing says that the page's parse function is running.
	parsing bool

	// An expression may ask for the same of the page in each of many rows.
	text       starlark.String
	selections map[query]*selection
	parsed     map[string]any
	digits     script.Digits
}

type pageKey struct{}

func (r *reader) pageValue() *pageValue {
	if r.scripted == nil {
		r.scripted = &pageValue{opaque: "page", reader: r, selections: map[query]*selection{}, parsed: map[string]any{}}
		r.scripted.ctx = r.scripted.digits.Within(context.WithValue(r.ctx, pageKey{}, r.scripted))
		r.scripted.digits.Note(r.request.Data)
		r.scripted.digits.Note(r.extractor.vars)
	}
	return r.scripted
}

var pageMethods = map[string]method[*pageValue]{
	"css":     (*pageValue).search,
	"xpath":   (*pageValue).search,
	"json":    (*pageValue).json,
	"urljoin": (*pageValue).urljoin,
	"form":    (*pageValue).form,
}

func (p *pageValue) AttrNames() []string {
	return append(slices.Sorted(maps.Keys(pageMethods)), "url", "status", "headers", "text", "data", "depth")
}

func (p *pageValue) Attr(name string) (starlark.Value, error) {
	switch r := p.reader; name {
	case "url":
		return starlark.String(r.response.URL), nil
	case "status":
		return starlark.MakeInt(r.response.Status), nil
	case "headers":
		return newHeaders(r.response.Header), nil
	case "data":
		return script.FromValue(r.request.Data), nil
	case "depth":
		return starlark.MakeInt(r.request.Depth), nil
	case "text":
		if p.text == "" {
			p.text = starlark.String(r.text)
		}
		return p.text, nil
	}
	return pageMethods[name].bind(name, p), nil
}

func (p *pageValue) search(call arguments) (starlark.Value, error) {
	q, err := queryOf(call)
	if err != nil {
		return nil, err
	}
	if p.selections[q] == nil {
		whole := newSelection(p.reader.document())
		if p.selections[q], err = whole.find(q); err != nil {
			return nil, err
		}
	}
	return p.selections[q], p.reader.err
}

func (p *pageValue) json(call arguments) (starlark.Value, error) {
	var path string
	if err := call.unpack("path??", &path); err != nil {
		return nil, err
	}
	if p.reader.format != formatJSON {
		return nil, p.reader.notJSON()
	}
	if _, known := p.parsed[path]; !known {
		value := p.reader.json
		if path != "" {
			value = value.Get(path)
		}
		p.parsed[path] = model.FromJSON(value)
		p.digits.Note(p.parsed[path])
	}
	return script.FromValue(p.parsed[path]), checkJSONPath(path)
}

// urljoin gives None for None, so that a link that is absent stays so.
func (p *pageValue) urljoin(call arguments) (starlark.Value, error) {
	var ref starlark.Value
	if err := call.unpack("url", &ref); err != nil || ref == starlark.None {
		return ref, err
	}
	text, isText := starlark.AsString(ref)
	if !isText {
		return nil, fmt.Errorf("urljoin takes text, not a %s", ref.Type())
	}
	if url, err := p.reader.resolve(text); err == nil {
		return starlark.String(url), nil
	}
	return ref, nil
}

func (p *pageValue) form(call arguments) (starlark.Value, error) {
	var css string
	values := p.object()
	if err := call.unpack("css??", &css, "values??", &values); err != nil {
		return nil, err
	}
	request, err := p.reader.fillForm(css, values.Object)
	return newFormRequest(request), err
}
