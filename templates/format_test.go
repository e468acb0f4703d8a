package templates_test

import (
	"testing"

	"trawl.example/trawl/templates"
)

func TestOnlyAWordGetsACapital(t *testing.T) {
	for text, want := range map[string]string{
		"":                             "",
		"queued":                       "Queued",
		"line 3: no such key":          "Line 3: no such key",
		"sorry, no":                    "Sorry, no",
		"s3://bucket/a.csv: refused":   "s3://bucket/a.csv: refused",
		"http://shop.example: refused": "http://shop.example: refused",
		"out/a.csv exists":             "out/a.csv exists",
		"feeds[0].uri is empty":        "feeds[0].uri is empty",
		"stock_code is empty":          "stock_code is empty",
	} {
		if got := templates.Capital(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
