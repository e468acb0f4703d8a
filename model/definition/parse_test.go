package definition_test

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition"
)

func mustParse(tb testing.TB, source string) *model.Definition {
	tb.Helper()
	def, problems := definition.Parse([]byte(source))
	if problems != nil {
		tb.Fatalf("%v\nin\n%.2000s", problems, source)
	}
	return def
}

func shop(tb testing.TB) string {
	tb.Helper()
	source, err := os.ReadFile("testdata/shop.yaml")
	if err != nil {
		tb.Fatal(err)
	}
	return string(source)
}

// meanings pairs YAML with the JSON of what it means. Each follows a line with the name.
var meanings = [][2]string{
	{"locale: no\ndescription: 1.10\nscript: 010", `"description":"1.10","locale":"no","script":"010"`},
	{"crawl: {robots: no, cache: Yes, retries: 010, max_pages: 1_000.0, max_depth: 0, delay: 0, max_body: 1024}",
		`"crawl":{"robots":false,"retries":10,"max_body":"1KiB","max_pages":1000,"max_depth":0,"cache":true}`},
	{"params: {a: 010, b: 1.10, c: no, d: True, e: '5', f: , g: 2026-01-02, h: 12345678901234567890123, i: 1e3, j: 0x1F, k: !!str 5, l: .inf}",
		`"params":{"a":"010","b":1.10,"c":"no","d":true,"e":"5","f":null,"g":"2026-01-02","h":12345678901234567890123,"i":1e3,"j":"0x1F","k":"5","l":".inf"}`},
	{"start: https://a.example/?p=[1-5]#x", `"start":[{"url":"https://a.example/?p=[1-5]#x"}]`},
	{"start:\n  - '%(site)s/a'\n  - {url: b, data: {n: 1}, headers: {X-Id: 007}}", `"start":[{"url":"%(site)s/a"},{"url":"b","data":{"n":1},"headers":{"X-Id":"007"}}]`},
	{"pages: [{name: a, render: true, items: {each: li}}, {name: b, render: no, statuses: 404}]",
		`"pages":[{"name":"a","items":[{"each":{"css":"li"}}],"render":{}},{"name":"b","statuses":[404]}]`},
	{"pages:\n- name: a\n  follow:\n  - css: a::attr(href) # the link\n    priority: -1", `"pages":[{"name":"a","follow":[{"css":"a::attr(href)","priority":-1}]}]`},
	{"feeds: [{fields: [a, {name: b, as: B}], postprocess: gzip}, {fields: {name: Name, b: B}}, {fields: {name: a, as: A}}]",
		`"feeds":[{"fields":[{"name":"a"},{"name":"b","as":"B"}],"postprocess":[{"use":"gzip"}]},{"fields":[{"name":"name","as":"Name"},{"name":"b","as":"B"}]},{"fields":[{"name":"a","as":"A"}]}]`},
	{"notify: {on: failed, email: a@b.example}\nfrontier: {name: f, consume: 3}", `"frontier":{"name":"f","consume":"3"},"notify":[{"on":["failed"],"email":["a@b.example"]}]`},
	{"feeds:\n- &base {name: a, format: csv}\n- name: b\n  <<: *base\n- <<: [{format: xml}, *base]",
		`"feeds":[{"name":"a","format":"csv"},{"name":"b","format":"csv"},{"name":"a","format":"xml"}]`},
	{"script: |\n  def f():\n  \treturn 1 # one\n\n  x = 2\ndescription: >-\n  a\n  b", `"description":"a b","script":"def f():\n\treturn 1 # one\n\nx = 2\n"`},
	{"crawl: {proxies: [http://127.0.0.1:8000/a?b=1], user_agent: a::b?}", `"crawl":{"user_agent":"a::b?","proxies":["http://127.0.0.1:8000/a?b=1"]}`},
	{"description: Price\tlist, 50% off", `"description":"Price\tlist, 50% off"`},
	{"description: a\n  b\npages:\nfeeds: []\n...\n", `"description":"a b"`},
}

func TestValuesMeanWhatTheirKeyExpects(t *testing.T) {
	for _, c := range meanings {
		got, err := definition.JSON([]byte("name: x\n" + c[0]))
		if want := `{"name":"x",` + c[1] + `}`; err != nil || string(got) != want {
			t.Errorf("%s\n got %s %v\nwant %s", c[0], got, err, want)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := shop(t) + "script: |\n  x = 'é😀'\n  y = 2\n"
	asJSON, _ := definition.JSON([]byte(clean))
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
	for name, source := range map[string]string{
		"mark": "\ufeff" + clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "CR": strings.ReplaceAll(clean, "\n", "\r"), "UTF-16": utf16,
		"header": "%YAML 1.2\n---\n" + clean + "---\n", "comment and blank lines": "\n# shop\n\n---\n" + clean + "\n\n",
		"JSON with comments and a last comma": "// shop\n" + strings.NewReplacer(`,"`, ", // more\n\"", `["`, "[ /* a\nlist */ \"", `"]`, `",]`).Replace(string(asJSON)),
		"JSON with tabs and escapes":          "\ufeff" + strings.NewReplacer(`,"`, ",\r\n\t\"", "/", `\/`, "😀", `\ud83d\ude00`).Replace(string(asJSON)),
	} {
		if !reflect.DeepEqual(mustParse(t, source), mustParse(t, clean)) {
			t.Errorf("%s reads differently", name)
		}
	}
}

func TestEveryFaultIsReportedAtOnce(t *testing.T) {
	def, problems := definition.Parse([]byte(`name: my shop
timezone: Berlin
start_urls: [a]
delay: 1s
crawl:
  per_host: 0
  timeout: 30
  retries: -1
  robots: maybe
  max_pages: 1.000
pages:
  - name: a
    name: b
    follow:
      - {css: h1, h2}
      - css: div #main
      -
    items:
      - fields: {title: h1}
        wher: [a]
      - type: [a]
locale: klingon!
`))
	want := []string{
		`line 1: name: "my shop" cannot be a name`, `line 2: timezone: "Berlin" is not a time zone`,
		`line 3: start_urls: unknown key "start_urls"; did you mean "start"?`, `line 4: delay: unknown key "delay"; settings for fetching go under crawl`,
		`line 6: crawl.per_host: per_host must be more than 0`, `line 7: crawl.timeout: "30" is not a duration`,
		`line 8: crawl.retries: retries cannot be negative`, `line 9: crawl.robots: "maybe" is neither`, `line 10: crawl.max_pages: "1.000" is not a whole number`,
		`line 13: pages[0].name: the key "name" is already set on line 12`, `line 15: pages[0].follow[0].h2: unknown key "h2"; if it is the rest of a value`,
		`line 16: pages[0].follow[1].css: YAML reads "#main" as a comment`, `line 17: pages[0].follow[2]: this entry is empty`,
		`line 19: pages[0].items[0].fields: expected a list of fields`, `line 20: pages[0].items[0].wher: unknown key "wher"; did you mean "where"?`,
		`line 21: pages[0].items[1].type: expected one value, but found a list`, `line 22: locale: "klingon!" is not a locale`,
	}
	if len(problems) != len(want) {
		t.Fatalf("got\n%v", problems)
	}
	for i, start := range want {
		if !strings.HasPrefix(problems[i].String(), start) {
			t.Errorf(" got %v\nwant %s", problems[i], start)
		}
	}
	if len(def.Pages[0].Follow) != 3 || def.Crawl.Retries != nil {
		t.Errorf("the rest was read as %+v", def)
	}
}

func TestRefusals(t *testing.T) {
	bomb := "params:\n  a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := range 20 {
		bomb += fmt.Sprintf("  a%d: &a%d [%s]\n", i+1, i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 8))
	}
	for _, c := range [][2]string{
		{"", "line 1: the definition is empty"},
		{"# nothing\n", "line 1: the definition is empty"},
		{"- a\n", "line 1: expected keys such as name"},
		{"name: a\n---\nname: b\n", "line 3: a second document"},
		{"name: a\ndescription: caf\xe9\n", "line 2: this is not UTF-8"},
		{"name: a\ncrawl:\n\tdelay: 1s\n", "not tabs"},
		{"name: a\npages:\n- expect: #main\n", `line 3: pages[0].expect: YAML reads "#main"`},
		{"name: a\npages:\n- follow:\n  - {css: a[href]}\n", "line 4: this is not valid YAML"},
		{"name: a\ndescription: \"\\d+\"\n", "needs single quotes"},
		{"name: a\ndescription: *b\n", "line 2: this is not valid YAML: unknown anchor"},
		{"name: a\nparams: &a {b: *a}\n", "line 2: *a stands inside"},
		{"name: a\ndescription: !important b\n", "line 2: the tag !important"},
		{"{\n\"name\": \"a\"\n\"locale\": \"de\"\n}", "line 3: this is not valid JSON"},
		{"{\n\"name\": \"a\",\n\"crawl\": {\n\"dlay\": 1}}", `line 4: crawl.dlay: unknown key "dlay"; did you mean "delay"?`},
		{"{\"name\": \"a\",\n\"name\": \"b\"}", "line 2: name: the key \"name\" is already set"},
		{"// shop\n{\n\"name\": \"a\" // short\n\"locale\": \"de\"\n}", "line 4: this is not valid JSON"},
		{"{\n/* a\nb */\n\"nme\": \"a\"}", `line 4: nme: unknown key`},
		{"name: a\n// note: b\n", "a comment starts with #"},
		{"name: a\nstart:\n- %(site)s\n", "put a value that starts with a symbol in quotes"},
		{"name: a\ncrawl: {delay: 1s\npages: []\n", "line 2: this is not valid YAML"},
		{"name:\u00a0a\nlocale: de\n", "has a no-break space"},
		{"```yaml\nname: a\n```\n", "remove the lines of backticks"},
		{bomb, "counting each use of an alias"},
		{"a: " + strings.Repeat("[", 50_000), "nests over"},
		{strings.Repeat("- ", 50_000), "nests over"},
		{strings.Repeat("[", 5000) + strings.Repeat("]", 5000), "nests over"},
		{"a: " + strings.Repeat("[", 4<<20), "has over"},
		{strings.Repeat("x", definition.MaxSize+1), "larger than 8MiB"},
	} {
		if _, problems := definition.Parse([]byte(c[0])); !strings.Contains(problems.Error(), c[1]) {
			t.Errorf("%.80q\n got %.300v\nwant %s", c[0], problems.Error(), c[1])
		}
	}
}

func TestLocate(t *testing.T) {
	source := "name: a\ndescription: 'a\n\n  b'\nscript: |\n\n  x = 1\n  y = z\npages:\n  - name: a\n    follow:\n      css: a\n  - name: b\ncrawl:\n  headers:\n    a.b: c\n"
	var got []int
	for _, problem := range definition.Locate([]byte(source), model.Problems{
		{Path: "crawl.headers.a.b"}, {Path: "pages[1].items[3].css"}, {Path: "pages[0].follow[0].css"},
		{Path: "script", Offset: 3}, {Path: "script", Offset: 3}, {Path: "feeds[0]"},
	}) {
		got = append(got, problem.Line)
	}
	if want := []int{1, 8, 12, 13, 16}; !reflect.DeepEqual(got, want) {
		t.Errorf("lines = %v, want %v", got, want)
	}
}

func BenchmarkParse(b *testing.B) {
	var keys strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&keys, "  k%d:\n", i)
	}
	for name, source := range map[string]string{
		"shop":        shop(b),
		"100000 URLs": "name: a\nstart:\n" + strings.Repeat("  - https://shop.example/products/123456.html\n", 100_000),
		"100000 keys": "name: a\nparams:\n" + keys.String(),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				mustParse(b, source)
			}
		})
	}
}
