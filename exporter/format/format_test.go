package format

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/testkit"
)

var must = testkit.Must

func compiled(t *testing.T, feed model.Feed) *Format {
	t.Helper()
	f, problems := Compile("feeds[0]", feed)
	must(t, problems.Err())
	return f
}

// write gives a file of the items, and the fit of the last.
func write(t *testing.T, feed model.Feed, items ...string) ([]byte, Fit) {
	t.Helper()
	var file bytes.Buffer
	f := compiled(t, feed)
	fit := fill(t, f, f.Open(f.Encode(&file)), items)
	return file.Bytes(), fit
}

func fill(t *testing.T, f *Format, d Document, items []string) (fit Fit) {
	t.Helper()
	for _, item := range items {
		// A row that is tried and not kept must leave no trace.
		_, err := d.Try(`{"only tried":[1]}`)
		must(t, err)
		fit, err = d.Try(f.Row(item))
		must(t, err)
		must(t, d.Keep())
	}
	must(t, d.Close(func(yield func(string, error) bool) {
		for _, item := range items {
			if !yield(f.Row(item), nil) {
				return
			}
		}
	}))
	return fit
}

func TestTextFormats(t *testing.T) {
	const declaration = "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n"
	renamed := []model.Column{{Name: "b", As: "B"}, {Name: "a"}, {Name: "absent"}}
	for name, c := range map[string]struct {
		feed  model.Feed
		items []string
		want  string
	}{
		"jsonl keeps digits": {model.Feed{Format: "jsonlines"}, []string{`{"a":1.10}`, `{}`}, "{\"a\":1.10}\n{}\n"},
		"jsonl fields":       {model.Feed{Format: "jsonl", Fields: renamed}, []string{`{"a":1,"b":[2],"c":3}`}, "{\"B\":[2],\"a\":1}\n"},
		"jsonl in ascii":     {model.Feed{Format: "jsonl", Encoding: "ascii"}, []string{`{"é":"😀"}`}, `{"\u00e9":"\ud83d\ude00"}` + "\n"},
		"jsonl empty":        {model.Feed{Format: "jsonl"}, nil, ""},
		"json":               {model.Feed{Format: "json"}, []string{`{"a":1}`, `{"a":2}`}, "[\n{\"a\":1},\n{\"a\":2}\n]\n"},
		"json empty":         {model.Feed{Format: "json"}, nil, "[]\n"},
		"json indented": {model.Feed{Format: "json", Indent: new(2)}, []string{`{"a":[1],"b":{}}`},
			"[\n  {\n    \"a\": [\n      1\n    ],\n    \"b\": {}\n  }\n]\n"},
		"csv gains a column": {model.Feed{Format: "csv"}, []string{`{"a":1}`, `{"a":2,"b":3}`}, "a,b\r\n1,\r\n2,3\r\n"},
		"csv without header": {model.Feed{Format: "csv", CSV: model.CSVOptions{Delimiter: ";", Header: new(false)}},
			[]string{`{"a":"x;y"}`, `{"b":"1,5","a":null}`}, "\"x;y\";\r\n;1,5\r\n"},
		"csv nests as JSON": {model.Feed{Format: "csv"}, []string{`{"a":["x",1],"b":{"k":null},"c":true}`},
			"a,b,c\r\n\"[\"\"x\"\",1]\",\"{\"\"k\"\":null}\",true\r\n"},
		"csv formulas": {model.Feed{Format: "tsv"}, []string{`{"=h":"=1+1","b":"@x","c":"-2+3","d":"+49 30 1","e":" =1","f":-5,"g":"-1,234.50","h":"-1e-3"}`},
			"'=h\tb\tc\td\te\tf\tg\th\r\n'=1+1\t'@x\t'-2+3\t'+49 30 1\t' =1\t-5\t-1,234.50\t-1e-3\r\n"},
		"csv keeps a blank row": {model.Feed{Format: "csv"}, []string{`{"a":null}`, `{"a":1}`}, "a\r\n\"\"\r\n1\r\n"},
		"csv empty with fields": {model.Feed{Format: "csv", Fields: renamed}, nil, "B,a,absent\r\n"},
		"csv for Excel":         {model.Feed{Format: "csv", Encoding: "UTF_8_SIG"}, []string{`{"a":"é"}`}, "\xef\xbb\xbfa\r\né\r\n"},
		"csv in utf-16":         {model.Feed{Format: "csv", Encoding: "utf-16"}, []string{`{"a":"é"}`}, "\xff\xfea\x00\r\x00\n\x00\xe9\x00\r\x00\n\x00"},
		"csv in cp1252":         {model.Feed{Format: "csv", Encoding: "cp1252"}, []string{`{"a":"é€"}`}, "a\r\n\xe9\x80\r\n"},
		"xml": {model.Feed{Format: "xml"}, []string{`{"a":"<&>\r","1 \"x":[1,null],"o":{"x:y":true},"c":"\u0001"}`}, declaration +
			"<items>\n<item><a>&lt;&amp;&gt;&#13;</a><field name=\"1 &#34;x\"><value>1</value><value/></field>" +
			"<o><field name=\"x:y\">true</field></o><c>_x0001_</c></item>\n</items>\n"},
		"xml indented": {model.Feed{Format: "xml", Indent: new(1), XML: model.XMLOptions{Root: "r", Item: "i"}}, []string{`{"a":[1],"b":[]}`},
			declaration + "<r>\n <i>\n  <a>\n   <value>1</value>\n  </a>\n  <b></b>\n </i>\n</r>\n"},
		"xml in latin-1": {model.Feed{Format: "xml", Encoding: "latin-1"}, []string{`{"é":"€","名":1}`},
			"<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?>\n<items>\n<item><\xe9>&#8364;</\xe9><field name=\"&#21517;\">1</field></item>\n</items>\n"},
		"xml empty": {model.Feed{Format: "xml"}, nil, declaration + "<items>\n</items>\n"},
	} {
		t.Run(name, func(t *testing.T) {
			if got, _ := write(t, c.feed, c.items...); string(got) != c.want {
				t.Errorf("got  %q\nwant %q", got, c.want)
			}
		})
	}
}

func TestCSVReportsACharacterThatItsEncodingLacks(t *testing.T) {
	got, fit := write(t, model.Feed{Format: "csv", Encoding: "latin1", CSV: model.CSVOptions{Delimiter: ";"}}, `{"price":"5 €","b":1}`)
	if want := "price;b\r\n\"5 &#8364;\";1\r\n"; string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if !fit.Garbled || !strings.Contains(fit.Warning, `'€' in the field "price"`) {
		t.Errorf("fit = %+v", fit)
	}
}

func TestBadOptionsAreAllNamed(t *testing.T) {
	_, problems := Compile("f", model.Feed{
		Format: "xlsx", Encoding: "klingon", Indent: new(99), Fields: []model.Column{{Name: "a"}, {Name: "b", As: "a"}},
		CSV: model.CSVOptions{Delimiter: "ab"}, XML: model.XMLOptions{Root: "1st", Item: "a b"},
	})
	for _, want := range []string{"f.encoding: ", "f.indent: an", "f.fields[1]: ", "f.csv.delimiter: ", "f.xml.root: ", "f.xml.item: ", "f.csv: the xlsx"} {
		if !strings.Contains(problems.Error(), want) {
			t.Errorf("no %q in:\n%v", want, problems)
		}
	}
	for _, name := range []string{"iso-2022-jp", "utf-7", "replacement"} {
		if _, err := charsetNamed(name); err == nil {
			t.Errorf("%s was taken", name)
		}
	}
}

var awkward = []string{"", "a", "b c", "é", "€", "名前", "😀", `"`, ",", ";", "\n", "\r", "\t", "\x00", "\x1b", "\uffff", "<", "]]>", "&", "=", "-", "_x0041_", "xml:lang"}

func randomText(r *rand.Rand) string {
	var text strings.Builder
	for range r.IntN(3) {
		text.WriteString(awkward[r.IntN(len(awkward))])
	}
	return text.String()
}

func randomValue(r *rand.Rand, depth int) any {
	switch r.IntN(6 + depth) {
	case 0:
		return nil
	case 1:
		return r.IntN(2) == 0
	case 2:
		return json.Number([]string{"0", "-7", "1.50", "1e400", "123456789012345678", "123456789012345678901234"}[r.IntN(6)])
	case 3:
		noise := make([]rune, r.IntN(2000))
		for i := range noise {
			noise[i] = rune('!' + r.IntN(90))
		}
		return string(noise)
	case 6:
		return []any{randomValue(r, depth-1), randomValue(r, depth-1)}
	case 7:
		return randomObject(r, depth-1)
	}
	return randomText(r)
}

func randomObject(r *rand.Rand, depth int) model.Object {
	var object model.Object
	for range r.IntN(4) {
		object = object.With(randomText(r), randomValue(r, depth))
	}
	return object
}

func randomItems(r *rand.Rand) []string {
	items := make([]string, 1+r.IntN(1<<r.IntN(6)))
	for i := range items {
		items[i] = string(randomObject(r, 2).AppendJSON(nil))
	}
	return items
}

func TestTheSizeIsKnownBeforeTheLastRowIsKept(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	encodings := []string{"", "utf-8-sig", "utf-16", "ascii", "shift_jis", "gb18030"}
	for range 600 {
		feed := model.Feed{Format: Names()[r.IntN(len(kinds))]}
		text := compiled(t, feed).Text()
		if text {
			feed.Encoding = encodings[r.IntN(len(encodings))]
		}
		switch r.IntN(3) {
		case 0:
			feed.Fields = []model.Column{{Name: "a", As: "名"}, {Name: "é"}}[:1+r.IntN(2)]
		case 1:
			switch feed.Format {
			case "csv":
				feed.CSV.Header = new(false)
			case "json", "xml":
				feed.Indent = new(2)
			}
		}
		items := randomItems(r)
		file, fit := write(t, feed, items...)
		if size := int64(len(file)); size > fit.Bytes || text && size != fit.Bytes {
			t.Fatalf("%+v: said %d bytes and wrote %d, for %q", feed, fit.Bytes, size, items)
		}
	}
}

func TestXMLIsAlwaysWellFormed(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		file, _ := write(t, model.Feed{Format: "xml"}, randomItems(r)...)
		var err error
		for decoder := xml.NewDecoder(bytes.NewReader(file)); err == nil; {
			_, err = decoder.Token()
		}
		if !errors.Is(err, io.EOF) {
			t.Fatalf("%v in %q", err, file)
		}
	}
}

func TestARowPastTheColumnLimitIsRefused(t *testing.T) {
	var wide model.Object
	for i := range maxSheetColumns + 1 {
		wide = append(wide, model.Member{Name: fmt.Sprint(i), Value: true})
	}
	row := string(wide.AppendJSON(nil))
	for format, refused := range map[string]bool{"xlsx": true, "parquet": true, "csv": false} {
		if _, err := compiled(t, model.Feed{Format: format}).Open(io.Discard).Try(row); refused != (err != nil) {
			t.Errorf("%s: %v", format, err)
		}
	}
}
