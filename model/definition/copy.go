package definition

import (
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"trawl.example/trawl/model"
)

// Copy gives a definition under another name, with its schedules switched off.
// The text keeps its comments and layout, unless aliases or the like make a small edit unsafe.
func Copy(source, name string) (string, error) {
	want, problems := Parse([]byte(source))
	if len(problems) > 0 {
		return "", problems
	}
	edited := editCopy(source, want, name)
	want.Name = name
	for i := range want.Schedules {
		want.Schedules[i].Enabled = new(false)
	}
	if got, problems := Parse([]byte(edited)); problems == nil && reflect.DeepEqual(got, want) {
		return edited, nil
	}
	return YAML(want)
}

// edit replaces the first old at or after a node's place.
type edit struct {
	at       *yaml.Node
	old, new string
}

func editCopy(source string, def *model.Definition, name string) string {
	var document yaml.Node
	if yaml.Unmarshal([]byte(source), &document) != nil || len(document.Content) == 0 {
		return source
	}
	var edits []edit
	for pair := range slices.Chunk(document.Content[0].Content, 2) {
		switch key, value := pair[0].Value, pair[len(pair)-1]; {
		case key == "name":
			edits = append(edits, edit{value, def.Name, name})
		case key == "schedules" && value.Kind == yaml.SequenceNode:
			for _, schedule := range value.Content {
				edits = append(edits, switchOff(schedule))
			}
		}
	}
	lines := strings.Split(source, "\n")
	// Going backwards keeps the places of the other edits right.
	for _, e := range slices.Backward(edits) {
		if line := []rune(lineOf(lines, e.at.Line)); e.at.Line <= len(lines) && e.at.Column <= len(line) {
			lines[e.at.Line-1] = string(line[:e.at.Column-1]) + strings.Replace(string(line[e.at.Column-1:]), e.old, e.new, 1)
		}
	}
	return strings.Join(lines, "\n")
}

func switchOff(schedule *yaml.Node) edit {
	for pair := range slices.Chunk(schedule.Content, 2) {
		if value := pair[len(pair)-1]; pair[0].Value == "enabled" {
			return edit{value, value.Value, "false"}
		}
	}
	switch {
	case schedule.Style&yaml.FlowStyle == 0:
		return edit{schedule, "", "enabled: false\n" + strings.Repeat(" ", schedule.Column-1)}
	case len(schedule.Content) > 0 && schedule.Content[0].Style&yaml.DoubleQuotedStyle != 0:
		return edit{schedule, "{", `{"enabled": false, `}
	}
	return edit{schedule, "{", "{enabled: false, "}
}
