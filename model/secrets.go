package model

import (
	"regexp"
	"slices"
	"strings"
)

const (
	secretPrefix = "secret."
	markerStart  = "~" + secretPrefix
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

// FirstMarker gives the first secret's marker in text, or "".
func FirstMarker(text string) string {
	if !strings.Contains(text, markerStart) {
		return ""
	}
	return secretMarker.FindString(text)
}

// LeadingMarker gives the secret's marker that text starts with, or "".
func LeadingMarker(text string) string {
	if marker := FirstMarker(text); strings.HasPrefix(text, marker) {
		return marker
	}
	return ""
}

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
	if err := s.permit(text, host, host); err != nil {
		return "", err
	}
	return s.fill(text, escape), nil
}

func (s Secrets) permit(text, host, shown string) error {
	for _, secret := range s {
		if strings.Contains(text, SecretMarker(secret.Name)) && !InDomains(host, secret.Hosts) {
			return Refuse(ErrForbidden, "the secret %s may not be sent to %s; add that host to the secret's list", secret.Name, shown)
		}
	}
	return nil
}

func (s Secrets) fill(text string, escape func(string) string) string {
	return secretMarker.ReplaceAllStringFunc(text, func(marker string) string {
		i := slices.IndexFunc(s, func(secret Secret) bool { return SecretMarker(secret.Name) == marker })
		switch {
		case i < 0:
			return marker
		case escape != nil:
			return escape(s[i].Value)
		}
		return s[i].Value
	})
}

// FillAddress reveals the secrets of an address whose host may itself come from one. A secret
// at the very start is taken as it is. Nothing may use or quote the result until Permit has passed.
func (s Secrets) FillAddress(address string) string {
	lead := LeadingMarker(address)
	return s.fill(lead, strings.TrimSpace) + s.fill(address[len(lead):], EscapeURLPart)
}

// Permit refuses an address whose secrets may not go to the host that FillAddress gave.
// It names the host only if the address spells it out, or the refusal would show the secret.
func (s Secrets) Permit(address, host string) error {
	if host = strings.ToLower(host); strings.Contains(strings.ToLower(address), host) {
		return s.permit(address, host, host)
	}
	return s.permit(address, host, "the host that this address leads to")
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
