package form_test

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition"
	"trawl.example/trawl/templates/editor"
	"trawl.example/trawl/web/editor/form"
)

// fill sets every key below a value, and gives their paths. Fields hold fields only once.
func fill(value reflect.Value, path editor.Path, fieldDepth int) (paths []string) {
	switch value.Kind() {
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		return fill(value.Elem(), path, fieldDepth)
	case reflect.Struct:
		for _, field := range reflect.VisibleFields(value.Type()) {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" {
				paths = append(paths, fill(value.FieldByIndex(field.Index), path.To(key), fieldDepth)...)
			}
		}
		return paths
	case reflect.Slice:
		if value.Type() == reflect.TypeFor[model.Object]() {
			value.Set(reflect.ValueOf(model.Object{{Name: "a", Value: "b"}}))
			break
		}
		if value.Type() == reflect.TypeFor[[]model.Field]() {
			if fieldDepth++; fieldDepth > 1 {
				break
			}
		}
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		if inner := fill(value.Index(0), path.To(0), fieldDepth); value.Index(0).Kind() == reflect.Struct {
			return inner
		}
	case reflect.String, reflect.Interface:
		value.Set(reflect.ValueOf("x"))
	case reflect.Bool:
		value.SetBool(true)
	case reflect.Int, reflect.Int64:
		value.SetInt(1)
	}
	return []string{path.String()}
}

func flatten(c editor.Control) []editor.Control {
	all := []editor.Control{c}
	for _, inner := range slices.Concat(c.Controls, c.More) {
		all = append(all, flatten(inner)...)
	}
	return all
}

func allControls(t *testing.T, in form.Input) (controls []editor.Control) {
	for _, tab := range form.Build(t.Context(), in).Tabs {
		in.Section = tab.Key
		controls = append(controls, flatten(*form.Build(t.Context(), in).Form)...)
	}
	return controls
}

func TestEveryKeyHasAControl(t *testing.T) {
	var def model.Definition
	keys := fill(reflect.ValueOf(&def).Elem(), nil, 0)
	covered := map[string]bool{}
	for _, c := range allControls(t, form.Input{Definition: &def}) {
		covered[c.Path.String()] = true
		for _, choice := range c.Choices {
			if c.Kind == editor.Source {
				covered[c.Path[:len(c.Path)-1].To(choice.Value).String()] = true
			}
		}
	}
	// Only item stages take types, and a use is chosen when its entry is added.
	covered["pipeline.startup[0].types"], covered["pipeline.tasks[0].types"] = true, true
	for _, key := range keys {
		if !covered[key] && !strings.HasSuffix(key, ".use") {
			t.Errorf("no form has a control for %s", key)
		}
	}
}

func TestAProblemShowsAtItsNearestControl(t *testing.T) {
	def, problems := definition.Parse([]byte(`{name: a, crawl: {retries: few}, pages: [{name: p, items: [{fields: [{name: f, csss: h1}]}]}],
		feeds: [{format: xlsx, indent: wide}]}`))
	var got []string
	for _, c := range allControls(t, form.Input{Definition: def, Problems: problems}) {
		if len(c.Problems) > 0 {
			got = append(got, c.Path.String())
		}
	}
	if want := []string{"pages[0].items[0].fields[0]", "crawl.retries", "feeds[0].indent"}; !slices.Equal(got, want) {
		t.Errorf("problems show at %q, want %q", got, want)
	}
}

func TestConditions(t *testing.T) {
	sample := []model.Item{{Fields: model.Object{
		{Name: "price", Value: json.Number("9")}, {Name: "code", Value: "20"}, {Name: "in", Value: true}, {Name: "two words", Value: nil},
	}}}
	for _, c := range []struct {
		before    string
		condition form.Condition
		want      string
	}{
		{"", form.Condition{Field: "price", Operator: "is at most", Value: " 19.5"}, `item.price <= 19.5`},
		{"", form.Condition{Field: "code", Operator: "is", Value: "20"}, `item.code == "20"`},
		{"", form.Condition{Field: "in", Operator: "is", Value: "TRUE"}, `item["in"] == True`},
		{"a or b", form.Condition{Field: "two words", Operator: "contains", Value: `") or ("`}, `(a or b) and "\") or (\"" in (item["two words"] or "")`},
		{"(a)or(b)", form.Condition{Field: "unseen", Operator: "contains", Value: "20"}, `((a)or(b)) and "20" in (item.unseen or "")`},
		{`a == " or "`, form.Condition{Field: "code", Operator: "is", Value: "1"}, `a == " or " and item.code == "1"`},
		{"a", form.Condition{Field: "price", Operator: "is empty"}, `a and item.price in (None, "", [])`},
		{"", form.Condition{Field: "price", Operator: "is below", Value: "$20"}, `price holds values such as 9; write the value like that`},
	} {
		got, err := c.condition.AddTo(c.before, sample)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%v gave %s, want %s", c.condition, got, c.want)
		}
	}
}
