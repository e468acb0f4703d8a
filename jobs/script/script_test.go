package script_test

import (
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"go.starlark.net/starlark"

	"trawl.example/trawl/jobs/script"
	"trawl.example/trawl/model"
)

const sampleItem = `{"title":"Lamp","price":19.90,"stock":null,"items":[1.10,2],"seller":{"name":"Ada"},"id":12345678901234567890123}`

func fromJSON(text string) starlark.Value { return script.FromValue(model.FromJSON(gjson.Parse(text))) }

func mustCompile(tb testing.TB, source string) *script.Module {
	tb.Helper()
	chicago, err := time.LoadLocation("America/Chicago")
	if err != nil {
		tb.Fatal(err)
	}
	module, problems := script.Compile(source, script.Env{
		Params:   model.Object{{Name: "city", Value: "Oslo"}},
		Now:      func() time.Time { return time.Date(2026, 3, 4, 18, 30, 0, 0, time.UTC) },
		Location: chicago,
	})
	if problems != nil {
		tb.Fatal(problems)
	}
	return module
}

// evaluate gives an expression's result on the sample item as JSON, or else its error.
func evaluate(t *testing.T, module *script.Module, source string) string {
	t.Helper()
	f, err := module.Expr(source, "item")
	if err != nil {
		return "error: " + err.Error()
	}
	result, err := f.Call(t.Context(), fromJSON(sampleItem))
	if err != nil {
		return "error: " + err.Error()
	}
	value, err := script.ToValue(result)
	if err != nil {
		return "error: " + err.Error()
	}
	return string(model.AppendJSON(nil, value))
}

// expect checks expressions against JSON, or against "error: " and a part of the message.
func expect(t *testing.T, module *script.Module, cases [][2]string) {
	t.Helper()
	for _, c := range cases {
		got := evaluate(t, module, c[0])
		part, wantError := strings.CutPrefix(c[1], "error: ")
		if got != c[1] && (!wantError || !strings.HasPrefix(got, "error: ") || !strings.Contains(got, part)) {
			t.Errorf("%s\n got %.300s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestObjects(t *testing.T) {
	module := mustCompile(t, `
def change(item):
    item.title += "!"
    item["items"].append(3)
    item.get("seller")["town"] = params.city
    item.pop("stock")
    return item
def once():
    calls, counts = [], {"a": 1}
    def key():
        calls.append(1)
        return "a"
    counts[key()] += 1
    alias = calls
    calls += [2]
    return [alias, counts]
def loop():
    l = []
    l.append(l)
    return l
`)
	expect(t, module, [][2]string{
		{`item`, sampleItem},
		{`[item.title, item["title"], item.absent, item["absent"], item.values]`, `["Lamp","Lamp",null,null,null]`},
		{`["stock" in item, "absent" in item, "absent" not in item]`, `[true,false,true]`},
		{`[item.items[1], len(item.items()), item.get("absent", 4)]`, `[2,6,4]`},
		{`change(item)`, `{"title":"Lamp!","price":19.90,"items":[1.10,2,3],"seller":{"name":"Ada","town":"Oslo"},"id":12345678901234567890123}`},
		{`[item.seller == {"name": "Ada"}, [item.seller] != [{"name": "Ada"}], {"name": "Ada"} in [item.seller]]`, `[true,false,true]`},
		{`[item.seller | {"a": 1}, {"a": 1} | item.seller, dict(item.seller, b=2)]`, `[{"name":"Ada","a":1},{"a":1,"name":"Ada"},{"name":"Ada","b":2}]`},
		{`item.id + 1`, `12345678901234567890124`},
		{`{k: v for k, v in item.seller.items() if v}`, `{"name":"Ada"}`},
		{"item.price > 1\n  and item.price < 20\n", `true`},
		{`once()`, `[[1,2],{"a":2}]`},
		{`params.pop("city")`, `error: frozen`},
		{`item.stock < 1`, `error: NoneType < int`},
		{`loop()`, `error: contains itself`},
		{`len`, `error: cannot be stored`},
		{`float("nan")`, `error: cannot be stored`},
	})
}
