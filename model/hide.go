package model

import (
	"cmp"
	"encoding/base64"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const (
	// Shorter values would be found by chance in ordinary text.
	shortestHidden = 6
	// Items are the user's data, so chance must be ruled out more firmly there.
	shortestDistinct = 10
)

// Hide puts markers in place of values, plain or escaped, in a request that a page has led to.
// Reveal undoes it.
func (s Secrets) Hide(text string) string { return s.replace(text, Secret.urlSpellings) }

// Scrub puts markers in place of values in every spelling, in text that is only for reading.
func (s Secrets) Scrub(text string) string { return s.replace(text, Secret.Spellings) }

func (s Secrets) replace(text string, spellings func(Secret) []string) string {
	for _, secret := range s {
		for _, spelling := range spellings(secret) {
			text = strings.ReplaceAll(text, spelling, SecretMarker(secret.Name))
		}
	}
	return text
}

func (s Secret) urlSpellings() []string {
	if len(s.Value) < shortestHidden {
		return nil
	}
	return []string{s.Value, EscapeURLPart(s.Value), url.QueryEscape(s.Value)}
}

// Spellings lists the ways in which a server or an error may repeat the value.
// It is empty for a value too short to be told from ordinary text.
func (s Secret) Spellings() []string {
	all := s.urlSpellings()
	if all == nil {
		return nil
	}
	quoted := AppendJSON(nil, s.Value)
	inJSON := string(quoted[1 : len(quoted)-1])
	all = append(all, inJSON, strings.ReplaceAll(inJSON, "/", `\/`), html.EscapeString(s.Value), strings.ToLower(s.Value))
	// Basic authentication encodes it after a user name of any length. The letters that it shares with its neighbours are left out.
	for shift := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, shift), s.Value...))
		all = append(all, encoded[(8*shift+5)/6:8*(shift+len(s.Value))/6])
	}
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(all)
}

var identityName = regexp.MustCompile(`(?i)(^|_)(user|username|name|login|email|mail|account|id|host|domain|site|bucket|project|region)$`)

// Distinct gives the secrets that cannot be data too, as a user name or a short word can.
func (s Secrets) Distinct() Secrets {
	return slices.DeleteFunc(slices.Clone(s), func(secret Secret) bool {
		return len(secret.Value) < shortestDistinct || identityName.MatchString(secret.Name)
	})
}

// MapText gives a copy of a scraped value with each text in it changed.
func MapText(value any, change func(string) string) any {
	switch value := value.(type) {
	case string:
		return change(value)
	case []any:
		value = slices.Clone(value)
		for i := range value {
			value[i] = MapText(value[i], change)
		}
		return value
	case Object:
		value = slices.Clone(value)
		for i := range value {
			value[i] = Member{change(value[i].Name), MapText(value[i].Value, change)}
		}
		return value
	}
	return value
}

// Masked stands for a password that was typed into a definition.
const Masked = "********"

var (
	uriPassword    = regexp.MustCompile(`(://[^/:@\s]*):[^/\s]*@`)
	sshKey         = regexp.MustCompile(`(?i)(sftp://\S*[?&]key=)[^&\s~%][^&\s]*`)
	credentialName = regexp.MustCompile(`(?i)(pass(word|wd|phrase)?|pwd|secret|token|(api|access|private|secret)[_-]?key)$`)
)

// WithoutPassword removes the password or private key from each URI in text.
func WithoutPassword(text string) string {
	if !strings.Contains(text, "@") {
		return text
	}
	return sshKey.ReplaceAllString(uriPassword.ReplaceAllString(text, "$1@"), "${1}"+Masked)
}

// NamesCredential reports whether a param or a form field of this name holds a password or a key.
func NamesCredential(name string) bool { return credentialName.MatchString(name) }

// WithoutPasswords gives params as they may be shown to anyone.
func WithoutPasswords(params Object) Object {
	shown := MapText(params, WithoutPassword).(Object)
	for i, param := range shown {
		if NamesCredential(param.Name) && Text(param.Value) != "" {
			shown[i].Value = Masked
		}
	}
	return shown
}
