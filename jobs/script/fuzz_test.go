package script_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"go.starlark.net/starlark"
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
