package convert

import (
	"errors"
	"strings"
)

var errNotBoolean = errors.New("is neither yes nor no; use map to say which it means")

// Boolean reads yes and no, true and false, and their kin.
func Boolean(text string) (bool, error) {
	switch strings.ToLower(strings.Trim(text, " \t\r\n.!")) {
	case "true", "t", "yes", "y", "on", "1", "checked", "selected", "✓", "✔", "ja", "oui", "sí", "si", "sì", "sim", "tak", "wahr", "vrai":
		return true, nil
	case "false", "f", "no", "n", "off", "0", "✗", "✘", "nein", "non", "nee", "nej", "não", "nie", "falsch", "faux":
		return false, nil
	}
	return false, errNotBoolean
}
