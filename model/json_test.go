package model_test

import (
	"encoding/json"
	"testing"

	"pgregory.net/rapid"

	"trawl.example/trawl/model"
)

func TestObjectsKeepOrderAndDigits(t *testing.T) {
	const text = `{"z":1.10,"a":[12345678901234567890123,-0,1e400,null,true,{}],"é\n":"\"\\\u0001"}`
	var object model.Object
	if err := json.Unmarshal([]byte(text), &object); err != nil || model.Text(object) != text {
		t.Errorf("got %s, %v", model.Text(object), err)
	}
	if err := json.Unmarshal([]byte(`[1]`), &object); err == nil {
		t.Error("a list was read as an object")
	}
}

func TestAnyBytesAreWrittenAsTheStandardLibraryReadsThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")) + rapid.String().Draw(t, "text")
		var got string
		if err := json.Unmarshal(model.AppendJSON(nil, text), &got); err != nil || got != string([]rune(text)) {
			t.Fatalf("%q came back as %q, %v", text, got, err)
		}
	})
}

func TestChangingAnObjectLeavesTheOriginal(t *testing.T) {
	original := model.Object{{Name: "a", Value: "1"}, {Name: "b"}}
	changed := original.With("a", "2").With("c", true).Without("b")
	if got := model.Text(original) + model.Text(changed); got != `{"a":"1","b":null}{"a":"2","c":true}` {
		t.Errorf("got %s", got)
	}
}
