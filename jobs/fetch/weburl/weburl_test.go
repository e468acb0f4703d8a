package weburl

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"golang.org/x/net/html/charset"
	"pgregory.net/rapid"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/testkit"
)

func resolve(base, ref, label string) (string, error) {
	if base == "" {
		return (&Base{}).Resolve(ref)
	}
	enc, _ := charset.Lookup(label)
	b, err := NewBase(base, enc)
	if err != nil {
		return "", err
	}
	return b.Resolve(ref)
}

func TestWebPlatformCases(t *testing.T) {
	text, err := os.ReadFile(testkit.Shared(t, "urltestdata.json"))
	if err != nil {
		t.Fatal(err)
	}
	var entries []json.RawMessage
	if err := json.Unmarshal(text, &entries); err != nil {
		t.Fatal(err)
	}
	tried := 0
	for _, entry := range entries {
		var c struct {
			Input, Base, Href string
			Failure           bool
		}
		if json.Unmarshal(entry, &c) != nil {
			continue // a comment
		}
		if _, web := Fetchable(c.Href); !web && !c.Failure {
			continue
		}
		tried++
		if got, err := resolve(c.Base, c.Input, ""); got != c.Href || (err != nil) != c.Failure {
			t.Errorf("%q against %q = %q, %v; want %q", c.Input, c.Base, got, err, c.Href)
		}
	}
	if t.Logf("%d cases", tried); tried < 400 {
		t.Error("too few cases were tried")
	}
}

func TestResolveAsBrowsersDo(t *testing.T) {
	for _, c := range []struct{ ref, charset, want string }{
		{"/é?q=é", "windows-1252", "/%C3%A9?q=%E9"},
		{"?q=é#é", "windows-1252", "/a/b?q=%E9#%C3%A9"},
		{"?q=я", "windows-1252", "/a/b?q=%26%231103%3B"},
		{"?q=é", "utf-16le", "/a/b?q=%C3%A9"},
		{"?q=é", "utf-8", "/a/b?q=%C3%A9"},
		{"?q=日本&r=ソ", "shift_jis", `/a/b?q=%93%FA%96{&r=%83\`},
		{"/100%", "", "/100%"},
		{"/a%2Fb é", "", "/a%2Fb%20%C3%A9"},
		{"/[a]|^`?[b]|^`{}'", "", "/[a]|%5E%60?[b]|^`{}%27"},
		{" ..\\c\n/%2e%2E/d ", "", "/d"},
		{"http://H.example:80", "", "/"},
	} {
		if got, err := resolve("http://h.example/a/b", c.ref, c.charset); got != "http://h.example"+c.want {
			t.Errorf("%q in %s = %q, %v; want %q", c.ref, c.charset, got, err, c.want)
		}
	}
}

func TestParse(t *testing.T) {
	if got, err := Parse(" HTTPS://faß.example:443/x#top"); got != "https://xn--fa-hia.example/x" {
		t.Errorf("got %q, %v", got, err)
	}
	for raw, want := range map[string]string{
		"shop.example/a":       "must start with http",
		"ftp://shop.example/a": "must start with http",
		"":                     "must start with http",
		"http://a b/":          "not a valid URL",
		"http://a/" + strings.Repeat("x", MaxLength): "longer than 2 MiB",
		"http://a" + strings.Repeat("/é", 100_000):   "longer than 16 KiB",
	} {
		if _, err := Parse(raw); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%.30q) = %v, want %q", raw, err, want)
		}
	}
}

func TestSplit(t *testing.T) {
	for url, want := range map[string][3]string{
		"http://a.example/x@y:1":    {"a.example", "a.example", "/x@y:1"},
		"https://u:p@a.example:8/?": {"a.example", "a.example:8", "/?"},
		"http://[::1]/":             {"[::1]", "[::1]", "/"},
		"http://[::1]:81/":          {"[::1]", "[::1]:81", "/"},
	} {
		if got := [3]string{Host(url), Authority(url), Target(url)}; got != want {
			t.Errorf("%s = %q, want %q", url, got, want)
		}
	}
}

func TestCanonical(t *testing.T) {
	get := func(target string) model.Request { return model.Request{URL: "http://h" + target} }
	groups := [][]model.Request{
		{get("/p"), get("/p?"), get("/%70#x"), {URL: "http://h/p", Method: "GET"}},
		{get("/p?a=1&b=x+y"), get("/p?b=x%20y&a=%31"), get("/p?&b=x+y&&a=1")},
		{get("/p?a=1&b=x%2By"), get("/p?a=1&b=x%2by")},
		{get("/p?a[]=1,2"), get("/p?a%5B%5d=1%2C2")},
		{get("/p?a=1&a=2")}, {get("/p?a=2&a=1")}, {get("/p?a=1%26a=2")},
		{get("/a/b")}, {get("/a%2Fb"), get("/a%2fb")}, {get("/a%252Fb"), get("/a%%32Fb")},
		{{URL: "http://h/p", Method: "POST"}},
		{{URL: "http://h/p", Method: "POST", Body: "a=1"}},
		{{URL: "http://h/p", Body: "a=1"}},
	}
	seen := map[string]bool{}
	for _, group := range groups {
		want := Canonical(&group[0])
		if seen[want] {
			t.Errorf("%v is taken for another request", group[0])
		}
		seen[want] = true
		for _, request := range group {
			if got := Canonical(&request); got != want {
				t.Errorf("%s = %q, want %q", request.URL, got, want)
			}
		}
	}
}

func checkPlain(t interface{ Fatalf(string, ...any) }, base, ref string) {
	b, err := NewBase(base, nil)
	if err != nil {
		return
	}
	for _, b := range []*Base{b, {}} {
		if got, ok := b.resolvePlain(ref); ok {
			if want, err := b.resolveAny(ref); got != want {
				t.Fatalf("%q against %q = %q, but the parser gives %q, %v", ref, b.url, got, want, err)
			}
		}
	}
}

func TestPlainPathEqualsTheParser(t *testing.T) {
	piece := rapid.SampledFrom(strings.Fields(`/ / / // . .. ./ ../ %2e %2E % ? # : @ a b.c A xn-- - 0 1 0x 80 :80 :443 :8080 :080 1.2.3.4 [ ] | ; = & ~ c:`))
	reference := rapid.Custom(func(t *rapid.T) string {
		start := rapid.SampledFrom([]string{"", "", "http://", "https://", "http://a", "//"}).Draw(t, "start")
		return start + strings.Join(rapid.SliceOfN(piece, 0, 7).Draw(t, "pieces"), "")
	})
	rapid.Check(t, func(t *rapid.T) {
		base := "http://u@h.example/" + reference.Draw(t, "base")
		for range 100 {
			checkPlain(t, base, reference.Draw(t, "ref"))
		}
	})
}

func FuzzPlainPath(f *testing.F) {
	for _, ref := range []string{"../x?y#z", "http://a.b:81/c", "//1.2.3.4/", "./a/b", "?q", "#f"} {
		f.Add("https://h.example/a/b/c?d#e", ref)
	}
	f.Fuzz(func(t *testing.T, base, ref string) { checkPlain(t, base, ref) })
}

func BenchmarkLink(b *testing.B) {
	base, _ := NewBase("https://shop.example/catalogue/page-2.html", nil)
	for b.Loop() {
		url, _ := base.Resolve("../item/1234.html?a=1&b=2")
		Canonical(&model.Request{URL: url})
	}
}
