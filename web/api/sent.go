package api

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"trawl.example/trawl/model"
	"trawl.example/trawl/model/definition"
)

// sentDefinition is the definition in a request's body.
type sentDefinition struct {
	source []byte
	// added is the line that was put in for the name, or 0.
	added int
	// flattened says that curl's -d may have taken out the line ends.
	flattened bool
}

// documentStart matches what may stand before the first key, and captures that line's indent.
var documentStart = regexp.MustCompile(`\A(?:[ \t]*(?:[#%].*|---[ \t]*(?:#.*)?)?\n)*([ \t]*)`)

// readDefinition reads the body, and gives the name to a definition that has none.
func readDefinition(ctx context.Context, name string) (sentDefinition, error) {
	body, err := readBody(ctx)
	if err != nil {
		return sentDefinition{}, err
	}
	text, err := definition.Text(body)
	if err != nil {
		return sentDefinition{}, err
	}
	sent := sentDefinition{source: []byte(text)}
	def, faults := definition.Parse(sent.source)
	if def.Name != "" {
		return sent, nil
	}
	// A text that does not parse stays as it came, so that its faults quote nothing that was added.
	if named, err := withName(text, name); err == nil {
		if def, left := definition.Parse(named.source); def.Name == name && len(left) <= len(faults) {
			sent = named
		}
	}
	sent.flattened = exchangeOf(ctx).sentAs == echo.MIMEApplicationForm && text != "" && text[0] != '{' && !strings.Contains(text, "\n")
	return sent, nil
}

// withName writes the name before the first key, so that the text keeps its comments.
func withName(text, name string) (sentDefinition, error) {
	start := documentStart.FindStringSubmatch(text)
	head, indent, rest := start[0], start[1], text[len(start[0]):]
	if keys, braced := strings.CutPrefix(rest, "{"); braced {
		return sentDefinition{source: []byte(head + `{"name": ` + string(model.AppendJSON(nil, name)) + ", " + keys)}, nil
	}
	line, err := definition.YAML(&model.Definition{Name: name})
	return sentDefinition{source: []byte(head + line + indent + rest), added: strings.Count(head, "\n") + 1}, err
}

// locate makes the faults in an error refer to the text as the client has it.
func (s sentDefinition) locate(err error) error {
	faults, ok := errors.AsType[model.Problems](err)
	if !ok {
		return err
	}
	faults = slices.Clone(faults)
	for i := range faults {
		if s.added > 0 && faults[i].Line > s.added {
			faults[i].Line--
		}
	}
	if s.flattened {
		faults = append(faults, model.Problem{Line: 1, Message: "the text came as one line; with curl, use --data-binary, since -d takes out line ends"})
	}
	return faults
}
