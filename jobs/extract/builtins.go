package extract

import (
	"fmt"

	startime "go.starlark.net/lib/time"
	"go.starlark.net/starlark"

	"trawl.example/trawl/jobs/extract/convert"
	"trawl.example/trawl/jobs/extract/dom"
	"trawl.example/trawl/jobs/script"
	"trawl.example/trawl/model"
)

// Builtins are the functions that extraction adds to a spider's script.
func Builtins(def *model.Definition) starlark.StringDict {
	spider := convert.NewLocale(def.Locale, "", def.Location())
	builtins := starlark.StringDict{}
	for name, function := range map[string]method[convert.Locale]{
		"html": parseFragment, "parse_date": parseDate, "parse_number": parseNumber, "emit": emit, "follow": follow,
	} {
		builtins[name] = function.bind(name, spider)
	}
	return builtins
}

// page is the one being read, or nil for a call from a pipeline or a feed.
func (a arguments) page() *pageValue {
	page, _ := script.Context(a.thread).Value(pageKey{}).(*pageValue)
	return page
}

func (a arguments) locale(spider convert.Locale) convert.Locale {
	if page := a.page(); page != nil {
		return page.reader.locale()
	}
	return spider
}

// textArgument takes text, a number, a selection's text, or None for no text.
type textArgument string

func (t *textArgument) Unpack(value starlark.Value) error {
	if selected, ok := value.(*selection); ok {
		*t = textArgument(selected.firstText())
		return nil
	}
	converted, err := script.ToValue(value)
	if _, isList := converted.([]any); isList {
		return fmt.Errorf("got %s, want string", value.Type())
	}
	text, _ := scalarText(converted)
	*t = textArgument(text)
	return err
}

func parseFragment(_ convert.Locale, call arguments) (starlark.Value, error) {
	var text textArgument
	if err := call.unpack("text", &text); err != nil {
		return nil, err
	}
	doc, err := dom.ParseHTML([]byte(text))
	return newSelection(doc), err
}

func parseDate(spider convert.Locale, call arguments) (starlark.Value, error) {
	var text textArgument
	var format string
	if err := call.unpack("text", &text, "format??", &format); err != nil {
		return nil, err
	}
	if format != "" {
		if err := convert.CheckFormat(format); err != nil {
			return nil, err
		}
	}
	if moment, err := call.locale(spider).DateTime(string(text), format); err == nil {
		return startime.Time(moment), nil
	}
	return starlark.None, nil
}

func parseNumber(spider convert.Locale, call arguments) (starlark.Value, error) {
	var value starlark.Value
	if err := call.unpack("text", &value); err != nil {
		return nil, err
	}
	switch value.(type) {
	case starlark.Int, starlark.Float:
		return value, nil
	}
	var text textArgument
	if err := text.Unpack(value); err != nil {
		return nil, err
	}
	if number, err := call.locale(spider).Number(string(text)); err == nil {
		return script.Give(call.thread, number), nil
	}
	return starlark.None, nil
}
