package extract

import (
	"net/http"
	"strings"
	"testing"

	"trawl.example/trawl/jobs/script"
	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition"
)

const pageURL = "https://site.example/a/b"

func compileDefinition(tb testing.TB, def *model.Definition) (*Extractor, model.Problems) {
	tb.Helper()
	module, problems := script.Compile(def.Script, script.Env{Params: def.Params, Location: def.Location(), Builtins: Builtins(def)})
	if problems != nil {
		tb.Fatal(problems)
	}
	return Compile(def, module, (&model.Run{Params: def.Params}).Vars())
}

// compileSpider takes a definition without its name and start.
func compileSpider(tb testing.TB, source string) (*Extractor, model.Problems) {
	tb.Helper()
	def, problems := definition.Parse([]byte("name: test\nstart: [" + pageURL + "]\n" + source))
	if problems != nil {
		tb.Fatal(problems)
	}
	return compileDefinition(tb, def)
}

func mustCompile(tb testing.TB, source string) *Extractor {
	tb.Helper()
	e, problems := compileSpider(tb, source)
	if problems != nil {
		tb.Fatal(problems)
	}
	return e
}

// onePage is a definition of one page type with the given keys.
func onePage(keys string) string { return "pages: [{name: main, " + keys + "}]" }

func response(contentType, body string) *model.Response {
	return &model.Response{URL: pageURL, Status: http.StatusOK, Header: http.Header{"Content-Type": {contentType}}, Body: []byte(body)}
}

func read(tb testing.TB, source string, resp *model.Response) (model.Extraction, error) {
	tb.Helper()
	return mustCompile(tb, source).Page(tb.Context(), &model.Request{}, resp, nil)
}

func mustRead(tb testing.TB, source string, resp *model.Response) model.Extraction {
	tb.Helper()
	x, err := read(tb, source, resp)
	if err != nil {
		tb.Fatal(err)
	}
	return x
}

func itemLines(x model.Extraction) string {
	var lines []string
	for _, item := range x.Items {
		lines = append(lines, model.Text(item.Fields))
	}
	return strings.Join(lines, "\n")
}

// checkFields reads each field, given by its keys, as the only one of an item, and compares its JSON.
func checkFields(t *testing.T, resp *model.Response, wanted map[string]string) {
	t.Helper()
	for keys, want := range wanted {
		x, err := read(t, onePage("items: [{fields: [{name: v, "+keys+"}]}]"), resp)
		if got := itemLines(x); err != nil || got != `{"v":`+want+`}` {
			t.Errorf("%s\n got %s, %v\nwant %s", keys, got, err, want)
		}
	}
}

func checkError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("error = %v; want one with %q", err, words)
	}
}
