package extract

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"trawl.example/trawl/jobs/extract/convert"
	"trawl.example/trawl/jobs/fetch/weburl"
	"trawl.example/trawl/model"
)

// valueType is a field's type. The zero type leaves values as they are.
type valueType struct {
	reads   reading
	convert func(r *reader, t *valueType, value any) (any, error)
	format  string
	// formatInherited lets an alternative fall back on lenient reading.
	formatInherited bool
}

var valueTypes = map[string]valueType{
	"text":     {convert: toText},
	"html":     {convert: toText, reads: readsMarkup},
	"number":   {convert: toNumber},
	"integer":  {convert: toInteger},
	"boolean":  {convert: toBoolean},
	"date":     {convert: toMoment(convert.Locale.Date, time.DateOnly)},
	"datetime": {convert: toMoment(convert.Locale.DateTime, time.RFC3339Nano)},
	"url":      {convert: toURL, reads: readsLink},
	"file":     {convert: toFile, reads: readsLink},
}

func (c *compiler) valueType(path string, source model.Field) valueType {
	c.OneOf(path+".type", source.Type, slices.Sorted(maps.Keys(valueTypes))...)
	t := valueTypes[source.Type]
	if t.format = source.Format; t.format != "" {
		c.Check(path+".format", convert.CheckFormat(t.format))
		// An alternative has no name, and may have its field's type.
		if !strings.HasPrefix(source.Type, "date") && source.Name+source.Type != "" {
			c.Add(path+".format", "format is for dates; add type: date or type: datetime")
		}
	}
	return t
}

// longestQuoted is how much of a value that would not convert goes into the report.
const longestQuoted = 200

// typed converts a value, or each of a list. What will not convert is null, and is noted.
func (r *reader) typed(f *field, value any) any {
	if f.valueType.convert == nil || value == nil {
		return value
	}
	if list, isList := value.([]any); isList {
		converted := make([]any, len(list))
		for i, element := range list {
			converted[i] = r.typed(f, element)
		}
		return converted
	}
	converted, err := f.valueType.convert(r, &f.valueType, value)
	if err == nil {
		return converted
	}
	if text := model.Text(value); !isBlank(text) {
		text = strings.Clone(strings.ToValidUTF8(text[:min(len(text), longestQuoted)], ""))
		r.out.Unconverted = append(r.out.Unconverted, model.Unconverted{Type: f.at.itemType, Field: f.at.name, Text: text, Cause: err.Error()})
	}
	return nil
}

var errNotText = errors.New("is not text or a number")

// scalarText refuses an object, in which a number or a date would be found by chance.
func scalarText(value any) (string, error) {
	if _, isObject := value.(model.Object); isObject || isBlank(model.Text(value)) {
		return "", errNotText
	}
	return model.Text(value), nil
}

func fromText[T any](value any, read func(string) (T, error)) (any, error) {
	text, err := scalarText(value)
	if err != nil {
		return nil, err
	}
	return read(text)
}

func toText(_ *reader, _ *valueType, value any) (any, error) { return model.Text(value), nil }

func toNumber(r *reader, _ *valueType, value any) (any, error) {
	if _, isNumber := value.(json.Number); isNumber {
		return value, nil
	}
	return fromText(value, r.locale().Number)
}

func toInteger(r *reader, _ *valueType, value any) (any, error) {
	if number, isNumber := value.(json.Number); isNumber {
		return convert.Whole(number)
	}
	return fromText(value, r.locale().Integer)
}

func toBoolean(_ *reader, _ *valueType, value any) (any, error) {
	return fromText(value, convert.Boolean)
}

func toMoment(read func(convert.Locale, string, string) (time.Time, error), layout string) func(*reader, *valueType, any) (any, error) {
	return func(r *reader, t *valueType, value any) (any, error) {
		return fromText(value, func(text string) (string, error) {
			moment, err := read(r.locale(), text, t.format)
			if err != nil && t.formatInherited {
				moment, err = read(r.locale(), text, "")
			}
			return moment.Format(layout), err
		})
	}
}

var (
	errNotURL    = errors.New("is not a URL")
	errNotWebURL = errors.New("is not an http or https URL")
)

func toURL(r *reader, _ *valueType, value any) (any, error) {
	return fromText(value, func(ref string) (string, error) {
		url, err := r.resolve(ref)
		if err != nil {
			return "", errNotURL
		}
		return url, nil
	})
}

func toFile(r *reader, t *valueType, value any) (any, error) {
	absolute, err := toURL(r, t, value)
	url, web := weburl.Fetchable(model.Text(absolute))
	if err != nil || !web {
		return nil, cmp.Or(err, errNotWebURL)
	}
	if r.download == nil {
		return model.Object{{Name: "url", Value: url}}, nil
	}
	file, err := r.download(r.ctx, url)
	if err != nil {
		r.fail(r.ctx.Err())
		return nil, errors.New("could not be downloaded: " + strings.ReplaceAll(err.Error(), url, "the URL"))
	}
	return model.Object{
		{Name: "url", Value: file.URL},
		{Name: "path", Value: file.Path},
		{Name: "sha256", Value: file.SHA256},
		{Name: "bytes", Value: json.Number(strconv.FormatInt(file.Bytes, 10))},
	}, nil
}
