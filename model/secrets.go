package model

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const (
	secretPrefix = "secret."
	markerStart  = "~" + secretPrefix
	// Shorter values would be found by chance in ordinary text.
	shortestHidden = 6
)

var (
	secretName   = regexp.MustCompile(`^\w+$`)
	secretMarker = regexp.MustCompile(`~secret\.(\w+)~`)
	secretUse    = regexp.MustCompile(`%\(secret\.(\w+)\)`)
)

// Secret is a value that definitions name but never hold.
type Secret struct {
	Name  string
	Value string
	// Hosts lists where the value may be sent; see InDomains.
	Hosts []string
}

// Secrets are those that one definition names. Everything that Trawl stores or shows
// holds a secret as its marker, and the value goes in only at the moment of sending.
type Secrets []Secret

// SecretMarker stands for a secret. It passes unchanged through URLs, forms and JSON.
func SecretMarker(name string) string { return markerStart + name + "~" }

// CheckSecretName refuses a name that a marker could not carry.
func CheckSecretName(name string) error {
	if !secretName.MatchString(name) {
		return Refuse(ErrBadInput, "the secret name %q may hold only letters, digits and underscores", name)
	}
	return nil
}

// SecretNames lists the secrets that a definition's text names.
func SecretNames(source string) []string {
	var names []string
	for _, match := range secretUse.FindAllStringSubmatch(source, -1) {
		names = append(names, match[1])
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Reveal puts values in place of their markers, in text that is about to go to host.
// It fails if a secret may not go there. A nil escape takes values as they are.
func (s Secrets) Reveal(text, host string, escape func(string) string) (string, error) {
	if len(s) == 0 || !strings.Contains(text, markerStart) {
		return text, nil
	}
	var err error
	revealed := secretMarker.ReplaceAllStringFunc(text, func(marker string) string {
		i := slices.IndexFunc(s, func(secret Secret) bool { return SecretMarker(secret.Name) == marker })
		switch {
		case i < 0:
			return marker
		case !InDomains(host, s[i].Hosts):
			err = fmt.Errorf("the secret %s may not be sent to %s; add that host to the secret's list", s[i].Name, host)
			return marker
		case escape != nil:
			return escape(s[i].Value)
		}
		return s[i].Value
	})
	if err != nil {
		return "", err
	}
	return revealed, nil
}

// Hide puts markers in place of values, plain or escaped, in text that came back from outside.
func (s Secrets) Hide(text string) string {
	for _, secret := range s {
		if len(secret.Value) < shortestHidden {
			continue
		}
		for _, form := range []string{secret.Value, EscapeURLPart(secret.Value), url.QueryEscape(secret.Value)} {
			text = strings.ReplaceAll(text, form, SecretMarker(secret.Name))
		}
	}
	return text
}

// InDomains reports whether host, without a port, is one of the domains or under one. "*" is any.
func InDomains(host string, domains []string) bool {
	for _, domain := range domains {
		rest, ok := strings.CutSuffix(host, domain)
		if domain == "*" || ok && (rest == "" || strings.HasSuffix(rest, ".")) {
			return true
		}
	}
	return false
}

var uriPassword = regexp.MustCompile(`(://[^/:@\s]*):[^/\s]*@`)

// WithoutPassword removes the password from each URI in text.
func WithoutPassword(text string) string {
	if !strings.Contains(text, "@") {
		return text
	}
	return uriPassword.ReplaceAllString(text, "$1@")
}
