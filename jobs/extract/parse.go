package extract

import (
	"cmp"
	"fmt"
	"slices"

	"go.starlark.net/starlark"

	"trawl.example/trawl/jobs/extract/convert"
	"trawl.example/trawl/jobs/script"
	"trawl.example/trawl/model"
)

// runParse calls the type's parse function. Dicts and requests that it returns count as emitted and followed.
func (r *reader) runParse() error {
	page := r.pageValue()
	page.parsing = true
	result, err := r.rules.parse.Call(page.ctx, page)
	if err != nil {
		return err
	}
	returned := []starlark.Value{result}
	if list, isList := result.(*starlark.List); isList {
		returned = slices.Collect(list.Elements())
	}
	for _, value := range returned {
		if err := r.takeReturned(value); err != nil {
			return fmt.Errorf("what the parse function returned: %w", err)
		}
	}
	return nil
}

func (r *reader) takeReturned(value starlark.Value) error {
	if value == starlark.None {
		return nil
	}
	if form, isForm := value.(*formRequest); isForm {
		return r.followTargets(model.Request{Page: r.rules.name}, []model.Request{form.request}, model.Sending{})
	}
	fields := r.pageValue().object()
	err := fields.Unpack(value)
	r.addItem(model.DefaultItemType, fields.Object)
	return err
}

// parser gives the reader of the page whose parse function made the call, and counts the
// arguments against the script's memory.
func (a arguments) parser() (*reader, error) {
	page := a.page()
	if page == nil || !page.parsing {
		return nil, fmt.Errorf("%s() works only in a page type's parse function", a.name)
	}
	return page.reader, script.Keep(a.thread, slices.Concat(append([]starlark.Tuple{a.args}, a.kwargs...)...))
}

func emit(_ convert.Locale, call arguments) (starlark.Value, error) {
	r, err := call.parser()
	if err != nil {
		return nil, err
	}
	fields, itemType := r.pageValue().object(), model.DefaultItemType
	if err := call.unpack("item", &fields, "type??", &itemType); err != nil {
		return nil, err
	}
	r.addItem(cmp.Or(itemType, model.DefaultItemType), fields.Object)
	return starlark.None, nil
}

func follow(_ convert.Locale, call arguments) (starlark.Value, error) {
	var (
		link          model.Request
		sending       model.Sending
		url, jsonBody starlark.Value
		body          string
	)
	r, err := call.parser()
	if err != nil {
		return nil, err
	}
	page := r.pageValue()
	data, fingerprint, headers, form := page.object(), page.object(), page.object(), page.object()
	if err = call.unpack("url", &url, "page??", &link.Page, "data??", &data, "priority??", &link.Priority,
		"method??", &sending.Method, "headers??", &headers, "form??", &form, "json_body??", &jsonBody, "body??", &body,
		"store??", &link.Store, "fingerprint_data??", &fingerprint); err != nil {
		return nil, err
	}
	link.Page, link.Data, link.FingerprintData = cmp.Or(link.Page, r.rules.name), data.Object, fingerprint.Object
	sending.Form, sending.Headers = form.Object, map[string]string{}
	for _, header := range entriesOf(headers.Object) {
		sending.Headers[header.name] = header.value
	}
	if sending.JSONBody, err = page.digits.ToValue(jsonBody); err != nil {
		return nil, err
	}
	targets, err := linkTargets(url)
	for i := 0; body != "" && i < len(targets); i++ {
		targets[i].Method, targets[i].Body = "POST", body
	}
	return starlark.None, cmp.Or(err, r.followTargets(link, targets, sending))
}

// followTargets fills no templates: what a script sends may be scraped text.
func (r *reader) followTargets(shared model.Request, targets []model.Request, sending model.Sending) error {
	if _, err := r.extractor.pageType(shared.Page); err != nil {
		return err
	}
	for _, target := range targets {
		if link, ok := r.aim(shared, target); ok {
			if err := send(&link, sending); err != nil {
				return err
			}
			r.out.Links = append(r.out.Links, link)
		}
	}
	return nil
}
