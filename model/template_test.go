package model_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"trawl.example/trawl/model"
)

var vars = (&model.Run{
	ID: 7, Spider: "shop", StartedAt: new(time.Date(2026, 3, 4, 0, 5, 6, 0, time.FixedZone("", 3600))),
	Params: model.Object{
		{Name: "site", Value: "https://a.example/x"}, {Name: "q", Value: "a b&c/é"}, {Name: "n", Value: json.Number("12")},
		{Name: "day", Value: "mine"}, {Name: "nested", Value: "%(q)s"}, {Name: "none"},
	},
}).Vars()

func TestTemplatesInURLs(t *testing.T) {
	for template, want := range map[string]string{
		"%(site)s/?q=%(q)s":                       "https://a.example/x/?q=a%20b%26c%2F%C3%A9",
		"/%20%s%/%(n)05d-%(n)d-%(run)03d%(none)s": "/%20%s%/00012-12-007",
		"%(time)s/%(year)s%(month)s/%(hour_min)s": "2026-03-03T23-05-06+00-00/202603/2305",
		"%(name)s/%(day)s":                        "shop/mine",
		"%(nested)s":                              "%(q)s",
		"/?key=%(secret.KEY)s":                    "/?key=" + model.SecretMarker("KEY"),
	} {
		if got, err := model.Expand(template, vars, model.InURL); err != nil || got != want {
			t.Errorf("%s = %q, %v; want %q", template, got, err, want)
		}
	}
}

func TestTemplateErrorsNameTheFix(t *testing.T) {
	for template, want := range map[string]string{
		"%(stie)s": `did you mean "site"?`, "%(site)": "write %(NAME)s", "%(site": "write %(NAME)s", "%(n)999d": "write %(NAME)s",
		"%(q)05d": "is not a whole number", "%(secret.a-b)s": "only letters, digits and underscores",
	} {
		if got, err := model.Expand(template, vars, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s = %q, %v; want %q", template, got, err, want)
		}
	}
}

func TestANameEndingInADotAllowsAllThatItStarts(t *testing.T) {
	template, err := model.ParseTemplate("%(data.id)s", []string{"data."})
	if err != nil || !template.Uses("data.id") || template.Uses("data.") {
		t.Errorf("got %v, %v", template, err)
	}
}

func FuzzParseTemplate(f *testing.F) {
	for _, seed := range []string{"%(site)s/%(n)05d", "%20%(", "%(secret.A)s", "%()s", "%%(q)s%"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := model.Expand(text, vars, nil)
		before, _, hasPlaceholder := strings.Cut(text, "%(")
		if !hasPlaceholder && (err != nil || got != text) || err == nil && !strings.HasPrefix(got, before) {
			t.Fatalf("%q = %q, %v", text, got, err)
		}
	})
}
