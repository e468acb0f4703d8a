package script_test

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"sync"
	"testing"

	"go.starlark.net/starlark"

	"trawl.example/trawl/jobs/script"
	"trawl.example/trawl/model"
)

// function compiles statements, separated by line ends, as the body of a function.
func function(tb testing.TB, body string, builtins starlark.StringDict) *script.Func {
	tb.Helper()
	module, problems := script.Compile("def f():\n "+strings.ReplaceAll(body, "\n", "\n "), script.Env{Builtins: builtins})
	f, err := module.Func("f", 0)
	if problems != nil || err != nil {
		tb.Fatal(problems, err)
	}
	return f
}

func builtin(run func(*starlark.Thread, starlark.Tuple) error) starlark.Value {
	return starlark.NewBuiltin("test", func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
		return starlark.None, run(thread, args)
	})
}

func TestRunawayScriptsAreStopped(t *testing.T) {
	emit := builtin(func(thread *starlark.Thread, args starlark.Tuple) error { return script.Keep(thread, args[0]) })
	const memory, steps = "MiB of memory", "50,000,000 steps"
	for body, want := range map[string]string{
		"while True: log()":                       steps,
		"def g(): g()\ng()":                       "1000 nested calls",
		`"x" * pow(10, 9)`:                        memory,
		`[0] * pow(10, 9)`:                        memory,
		"list(range(pow(10, 9)))":                 memory,
		"max(*range(pow(10, 9)))":                 memory,
		"l = []\nl += range(pow(10, 9))":          memory,
		"l = [0]\nwhile True: l = l + l":          memory,
		"l = [0]\nwhile True: l.extend(l)":        memory,
		"d = {'s': 'x'}\nwhile True: d['s'] *= 2": memory,
		"l = []\nwhile True: l.append({'a': 1})":  memory,
		"l = []\ng = lambda: l\ng = None\nwhile True: l.append('x' * 100000)": memory,
		"['x' * 100000 for i in range(100000)]":                               memory,
		"s = 'x' * 100000\ns.replace('x', s)":                                 memory,
		"s = 'x' * 100000\ns.join([s] * 100000)":                              memory,
		"s = 'x' * 100000\nre.sub('x', s, s)":                                 memory,
		"l = ['x' * 100000]\nfor i in range(60): l = [l, l]\nstr(l)":          memory,
		"s = 'x' * 100000\nwhile True: emit(s)":                               memory,
		"n = 3\nwhile True: n *= n":                                           "at most 65536 bits",
	} {
		// The first line uses up most of the limit without allocating, which keeps the test quick.
		_, err := function(t, "emit(['x' * 1000000] * 230)\n"+body, starlark.StringDict{"emit": emit}).Call(t.Context())
		if err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "script line ") {
			t.Errorf("%s\n got %v\nwant %s", body, err, want)
		}
	}
}

func TestOnlyLiveMemoryOfTheCallItselfCounts(t *testing.T) {
	f := function(t, "s = 'x' * 10000000\nheld = [s] * 100\nfor i in range(30): t = s + 'y'", nil)
	runaway := function(t, "l = []\nwhile True: l.append('x' * 1000000)", nil)
	var calls sync.WaitGroup
	for range 2 {
		calls.Go(func() {
			if _, err := runaway.Call(t.Context()); err == nil {
				t.Error("the runaway call was not stopped")
			}
		})
		calls.Go(func() {
			if _, err := f.Call(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	calls.Wait()
}

func TestCancellingStopsOneCallOnly(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	f := function(t, "signal()\nfor i in range(5000): pass", starlark.StringDict{"signal": builtin(func(*starlark.Thread, starlark.Tuple) error {
		cancel()
		return nil
	})})
	if _, err := f.Call(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("the cancelled call gave %v", err)
	}
	if _, err := f.Call(t.Context()); err != nil {
		t.Errorf("the next call gave %v", err)
	}
}

func TestCompileProblemsHaveLineAndFix(t *testing.T) {
	for source, want := range map[string]model.Problem{
		"x = 1\nimport re":                           {Offset: 2, Message: "there is no import"},
		"def f(x):\n  return x is None":              {Offset: 2, Message: "== or != in place of is"},
		"x = 10**9":                                  {Offset: 1, Message: "write pow(x, y)"},
		"def f(price):\n\n  return pirce":            {Offset: 3, Message: `did you mean "price"?`},
		"def f():\n  return 1 // 0\nx = f()":         {Offset: 2, Message: "division by zero"},
		"l = ['x']\nwhile True: l += [l[-1] * 1000]": {Offset: 2, Message: "MiB of memory"},
	} {
		_, problems := script.Compile(source, script.Env{})
		if len(problems) != 1 || problems[0].Path != "script" || problems[0].Offset != want.Offset || !strings.Contains(problems[0].Message, want.Message) {
			t.Errorf("%s\n got %#v\nwant %#v", source, problems, want)
		}
	}
	expect(t, mustCompile(t, "def clean(x):\n  return x.strip()"), [][2]string{
		{`price < 20`, `error: a field is read as item.price`},
		{`claen(item.title)`, `error: did you mean "clean"?`},
		{`item.a == null`, `error: write None`},
		{`item.a = 1`, `error: compare with ==`},
		{`1 < item.a < 3`, `error: a < b and b < c`},
		{`clean(1)`, `error: script line 2, in clean: int has no .strip`},
	})
}

func TestABrokenScriptIsReportedOnce(t *testing.T) {
	module, _ := script.Compile("def keep(item):\n  return (", script.Env{})
	_, exprErr := module.Expr("keep(item)", "item")
	_, funcErr := module.Func("keep", 1)
	if _, otherErr := module.Func("other", 1); exprErr != nil || funcErr != nil || otherErr == nil {
		t.Errorf("got %v, %v and %v", exprErr, funcErr, otherErr)
	}
}

func TestFuncChecksItsArguments(t *testing.T) {
	module := mustCompile(t, "def f(a, b=1): pass")
	for params, fits := range []bool{false, true, true, false} {
		if _, err := module.Func("f", params); (err == nil) != fits {
			t.Errorf("with %d arguments: %v", params, err)
		}
	}
}

func TestFilter(t *testing.T) {
	module := mustCompile(t, "def low(item): return item.stock < 5")
	for source, want := range map[string]bool{"item.price < 20": true, "item.stock < 5": false, "0 >= item.absent": false, "low(item)": false, "not low(item)": true} {
		f, err := module.Filter(source, "item", "stock")
		if err != nil {
			t.Fatal(err)
		}
		if got, err := f.Test(t.Context(), fromJSON(sampleItem), starlark.None); err != nil || got != want || !f.Uses("item") || f.Uses("stock") {
			t.Errorf("%s = %v, %v", source, got, err)
		}
	}
}

func TestTasks(t *testing.T) {
	request := model.Request{
		URL: "http://a.example/", Method: "POST", Headers: map[string]string{"X": "caf\xe9"}, Body: "\xff", Page: "p", Priority: -1, Depth: 2,
		Data: model.Object{{Name: "a", Value: "b"}}, Referrer: "r", Sitemap: true, Match: "m", Store: true, Receipt: "7",
		FingerprintData: model.Object{{Name: "c"}},
	}
	if got, err := script.ToTask(script.Task(request)); err != nil || !reflect.DeepEqual(got, request) {
		t.Errorf("got %+v, %v", got, err)
	}
	for task, want := range map[string]string{`{"uri":"a"}`: `did you mean "url"?`, `{"url":"a","priority":"high"}`: "priority cannot be", `{}`: "needs a url", `1`: "not a int"} {
		if _, err := script.ToTask(fromJSON(task)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", task, err)
		}
	}
}

func BenchmarkFilter(b *testing.B) {
	f, _ := mustCompile(b, "").Filter("item.price < 20", "item")
	item, _ := script.ToValue(fromJSON(sampleItem))
	for b.Loop() {
		if ok, err := f.Test(b.Context(), script.FromValue(item)); !ok {
			b.Fatal(err)
		}
	}
}

func BenchmarkRunaway(b *testing.B) {
	for _, body := range []string{"while True: pass", "s = ''\nwhile True: s += 'x'", "l = []\nwhile True: l.append(1)"} {
		b.Run(body, func(b *testing.B) {
			for b.Loop() {
				if _, err := function(b, body, nil).Call(b.Context()); err == nil {
					b.Fatal("it was not stopped")
				}
			}
		})
	}
}

func TestAFunctionThatKeepsRunningAwayIsStoppedSooner(t *testing.T) {
	module, _ := script.Compile("def f(lines):\n while lines != 0:\n  log()\n  lines -= 1", script.Env{})
	f, err := module.Func("f", 1)
	if err != nil {
		t.Fatal(err)
	}
	// A log line counts as 1,000 steps.
	good, endless := starlark.MakeInt(200), starlark.MakeInt(-1)
	for i := range 30 {
		if _, err := f.Call(t.Context(), good); err != nil {
			t.Fatalf("a good call failed after %d runaways: %v", i, err)
		}
		_, err = f.Call(t.Context(), endless)
	}
	if err == nil || !strings.Contains(err.Error(), "a limit that shrinks") || strings.Contains(err.Error(), "50,000,000") {
		t.Errorf("the last runaway gave %v", err)
	}
}
