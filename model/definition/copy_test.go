package definition_test

import (
	"slices"
	"strings"
	"testing"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition"
)

func TestACopyKeepsItsCommentsAndSwitchesItsSchedulesOff(t *testing.T) {
	for source, want := range map[string]string{
		"# Ours\nname: 'a' # short\n\nschedules:\n  - every: 1h # often\n  - {every: 2h}\n  - {every: 3h, enabled: true}\n": "" +
			"# Ours\nname: 'b' # short\n\nschedules:\n  - enabled: false\n    every: 1h # often\n  - {enabled: false, every: 2h}\n  - {every: 3h, enabled: false}\n",
		`{"description": "é a", "schedules": [{"every": "1h"}], "name": "a"}`: `{"description": "é a", "schedules": [{"enabled": false, "every": "1h"}], "name": "b"}`,
		"description: &same a\nname: *same\n":                                 "name: b\ndescription: a\n",
	} {
		if got, err := definition.Copy(source, "b"); got != want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestViewersSeeNoTypedCredential(t *testing.T) {
	for _, part := range []string{
		`crawl: {auth: {username: ada, password: "hun\"ter"}}`, "crawl: {headers: {Authorization: Bearer hunter}}", `crawl: {proxies: ["ada:hunter@proxy.test:8080"]}`,
		"pipeline: {startup: [{use: login, values: {Passwd: hunter}}]}", "start: [{url: u, json_body: {a: {api_key: hunter}}}]",
		"frontier: {remote: {auth: hunter}}", `feeds: [{uri: "sftp://ada@h.test/a?key=hunter"}]`, "# was ftp://ada:hunter@h.test/",
	} {
		source := "name: a\n" + part
		if shown := definition.For(model.RoleViewer, source); strings.Contains(shown, "hun") || !strings.Contains(shown, "name: a") {
			t.Errorf("a viewer sees %s", shown)
		}
	}
	const safe = "name: a # ours\ncrawl: {headers: {Authorization: 'Bearer %(secret.K)s'}}\nfeeds: [{uri: 'ftp://ada:%(secret.K)s@h.test/a'}]"
	if shown := definition.For(model.RoleViewer, safe); shown != safe {
		t.Errorf("a viewer sees %s", shown)
	}
}

func FuzzCopy(f *testing.F) {
	f.Add("# Ours\nname: 'a' # short\nschedules:\n  - every: 1h\n  - {every: 3h, enabled: true}\ncrawl: {auth: {password: x}}\n")
	f.Add(`{"schedules": [{"every": "1h"}], "name": "a", "feeds": [{"uri": "ftp://ada:x@h.test/"}]} // ours`)
	f.Fuzz(func(t *testing.T, source string) {
		if _, problems := definition.Parse([]byte(source)); problems != nil {
			return
		}
		text, err := definition.Copy(source, "b")
		if err != nil {
			t.Fatal(err)
		}
		def := mustParse(t, text)
		if def.Name != "b" || slices.ContainsFunc(def.Schedules, func(s model.Schedule) bool { return s.Enabled == nil || *s.Enabled }) {
			t.Errorf("the copy is %q", text)
		}
		if shown := definition.For(model.RoleViewer, text); mustParse(t, shown).Name != "b" {
			t.Errorf("a viewer sees %q", shown)
		}
	})
}
