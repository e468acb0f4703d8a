package model_test

import (
	"encoding"
	"fmt"
	"testing"

	"trawl.example/trawl/model"
)

type unit interface {
	encoding.TextUnmarshaler
	fmt.Stringer
}

// checkUnit takes each typed text with the form that it is written back in, or "" if it is refused.
func checkUnit(t *testing.T, value unit, cases map[string]string) {
	t.Helper()
	for typed, want := range cases {
		if err := value.UnmarshalText([]byte(typed)); (err != nil) != (want == "") || err == nil && value.String() != want {
			t.Errorf("%q = %v, %v; want %q", typed, value, err, want)
		}
	}
}

func TestDurations(t *testing.T) {
	checkUnit(t, new(model.Duration), map[string]string{
		"500ms": "500ms", "90s": "1m30s", "1H 30M": "1h30m", "48h": "48h", "10m": "10m", "1.5s": "1.5s", "0": "0s",
		"30": "", "2d": "", "-1s": "", "": "", "1,5s": "", "1 30s": "", "1M": "",
	})
}

func TestSizes(t *testing.T) {
	checkUnit(t, new(model.Size), map[string]string{
		"10mb": "10MB", " 64 MiB": "64MiB", "1.5MB": "1500kB", "1024": "1KiB", "2gib": "2GiB", "999": "999",
		"1,5MB": "", "10.000": "", "-1": "", "big": "", "": "", "99999999999GB": "",
	})
}

func FuzzUnits(f *testing.F) {
	for _, seed := range []string{"1H 30M", "1.5s", " 64 MiB", "1.5MB", "999"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		for _, value := range []unit{new(model.Duration), new(model.Size)} {
			if value.UnmarshalText([]byte(typed)) == nil {
				checkUnit(t, value, map[string]string{value.String(): value.String()})
			}
		}
	})
}
