package editor_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition"
	"trawl.example/trawl/static"
	view "trawl.example/trawl/templates/editor"
	"trawl.example/trawl/web/demo"
	"trawl.example/trawl/web/webtest"
)

// patch makes edits with the browser's own code.
func (u *user) patch(source string, edits ...view.Edit) string {
	u.t.Helper()
	list, _ := json.Marshal(edits)
	return webtest.Eval[string](u.Browser, fmt.Sprintf(`import("/static/%s/editor/patch.js").then(({Patch}) => new Patch(%s).apply(%s))`, static.Version(), js(source), list))
}

func meaning(t *testing.T, source string) string {
	t.Helper()
	text, err := definition.JSON([]byte(source))
	if err != nil {
		t.Fatalf("%v in\n%s", err, source)
	}
	return string(text)
}

func TestPatching(t *testing.T) {
	t.Parallel()
	u := signIn(t, webtest.Start(t))
	shorthandsAndAliases(t, u)
	examplesSurvive(t, u)
	anyTextReadsBack(t, u)
}

func shorthandsAndAliases(t *testing.T, u *user) {
	type path = view.Path
	for _, c := range []struct {
		before string
		edit   view.Edit
		after  string
	}{
		{`start: u`, view.Set(path{"start", 0, "page"}, "p"), `start: [{url: u, page: p}]`},
		{`start: u`, view.Set(path{"start", 0, "url"}, "v"), `start: v`},
		{`start: [u]`, view.Rename(path{"start", 0, "url"}, "sitemap"), `start: [{sitemap: u}]`},
		{`pages: {name: p, render: true}`, view.Set(path{"pages", 0, "render", "scroll"}, 2), `pages: [{name: p, render: {scroll: 2}}]`},
		{`pages: [{name: p, render: {scroll: 2}}]`, view.Remove(path{"pages", 0, "render", "scroll"}), `pages: [{name: p, render: true}]`},
		{`pages: [{name: p, items: {each: li}}]`, view.Remove(path{"pages", 0, "items", 0, "each", "css"}), `pages: [{name: p, items: [{}]}]`},
		{`feeds: [{fields: {a: A, b: B}}]`, view.Move(path{"feeds", 0, "fields", 1}, 0), `feeds: [{fields: [{name: b, as: B}, {name: a, as: A}]}]`},
		{`feeds: [{postprocess: gzip}]`, view.Set(path{"feeds", 0, "postprocess", 0, "level"}, 9), `feeds: [{postprocess: [{use: gzip, level: 9}]}]`},
		{`pipeline: {items: [{use: unique, key: a}]}`, view.Include(path{"pipeline", "items", 0, "key"}, "b"), `pipeline: {items: [{use: unique, key: [a, b]}]}`},
		{`pipeline: {items: [{use: unique, key: a}]}`, view.Exclude(path{"pipeline", "items", 0, "key"}, "a"), `pipeline: {items: [unique]}`},
		{`feeds: [&f {format: csv}, *f]`, view.Set(path{"feeds", 1, "format"}, "xml"), `feeds: [{format: csv}, {format: xml}]`},
		{`feeds: [&f {batch: {items: 5}}, {<<: *f}]`, view.Set(path{"feeds", 1, "batch", "size"}, "1MB"), `feeds: [{batch: {items: 5}}, {batch: {items: 5, size: 1MB}}]`},
		{`feeds: [&f {format: csv}, {<<: *f}]`, view.Remove(path{"feeds", 1, "format"}), `feeds: [{format: csv}, {}]`},
		{"params:\n  a: 12345678901234567890\n  b: 1.10\n  c: '7'\n  d:\n  e: 007", view.Set(path{"locale"}, "de"),
			"locale: de\nparams: {a: 12345678901234567890, b: 1.10, c: '7', d: null, e: 007}"},
	} {
		if got := u.patch("name: a\n"+c.before, c.edit); meaning(t, got) != meaning(t, "name: a\n"+c.after) {
			t.Errorf("%v on %s gave\n%s", c.edit, c.before, got)
		}
	}
}

// examplesSurvive also edits each example as JSON, which becomes YAML.
func examplesSurvive(t *testing.T, u *user) {
	for _, source := range demo.Examples() {
		def, _ := definition.Parse([]byte(source))
		same := view.Set(view.Path{"name"}, def.Name)
		if got := u.patch(source, same); got != source {
			t.Errorf("an edit that changes nothing gave\n%s\nfor\n%s", got, source)
		}
		if got := u.patch(meaning(t, source), same); meaning(t, got) != meaning(t, source) {
			t.Errorf("as JSON, it became\n%s", got)
		}
	}
}

func anyTextReadsBack(t *testing.T, u *user) {
	random := rand.New(rand.NewPCG(7, 7))
	pieces := []string{
		" ", "\n", "\t", "#", ":", ",", "-", "?", "[", "}", "'", `"`, `\`, "*", "&", "|", "%(a)s", "a", "é", "😀", "1", "0x1", "null", "true", "~",
		"---", "http://a", "<<", "\u00a0", "\r",
	}
	var fields []model.Field
	var params model.Object
	for i := range 400 {
		var text strings.Builder
		for range 1 + random.IntN(4) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		fields, params = append(fields, model.Field{Name: "f", Default: text.String()}), params.With(fmt.Sprint("p", i), text.String())
	}
	got := u.patch("name: a", view.Set(view.Path{"params"}, params), view.Add(view.Path{"pages", 0, "items", 0, "fields"}, fields...))
	def, problems := definition.Parse([]byte(got))
	if problems != nil {
		t.Fatalf("%v in\n%s", problems, got)
	}
	for i, param := range params {
		if inBlock, inLine := def.Params[i].Value, def.Pages[0].Items[0].Fields[i].Default; inBlock != param.Value || inLine != param.Value {
			t.Errorf("%q read back as %q and %q", param.Value, inBlock, inLine)
		}
	}
}
