package script_test

import (
	"context"
	"regexp"
	"strings"
	"testing"
	"time"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"trawl.example/trawl/jobs/script"
)

// call fails the test on a panic, which Call gives as an internal error.
func call(t *testing.T, f func(context.Context) error) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if err := f(ctx); err != nil && strings.Contains(err.Error(), "internal error") {
		t.Error(err)
	}
}

func FuzzModules(f *testing.F) {
	f.Add("BEGIN:VCALENDAR\nBEGIN:VTIMEZONE\nTZID:Z\nBEGIN:STANDARD\nDTSTART:19701025T030000\nRRULE:FREQ=YEARLY;BYMONTH=10;BYDAY=-1SU\n"+
		"TZOFFSETFROM:+0200\nTZOFFSETTO:+0100\nEND:STANDARD\nEND:VTIMEZONE\nBEGIN:VEVENT\nUID:1\nDTSTART;TZID=Z:20260101T100000\nDURATION:P1DT2H\n"+
		"RRULE:FREQ=WEEKLY;COUNT=3;BYDAY=MO\nEXDATE:20260105T090000Z\nRDATE;VALUE=DATE:20260301\nEND:VEVENT\nEND:VCALENDAR\n", "")
	f.Add(`(?P<a>[\w\s]+)|\Z`, `\g<a> \1 é`)
	f.Add("https://u:p@[::1]:80/a;b?c=%zz&d#e", "../é")
	f.Add("%Y-%m-%d %z", `2026-03-04 +0100`)
	module := mustCompile(f, "")
	f.Fuzz(func(t *testing.T, a, b string) {
		for _, source := range []string{
			"ical(a)", "re.sub(a, b, b)", "re.split(a, b)", "[m.span() for m in re.finditer(a, b)]", "json.decode(b)",
			"url.urlunparse(url.urlparse(a))", "url.urljoin(a, b)", "url.parse_qs(a)", "url.unquote_plus(a)", "time.strptime(b, a)", "time.strftime(a)",
		} {
			expression, err := module.Expr(source, "a", "b")
			if err != nil {
				t.Fatal(err)
			}
			call(t, func(ctx context.Context) error {
				_, err := expression.Call(ctx, starlark.String(a), starlark.String(b))
				return err
			})
		}
	})
}

// FuzzExpr covers the rewriting that puts guards into each expression.
func FuzzExpr(f *testing.F) {
	f.Add(`[x * 2 for x in sorted(item.a, key=lambda v: -v) if x < None][::-1] + list({k: v for k, v in item.items()})`)
	f.Add(`"%s {}".format(*item.a).zfill(9) % round(pow(2, 0.5), 1) if "a" in item else sum(item["a"])`)
	module := mustCompile(f, "")
	f.Fuzz(func(t *testing.T, source string) {
		if expression, err := module.Filter(source, "item"); err == nil {
			call(t, func(ctx context.Context) error {
				_, err := expression.Call(ctx, fromJSON(`{"a": [1, 2.50], "b": {"c": null}}`))
				return err
			})
		}
	})
}

// FuzzScript holds that the guards change nothing: a script that runs with them has Starlark's own result.
func FuzzScript(f *testing.F) {
	f.Add("def f(a, *b, c=2, **d):\n  l = [a]\n  l[0] += c\n  if len(l) < 3: l += l[::-1]\n  return {k: l for k in b}\nx = f(1, *'a b'.split())")
	f.Add("x = {'a': [1]}\nfor k, v in list(x.items()):\n  if k in 'ab' and v != []: x[k + '%d' % 2] = (lambda n: n * 2)(v)\nx |= {1: 1.5 < 2}")
	f.Fuzz(func(t *testing.T, source string) {
		thread := &starlark.Thread{Print: func(*starlark.Thread, string) {}}
		thread.SetMaxExecutionSteps(1000)
		module, problems := script.Compile(source, script.Env{})
		// Without guards, a script that passed a limit could take any amount of memory.
		if pastALimit.MatchString(problems.Error()) {
			return
		}
		want, err := starlark.ExecFileOptions(&syntax.FileOptions{Set: true, TopLevelControl: true, GlobalReassign: true}, thread, "script", source, nil)
		if err != nil || !want.Has("x") {
			return
		}
		x, err := module.Expr("x")
		if problems != nil || err != nil {
			t.Fatal(problems, err)
		}
		if got, err := x.Call(t.Context()); err != nil || got.String() != want["x"].String() {
			t.Errorf("x = %v, %v; want %v", got, err, want["x"])
		}
	})
}

var pastALimit = regexp.MustCompile(`stopped|at most \d+ bits|nests over`)

// FuzzClasses holds that Unicode classes change no match in ASCII text.
func FuzzClasses(f *testing.F) {
	f.Add(`[^\W\d]+|[]\s[:upper:]-]\S\Q\w\E`, "ab_1 ]x\\w")
	module := mustCompile(f, "")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if _, err := regexp.Compile(pattern); err != nil || strings.ContainsFunc(text, func(r rune) bool { return r > '~' || r == '\v' }) {
			return
		}
		arguments := syntax.Quote(pattern, false) + ", " + syntax.Quote(text, false)
		expect(t, module, [][2]string{{"re.findall(" + arguments + ")", evaluate(t, module, "re.findall("+arguments+", re.A)")}})
	})
}

func FuzzRecurrence(f *testing.F) {
	f.Add("FREQ=YEARLY;BYMONTH=1,12;BYDAY=-5MO,5SU;BYSETPOS=-1;UNTIL=20300101")
	f.Add("FREQ=MONTHLY;INTERVAL=2;BYMONTHDAY=-31;BYHOUR=1;COUNT=3")
	f.Add("FREQ=YEARLY;WKST=SU;BYWEEKNO=53;BYYEARDAY=366;BYEASTER=0")
	events, err := mustCompile(f, "").Expr(`ical("BEGIN:VCALENDAR\nBEGIN:VEVENT\nDTSTART:21900101T090000\nRRULE:%s\nEND:VEVENT\nEND:VCALENDAR" % rule)`, "rule")
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, rule string) {
		call(t, func(ctx context.Context) error {
			_, err := events.Call(ctx, starlark.String(rule))
			return err
		})
	})
}
