package extract

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"trawl.example/trawl/model"
)

// sameAsGJSON holds every value in valid JSON equal to what the library reads.
func sameAsGJSON(t *testing.T, want, got gjson.Result) {
	t.Helper()
	if !reflect.DeepEqual(model.FromJSON(want), model.FromJSON(got)) {
		t.Fatalf("read %s as %#v", want.Raw, model.FromJSON(got))
	}
	var m members
	if want.IsObject() {
		for key, value := range want.Map() {
			sameAsGJSON(t, value, m.get(got, key))
		}
	}
	if want.IsArray() {
		left := want.Array()
		m.elements(got, func(element gjson.Result) bool {
			sameAsGJSON(t, left[0], element)
			left = left[1:]
			return true
		})
		if len(left) > 0 {
			t.Fatalf("missed %v of %s", left, want.Raw)
		}
	}
}

func randomJSON(r *rand.Rand, depth int) string {
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	space := func() string { return pick("", "", " ", "\n\t") }
	text := func() string {
		var b strings.Builder
		for range r.IntN(12) {
			b.WriteString(pick("a", "word ", "é東", `\"`, `\\`, `\/`, `\n`, `\u0026`, `\ud83d\ude00`, `\ud83d`, "]", "}", "{", ",", ":"))
		}
		return `"` + b.String() + `"`
	}
	kind := r.IntN(4)
	if depth == 3 || kind < 2 && depth > 0 {
		return pick(text(), text(), "-1.50e3", "0", "true", "false", "null")
	}
	parts := make([]string, r.IntN(4))
	for i := range parts {
		if parts[i] = space() + randomJSON(r, depth+1) + space(); kind%2 == 0 {
			parts[i] = space() + text() + space() + ":" + parts[i]
		}
	}
	return []string{"{", "["}[kind%2] + strings.Join(parts, ",") + space() + []string{"}", "]"}[kind%2]
}

func FuzzMembers(f *testing.F) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 400 {
		f.Add(randomJSON(r, 0))
	}
	f.Fuzz(func(t *testing.T, text string) {
		if len(text) < 5000 && validJSON(text) {
			sameAsGJSON(t, gjson.Parse(text), gjson.Parse(text))
		}
	})
}
