package definition_test

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition"
)

// checkRoundTrip writes the definition both ways and reads it back.
func checkRoundTrip(t interface{ Fatalf(string, ...any) }, def *model.Definition) {
	text, err := definition.YAML(def)
	if err != nil {
		t.Fatalf("%v", err)
	}
	asJSON, err := definition.JSON([]byte(text))
	if err != nil {
		t.Fatalf("%v\nin\n%s", err, text)
	}
	for _, source := range []string{text, string(asJSON)} {
		if again, problems := definition.Parse([]byte(source)); problems != nil || !reflect.DeepEqual(again, def) {
			t.Fatalf("%v\n%s\n got %#v\nwant %#v", problems, source, again, def)
		}
	}
}

func TestYAMLIsTidy(t *testing.T) {
	const tidy = `name: shop
start:
  - https://shop.example/?p=[1-5]
pages:
  - name: product
    items:
      - each: {css: div.product}
        fields:
          - {name: price, css: "p::text", regex: '\d+', default: "010"}
    render: true
script: |
  def cheap(item):

      return item.price < 20
feeds:
  - {fields: [price], batch: {size: 10MB, duration: 5m}}
`
	if got, err := definition.YAML(mustParse(t, tidy)); err != nil || got != tidy {
		t.Errorf("got %v\n%s", err, got)
	}
}

func awkwardText() *rapid.Generator[string] {
	pieces := strings.Split("a|b c| |\n|\n|\t|:|: | #|#|-|- |'|\"|\\|,|[|]|{|}|%|&|*|!|?|<<|~|null|true|no|010|1.10|é|😀|\u00a0|\u2028|\r|\x01|---|...|>|\ufeff", "|")
	return rapid.OneOf(rapid.String(), rapid.Map(rapid.SliceOfN(rapid.SampledFrom(append(pieces, "|")), 0, 8), func(parts []string) string {
		return strings.Join(parts, "")
	}))
}

func anyValue(t *rapid.T, depth int) any {
	switch rapid.IntRange(0, 3+2*min(depth, 1)).Draw(t, "kind") {
	case 0:
		return rapid.SampledFrom([]any{nil, true, false, json.Number("1.10"), json.Number("-0"), json.Number("1e400")}).Draw(t, "scalar")
	case 4:
		list := []any{}
		for range rapid.IntRange(0, 3).Draw(t, "length") {
			list = append(list, anyValue(t, depth-1))
		}
		return list
	case 5:
		object := model.Object{}
		for range rapid.IntRange(0, 3).Draw(t, "length") {
			object = object.With(awkwardText().Draw(t, "key"), anyValue(t, depth-1))
		}
		return object
	}
	return awkwardText().Draw(t, "text")
}

func TestWrittenDefinitionsReadBackEqual(t *testing.T) {
	checkRoundTrip(t, mustParse(t, shop(t)))
	rapid.Check(t, func(t *rapid.T) {
		text := func() string { return awkwardText().Draw(t, "text") }
		checkRoundTrip(t, &model.Definition{
			Name: "a", Description: text(), Script: text(),
			Params: model.Object{{Name: text(), Value: anyValue(t, 3)}},
			Start:  []model.Start{{URL: text()}, {URL: text(), Sending: model.Sending{Headers: map[string]string{text(): text()}}}},
			Crawl:  model.Crawl{Retries: new(0), MaxBody: model.Size(rapid.Int32Min(0).Draw(t, "size")), Delay: model.Duration(rapid.Int64Min(0).Draw(t, "delay"))},
			Pages: []model.Page{{Items: []model.ItemRule{{Fields: []model.Field{
				{Name: text(), Join: new(text()), Default: anyValue(t, 2), Replace: []model.Replace{{Pattern: text(), With: text()}}},
			}}}}},
			Feeds: []model.Feed{{Fields: []model.Column{{Name: text(), As: text()}}, Filter: model.Filter{Types: []string{text()}}}},
		})
	})
}

func FuzzParse(f *testing.F) {
	f.Add(shop(f))
	for _, c := range meanings {
		f.Add("name: x\n" + c[0])
	}
	f.Fuzz(func(t *testing.T, source string) {
		def, problems := definition.Parse([]byte(source))
		for _, problem := range problems {
			if problem.Line < 1 {
				t.Fatalf("no line in %v", problem)
			}
		}
		if problems == nil {
			checkRoundTrip(t, def)
		}
	})
}

func TestSchemaAgreesWithParse(t *testing.T) {
	decode := func(text []byte) any {
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("definition.json", decode(definition.Schema())); err != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("definition.json")
	whole, _ := definition.JSON([]byte(shop(t)))
	for source, valid := range map[string]bool{
		string(whole): true,
		`{"name":"a","start":"b","pages":{"render":true,"items":{"each":"li"}},"feeds":{"fields":{"a":"A"},"postprocess":["gzip"]}}`: true,
		`{"name":"a","frontier":{"consume":3},"pages":[{"follow":[{"priority":-1}]}]}`:                                               true,
		`{"start":"b"}`:                                           false,
		`{"name":"a","crawl":{"per_host":0}}`:                     false,
		`{"name":"a","pages":[{"follow":[{"cs":"a"}]}]}`:          false,
		`{"name":"a","feeds":[{"batch":{"duration":30}}]}`:        false,
		`{"name":"a","feeds":[{"filter":{"where":["item.ok"]}}]}`: false,
	} {
		_, problems := definition.Parse([]byte(source))
		if err := schema.Validate(decode([]byte(source))); (err == nil) != valid || (problems == nil) != valid {
			t.Errorf("%s\nschema: %v\nparser: %v", source, err, problems)
		}
	}
}
