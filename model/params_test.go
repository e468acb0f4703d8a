package model_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"trawl.example/trawl/model"
)

func TestTypedParamsTakeTheTypeOfTheirDefault(t *testing.T) {
	for _, c := range []struct {
		preset      any
		typed, want string
	}{
		{json.Number("1"), "1.10", `1.10`},
		{json.Number("0"), "all", `"all"`},
		{json.Number("1"), "007", `"007"`},
		{"a", "3", `"3"`},
		{false, "true", `true`},
		{[]any{}, `["a"]`, `["a"]`},
		{nil, "null", `"null"`},
	} {
		defaults := model.Object{{Name: "p", Value: c.preset}}
		before := model.Text(defaults)
		got, err := model.ResolveParams(defaults, model.Object{{Name: "p", Value: c.typed}})
		if err != nil || model.Text(got) != `{"p":`+c.want+`}` || model.Text(defaults) != before {
			t.Errorf("%q over %s = %s, %v", c.typed, before, model.Text(got), err)
		}
	}
}

func TestAnUnknownParamIsRefused(t *testing.T) {
	_, err := model.ResolveParams(model.Object{{Name: "city"}}, model.Object{{Name: "ctiy"}})
	if !errors.Is(err, model.ErrBadInput) || !strings.Contains(err.Error(), `did you mean "city"?`) {
		t.Errorf("got %v", err)
	}
}
